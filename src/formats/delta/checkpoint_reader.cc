#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include "core/check.h"
#include "core/limits.h"
#include "formats/delta/locator.h"
#include "formats/delta/log_files.h"
#include "formats/delta/snapshot.h"
#include "formats/parquet/parquet_reader.h"
#include "schema/carry.h"
#include "values/print.h"

namespace decant::delta {
namespace {

using Take = std::function<void(Actions)>;

/// With `stats_parsed` as JSON text if any row needs it, and without the other typed copies.
ArrayPtr with_plain_statistics(const ArrayPtr& column) {
  if (column->type_id() != arrow::Type::STRUCT) return column;
  const auto& actions = static_cast<const arrow::StructArray&>(*column);
  const ArrayPtr stats = actions.GetFieldByName("stats");
  const bool has_all_stats = stats && stats->null_count() <= actions.null_count();
  arrow::ArrayVector children;
  std::vector<std::string> names;
  for (int i = 0; i < actions.num_fields(); ++i) {
    const std::string& name = actions.type()->field(i)->name();
    const bool is_typed = name.ends_with("_parsed");
    if (is_typed && (name != "stats_parsed" || has_all_stats)) continue;
    const ArrayPtr& child = actions.field(i);
    const ArrayPtr plain = recast(child, carried_type(child->type(), holds_as_text));
    children.push_back(is_typed ? print_strings(plain, Style::kJson) : plain);
    names.push_back(name);
  }
  return unwrap(arrow::StructArray::Make(children, names, validity_from_start(*actions.data())));
}

/// A row is printed as the line that a commit would have, so that one parser serves both.
Actions actions_of(const arrow::RecordBatch& batch) {
  std::string lines;
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (batch.column(i)->null_count() == batch.num_rows()) continue;
    const ArrayPtr column = with_plain_statistics(batch.column(i));
    const Printed printed(recast(column, carried_type(column->type(), holds_as_text)),
                          Style::kJson);
    const std::string opening = "{" + json_string(batch.column_name(i)) + ":";
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (column->IsValid(row)) lines.append(opening).append(printed[row]).append("}\n");
    }
  }
  Actions actions;
  try {
    actions.parse(lines);
  } catch (Error& error) {
    error.problem().line = error.problem().offset = std::nullopt;
    throw;
  }
  return actions;
}

void read_parquet(const Entry& file, bool with_tombstones, const Take& take) {
  constexpr PartSize kPartSize{.rows = int64_t{1} << 20, .bytes = int64_t{64} << 20};
  ReadOptions kinds{.select = {"add", "metaData", "protocol", "txn", "domainMetadata", "sidecar",
                               "checkpointMetadata"}};
  if (with_tombstones) kinds.select.emplace_back("remove");
  Tally tally;
  const std::shared_ptr<Source> source = open_logged(file);
  const std::unique_ptr<Reader> reader =
      read_parquet_file(std::make_unique<ParquetFile>(source, ColumnChoice(kinds)), tally);
  size_t expanded = 0;
  const auto take_batch = [&](const BatchPtr& batch) {
    // Every action may stay in memory, and runs can repeat one without end.
    constexpr size_t kActionBytes = 256;
    expanded += kActionBytes * batch->num_rows();
    for (const DataPtr& column : batch->column_data()) expanded += buffer_bytes(*column);
    check_expansion("the checkpoint", source->size().value_or(0), expanded);
    take(actions_of(*recast(*batch, batch->schema())));
  };
  reader->start(kPartSize);
  while (const std::unique_ptr<Part> part = reader->next_part()) {
    part->decode(take_batch);
  }
}

}  // namespace

void read_checkpoint(const std::string& root, int64_t version, const std::vector<Entry>& parts,
                     bool with_tombstones, const Take& take) {
  std::vector<std::string> sidecars;
  const Take note = [&](Actions actions) {
    if (actions.checkpoint_version.value_or(version) != version) {
      throw Error(fmt::format("the log is damaged: this checkpoint is of version {}",
                              *actions.checkpoint_version));
    }
    sidecars.append_range(actions.sidecars);
    take(std::move(actions));
  };
  for (const Entry& part : parts) {
    in_file(part.path, [&] {
      part.path.ends_with(".json") ? note(actions_in(part))
                                   : read_parquet(part, with_tombstones, note);
    });
  }
  // They always lie in the log's own folder, whatever comes before their names.
  const Locator folder(joined_path(joined_path(root, kLogFolder), "_sidecars"), false);
  for (const std::string_view uri : sidecars) {
    const std::string path = folder.path_of(uri.substr(uri.rfind('/') + 1));
    in_file(path, [&] { read_parquet({.path = path}, with_tombstones, take); });
  }
}

}  // namespace decant::delta
