#include "analysis/diff_side.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "engine/input/listing.h"
#include "expressions/expression.h"
#include "schema/field_path.h"
#include "values/type_text.h"

namespace decant {
namespace {

Origin origin_in(const Format* format) {
  if (format == nullptr || !format->is_text()) return Origin::kStored;
  return format->has_cells ? Origin::kCells : Origin::kJson;
}

}  // namespace

DiffSide::DiffSide(Inputs inputs, ReadOptions read, const RunOptions& run, bool may_guess)
    : inputs_(std::move(inputs)), read_(std::move(read)), run_(run), may_guess_(may_guess) {
  const std::vector<FoundFile> files = find_files(inputs_);
  if (files.size() == 1 && inputs_ == Inputs{files[0].path} && files[0].logged_format == nullptr) {
    input_ = open_input(inputs_[0], read_);
  }
  std::set<Origin> origins;
  for (const FoundFile& file : files) {
    origins.insert(origin_in(file.logged_format != nullptr ? file.logged_format
                             : input_                      ? input_->format
                             : read_.from.empty()          ? FileName(file.path).format
                                                           : &format_named(read_.from)));
    for (const PartitionValue& value : file.partitions) partition_columns_.insert(value.name);
  }
  if (origins.size() == 1) origin_ = *origins.begin();
  if (origin_ == Origin::kJson) {  // These are meant for the other side.
    read_.nulls.clear();
    read_.skip_rows.reset();
  }
  open(may_guess_);
}

void DiffSide::open(bool may_guess) {
  query_.reset();
  if (input_) input_->source->rewind();
  is_guessing_ = may_guess && origin_ != Origin::kStored;
  query_ = std::make_unique<Query>(inputs_, read_, run_, Purpose{.can_restart = is_guessing_},
                                   input_ ? &*input_ : nullptr);
}

std::vector<std::string> DiffSide::names() const {
  return unique_names(query_->schema()->field_names());
}

Origin DiffSide::origin_of(const std::string& column) const {
  if (!read_.schema.empty()) return Origin::kStored;
  return partition_columns_.contains(column) ? Origin::kCells : origin_;
}

bool DiffSide::options_need_type_of(const std::string& column) const {
  const std::vector<std::string> filtered =
      read_.where.empty() ? std::vector<std::string>() : Expression(read_.where, "--where").paths();
  return (!read_.select.empty() && column.contains('.')) ||
         std::ranges::any_of(filtered, [&](const auto& path) { return is_within(path, column); }) ||
         std::ranges::any_of(read_.casts,
                             [&](const auto& cast) { return cast.starts_with(column + "="); });
}

bool DiffSide::read_as_text(const std::vector<std::string>& columns) {
  std::vector<std::string> casts;
  for (const std::string& name : columns) {
    const auto field = query_->schema()->GetFieldByName(name);
    const bool has_cells = origin_of(name) == Origin::kCells;
    // XML's nested values have no text to go back to.
    if (field && has_cells && field->type()->num_fields() > 0) continue;
    const std::string wanted = has_cells ? "string" : "json";
    if (field && type_text(*field->type()) != wanted && !options_need_type_of(name)) {
      casts.push_back(fmt::format("{}={}", name, wanted));
    }
  }
  if (casts.empty() || reads_text_) return false;
  // Which columns need it must not depend on a sample.
  reads_text_ = !is_guessing_;
  if (reads_text_) read_.casts.append_range(casts);
  open(reads_text_ && may_guess_);
  return true;
}

bool DiffSide::revise_types() {
  is_guessing_ = false;
  return query_->revise_types();
}

}  // namespace decant
