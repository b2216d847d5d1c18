#include "formats/text/typing.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/strings.h"
#include "formats/text/field_count.h"
#include "formats/text/fuzzing.h"
#include "schema/carry.h"
#include "schema/field_path.h"
#include "schema/numbered.h"
#include "schema/schema_file.h"

namespace decant {
namespace {

constexpr int64_t kSmallestSample = (int64_t{512} << 10) / kFuzzingScale;

SchemaPtr schema_of(const std::vector<TextColumn>& columns, bool with_spellings = false) {
  arrow::FieldVector fields;
  for (const TextColumn& column : columns) {
    const auto field = arrow::field(column.name, column.type);
    fields.push_back(with_spellings ? with_spelling(*field, column.spelling) : field);
  }
  return arrow::schema(std::move(fields));
}

std::vector<TextColumn> declared_columns(const ColumnChoice& choice) {
  std::vector<TextColumn> columns;
  std::unordered_map<std::string, int> occurrences;
  const bool has_defaults = choice.is_avro() || definition_of(*choice.declared);
  for (const Declared& column : choice.columns) {
    columns.push_back({.name = column.name(),
                       .key = column.name(),
                       .occurrence = occurrences[column.name()]++,
                       .type = column.text_type,
                       .spelling = spelling_of(*choice.declared->field(std::ssize(columns))),
                       .is_required = column.is_required(),
                       .is_declared = true,
                       .declared = has_defaults ? &column : nullptr});
  }
  return columns;
}

/// Whether the leaf ends up in a string. It is then read as one, and never printed anew.
bool is_kept_string(const Names& kept, const std::string& path, const arrow::DataType& leaf) {
  if (leaf.id() == arrow::Type::NA) return false;
  // A map that is always empty is inferred as JSON.
  if (kept.contains(path) || (!is_json(leaf) && kept.contains(path + "."))) return true;
  for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    if (kept.contains(path.substr(0, dot)) || kept.contains(path.substr(0, dot + 1))) return true;
  }
  return false;
}

TypePtr inferred_type(const Shape& shape, const std::string& name, const ColumnChoice& choice,
                      bool keep_offsets) {
  TypePtr type = shape.type(keep_offsets);
  if (!keep_offsets || choice.computed_on.empty()) return type;
  std::vector<TypePtr> as_written;
  with_leaves(type, name,
              [&](const auto&, const TypePtr& leaf) { return as_written.emplace_back(leaf); });
  return with_leaves(shape.type(/*keep_offsets=*/false), name,
                     [&, next = as_written.begin()](const auto& path, const TypePtr& leaf) mutable {
                       const TypePtr& written = *next++;
                       return choice.computes_on(path) ? leaf : written;
                     });
}

void add_notices(const Shape& shape, const std::string& path, const ColumnChoice& choice,
                 bool keep_offsets, std::vector<std::string>& notices) {
  if (const std::string why = shape.evidence.verdict(keep_offsets).notice; !why.empty()) {
    notices.push_back(fmt::format("column {} stays text: {}", in_quotes(path), why));
  }
  const std::vector<std::string> names = shape.names();
  for (int i = 0; i < std::ssize(names); ++i) {
    const std::string child = path + "." + names[i];
    if (!choice.wants_path(child)) continue;
    if (names[i] != shape.keys.key(i)) {
      notices.push_back("a repeated or empty key is named " + in_quotes(child));
    }
    add_notices(shape.children[i], child, choice, keep_offsets, notices);
  }
  if (names.empty() && !shape.children.empty()) {
    add_notices(shape.children[0], path, choice, keep_offsets, notices);
  }
}

/// Whether HAR's entries lie anywhere in it, as in a report that wraps a recording.
bool has_web_requests(const Shape& shape) {
  const auto has = [&](const char* key) {
    return shape.keys.find(key, 0) != MemberIndex::kUnknown;
  };
  return (has("startedDateTime") && has("request")) ||
         std::ranges::any_of(shape.children, has_web_requests);
}

}  // namespace

Typing::Typing(const ColumnChoice& choice, bool keep_offsets)
    : choice_(choice),
      keep_offsets_(keep_offsets),
      stage_(choice.declared || choice.rows_only ? Stage::kSettled : Stage::kSampling) {}

void Typing::add(const Shape& evidence, int64_t rows, int64_t bytes) {
  if (stage_ == Stage::kSettled) return;
  has_rows_ |= rows > 0;
  bytes_seen_ += bytes;
  if (merge(evidence)) bytes_at_last_change_ = bytes_seen_;
  // Where new keys keep coming, the sample grows to the whole input, and no conversion is wasted.
  has_sample_ = bytes_seen_ >= std::max(kSmallestSample, 3 * bytes_at_last_change_);
}

bool Typing::merge(const Shape& evidence) {
  if (!shape_.merge(evidence)) return false;
  if (arrange_ != nullptr && shape_.count_fields() > kMostTextFields) {
    throw Error(too_many_names(""));
  }
  shape_.check_size();
  return true;
}

Typing::Gathered Typing::gathered() const {
  return {.shape = shape_,
          .most_columns = most_columns_,
          .arrange = arrange_,
          .metadata = metadata_,
          .optional = optional_,
          .has_semicolons = has_semicolons_,
          .has_rows = has_rows_};
}

