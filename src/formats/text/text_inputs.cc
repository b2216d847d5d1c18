#include "formats/text/text_inputs.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "formats/text/text_reader.h"
#include "values/print.h"

namespace decant {

namespace {

using Stage = Typing::Stage;

TypePtr proven_type(const TypePtr& type, const Shape& shape) {
  if (type->id() == arrow::Type::STRING) return shape.evidence.is_empty() ? arrow::null() : type;
  if (type->id() == arrow::Type::LIST) {
    return arrow::list(shape.children.empty()
                           ? arrow::null()
                           : proven_type(type->field(0)->type(), shape.children[0]));
  }
  if (type->id() != arrow::Type::STRUCT || !shape.is_struct()) return type;
  const arrow::Schema own(type->fields());
  arrow::FieldVector fields = type->fields();
  for (size_t child = 0; const std::string& name : shape.names()) {
    const int i = own.GetFieldIndex(name);
    if (i >= 0)
      fields[i] = fields[i]->WithType(proven_type(fields[i]->type(), shape.children[child]));
    ++child;
  }
  return arrow::struct_(fields);
}

}  // namespace

TextInputs::TextInputs(const ReadOptions& options, const ColumnChoice& choice,
                       const RunOptions& run, bool keep_offsets)
    : options_(options), choice_(choice), run_(run), keep_offsets_(keep_offsets) {
  if (!options.rejects.empty()) rejects_ = std::make_unique<Target>(options.rejects, run.overwrite);
}

Typing& TextInputs::typing(std::string_view family) {
  return typings_.try_emplace(std::string(family), choice_, keep_offsets_).first->second;
}

std::string TextInputs::family_of(const SchemaPtr& schema) const {
  for (const auto& [family, typing] : typings_) {
    if (typing.schema() == schema) return family;
  }
  return {};
}

std::map<std::string, Typing::Gathered> TextInputs::gathered() const {
  std::map<std::string, Typing::Gathered> all;
  for (const auto& [family, typing] : typings_) all.emplace(family, typing.gathered());
  return all;
}

void TextInputs::set_stage(Stage stage) {
  for (Typing& typing : std::views::values(typings_)) typing.set_stage(stage);
}

void TextInputs::settle() {
  for (Typing& typing : std::views::values(typings_)) {
    typing.decide();
    typing.set_stage(Stage::kSettled);
  }
}

void TextInputs::infer_types(bool final, const RunPass& run_pass) {
  if (choice_.declared || choice_.rows_only || readers_.empty()) return settle();

  if (!final && !is_limited()) {
    run_pass();
    if (std::ranges::all_of(readers_, &TextReader::is_finished)) return settle();
    for (Typing& typing : std::views::values(typings_)) typing.decide();
    // Among many files, the last few stand for all.
    constexpr int kMostEnds = 8;
    if (std::ranges::none_of(readers_ | std::views::reverse | std::views::take(kMostEnds),
                             &TextReader::end_disagrees)) {
      return set_stage(Stage::kGuessing);
    }
  }
  set_stage(Stage::kSurveying);
  run_pass();
  settle();
}

bool TextInputs::is_guessing() const {
  return std::ranges::any_of(std::views::values(typings_), [](const Typing& typing) {
    return typing.stage() != Stage::kSettled;
  });
}

SchemaPtr TextInputs::proven_schema(const SchemaPtr& schema) const {
  for (const Typing& typing : std::views::values(typings_)) {
    if (typing.schema() != schema || choice_.declared) continue;
    arrow::FieldVector fields =
        proven_type(arrow::struct_(schema->fields()), typing.decided_shape())->fields();
    for (int i = 0; i < schema->num_fields(); ++i) {
      if (choice_.foreseen(fields[i]->name()) != nullptr) fields[i] = schema->field(i);
    }
    return arrow::schema(std::move(fields));
  }
  return schema;
}

void TextInputs::begin_pass() {
  // Which rows a cast sets aside, and so which rows are within the limit, a survey does not learn.
  const bool surveys = !typings_.empty() && !typings_.begin()->second.converts();
  const bool needs_all = surveys && takes_rejects() && choice_.types_some();
  rows_left_ = needs_all ? INT64_MAX : options_.limit.value_or(INT64_MAX);
  if (std::exchange(reject_count_, 0) > 0) rejects_->restart();
  const std::scoped_lock lock(notices_mutex_);
  remarks_.redacted.clear();
  remarks_.unknown.clear();
}

bool TextInputs::revise_types() {
  bool wrong = false;
  for (Typing& typing : std::views::values(typings_)) {
    if (typing.stage() == Stage::kSettled) continue;
    const bool missed = typing.stage() == Stage::kSurveying;
    wrong |= typing.decide() || missed;
    typing.set_stage(Stage::kSettled);
  }
  return wrong;
}

void TextInputs::reject(const Reject& reject) {
  const Problem& problem = reject.problem;
  const std::string place = problem.line  ? fmt::format("\"line\":{}", *problem.line)
                            : problem.row ? fmt::format("\"row\":{}", *problem.row)
                                          : "\"row\":null";
  rejects_->write(fmt::format("{{\"file\":{},{},\"column\":{},\"reason\":{},\"record\":{}}}\n",
                              json_string(printable(problem.file)), place,
                              problem.column.empty() ? "null" : json_string(problem.column),
                              json_string(problem.reason), json_string(reject.record)));
  ++reject_count_;
}

void TextInputs::notice(const std::string& text) {
  constexpr size_t kMostNotices = 20;
  const std::scoped_lock lock(notices_mutex_);
  if (remarks_.notices.size() > kMostNotices || std::ranges::contains(remarks_.notices, text))
    return;
  remarks_.notices.push_back(remarks_.notices.size() < kMostNotices
                                 ? text
                                 : "more notices about single files are not shown");
}

void TextInputs::drop(const Names& paths) {
  constexpr size_t kMostKept = 1000;
  if (remarks_.dropped.size() < kMostKept) remarks_.dropped.insert_range(paths);
}

void TextInputs::count_redacted(std::string_view kind, int64_t count) {
  const std::scoped_lock lock(notices_mutex_);
  if (count > 0) remarks_.redacted[std::string(kind)] += count;
}

void TextInputs::count_unknown(const std::string& field, int64_t count) {
  constexpr size_t kMostKept = 1000;
  const std::scoped_lock lock(notices_mutex_);
  if (remarks_.unknown.size() < kMostKept || remarks_.unknown.contains(field))
    remarks_.unknown[field] += count;
}

void TextInputs::adopt(const Remarks& other) {
  for (const std::string& text : other.notices) notice(text);
  for (const auto& [kind, count] : other.redacted) count_redacted(kind, count);
  for (const auto& [field, count] : other.unknown) count_unknown(field, count);
  drop(other.dropped);
}

void TextInputs::finish() {
  if (rejects_) rejects_->commit();
  if (const std::scoped_lock lock(notices_mutex_); !remarks_.redacted.empty()) {
    std::string text = "redacted";
    for (const auto& [kind, count] : remarks_.redacted)
      text += fmt::format(" {} ({}),", kind, count);
    text.back() = ';';
    remarks_.notices.push_back(text + " --keep-secrets keeps them");
  }
  if (const std::scoped_lock lock(notices_mutex_); !remarks_.unknown.empty()) {
    std::vector<std::string> fields;
    for (const auto& [field, count] : remarks_.unknown) {
      fields.push_back(fmt::format("{} ({})", field, counted(count, "value")));
    }
    remarks_.notices.push_back("left out, since the schema lacks them: " + listed(fields));
  }
  if (!remarks_.dropped.empty()) {
    remarks_.notices.push_back("left out, since the schema lacks them: " +
                               listed(std::ranges::to<std::vector>(remarks_.dropped)));
  }
  for (const Typing& typing : std::views::values(typings_))
    remarks_.notices.append_range(typing.notices());
  if (reject_count_ > 0) {
    remarks_.notices.push_back(
        fmt::format("{} set aside in {}", counted(reject_count_, "bad row"), options_.rejects));
  }
  if (!run_.on_notice) return;
  for (const std::string& text : remarks_.notices) run_.on_notice(printable(text));
}

}  // namespace decant