void Typing::adopt(const Gathered& other) {
  allow_columns(other.most_columns);
  if (other.arrange != nullptr) arrange_ = other.arrange;
  merge(other.shape);
  metadata_.insert_range(other.metadata);
  const MemberIndex& keys = other.shape.keys;
  for (const int i : other.optional)
    make_optional(shape_.keys.find(keys.key(i), keys.occurrence(i)));
  has_semicolons_ |= other.has_semicolons;
  has_rows_ |= other.has_rows;
}

std::vector<TextColumn> Typing::all_columns(const Shape& shape) const {
  std::vector<TextColumn> columns;
  if (choice_.declared) {
    columns = declared_columns(choice_);
  } else if (shape.is_struct()) {
    const std::vector<std::string> names = shape.names();
    for (int i = 0; i < std::ssize(names); ++i) {
      const Shape& child = shape.children[i];
      if (child.evidence.is_empty() && optional_.contains(i)) continue;
      columns.push_back(
          {.name = names[i],
           .key = shape.keys.key(i),
           .occurrence = shape.keys.occurrence(i),
           .type = inferred_type(child, names[i], choice_, keep_offsets_),
           .spelling =
               child.evidence.verdict(keep_offsets_ && !choice_.computes_on(names[i])).spelling});
    }
  } else if (has_rows_) {
    columns.push_back({.name = kWholeRecordColumn,
                       .type = inferred_type(shape, kWholeRecordColumn, choice_, keep_offsets_)});
  }
  for (TextColumn& column : columns) {
    if (const auto cast = choice_.casts.find(column.name); cast != choice_.casts.end()) {
      column.type = cast->second;
      column.fit = Fit::kRounded;
      column.is_required = false;
      if (!column.is_declared) column.spelling = {};
      column.is_declared = true;
    } else if (const Declared* const foreseen = choice_.foreseen(column.name)) {
      column.type = foreseen->text_type;
      column.spelling = {};
      column.is_declared = true;
      column.declared = foreseen;
    } else if (!choice_.kept_strings.empty()) {
      column.type =
          with_leaves(column.type, column.name, [&](const auto& path, const TypePtr& leaf) {
            return is_kept_string(choice_.kept_strings, path, *leaf) ? arrow::utf8() : leaf;
          });
    }
    // A decimal point needs no mention where nothing else was possible.
    if (!column.is_declared && !has_semicolons_ && column.spelling == Spelling{.point = '.'})
      column.spelling = {};
    if (column.is_declared) column.type = carried_type(column.type, holds_as_text);
  }
  return columns;
}

std::vector<TextColumn> Typing::wanted_among(std::vector<TextColumn> columns) const {
  std::erase_if(columns, [&](const TextColumn& column) { return !choice_.selects(column.name); });
  for (TextColumn& column : columns) column.type = choice_.pruned({column.name, column.type});
  return columns;
}

bool Typing::decide() {
  if (arrange_ != nullptr) gathered_ = shape_;
  decided_ = arrange_ != nullptr ? arrange_(shape_) : shape_;
  columns_ = all_columns(decided_);
  schema_ = schema_of(columns_, choice_.with_spellings);
  if (!metadata_.empty()) {
    const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [key, value] : metadata_) metadata->Append(key, value);
    schema_ = schema_->WithMetadata(metadata);
  }
  columns_ = wanted_among(std::move(columns_));
  const SchemaPtr before = std::exchange(batch_schema_, schema_of(columns_));
  return !before || !before->Equals(*batch_schema_);
}

bool Typing::would_change(const Shape& evidence) const {
  Shape merged = shape_;
  merged.merge(evidence);
  if (arrange_ != nullptr) merged = arrange_(merged);
  return !schema_of(wanted_among(all_columns(merged)))->Equals(*batch_schema_);
}

std::vector<std::string> Typing::notices() const {
  std::vector<std::string> notices;
  for (const TextColumn& column : columns_) {
    if (column.is_declared) continue;
    if (has_whole_records()) {
      add_notices(decided_, column.name, choice_, keep_offsets_, notices);
      continue;
    }
    if (column.name != column.key) {
      notices.push_back("a repeated or empty column name became " + in_quotes(column.name));
    }
    const Shape& shape = decided_.children[decided_.keys.find(column.key, column.occurrence)];
    add_notices(shape, column.name, choice_, keep_offsets_, notices);
  }
  const auto has_dates = [](const TextColumn& column) {
    return contains_type(*column.type,
                         [](const arrow::DataType& type) { return arrow::is_temporal(type.id()); });
  };
  if (!choice_.rules.date_format.empty() && !choice_.rows_only &&
      std::ranges::none_of(columns_, has_dates)) {
    notices.emplace_back("no column is all dates in the layout of --date-format");
  }
  constexpr size_t kMostNotices = 10;
  if (const size_t count = notices.size(); count > kMostNotices + 1) {
    notices.resize(kMostNotices);
    notices.push_back(
        fmt::format("{} more notices like these are not shown", count - kMostNotices));
  }
  if (has_web_requests(decided_)) {
    notices.emplace_back(
        "the input holds HAR entries, but is not read as HAR, so no secret in them is redacted");
  }
  return notices;
}

}  // namespace decant
