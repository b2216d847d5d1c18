#include "formats/delta/delta_table.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/chrono.h>

#include <chrono>
#include <ranges>

#include "core/check.h"
#include "expressions/filter.h"
#include "formats/delta/action_text.h"
#include "formats/delta/file_facts.h"
#include "formats/delta/log_files.h"
#include "formats/delta/stored_columns.h"
#include "formats/stored_facts.h"
#include "schema/carry.h"
#include "values/print.h"

namespace decant::delta {
namespace {

/// The leaf that a filter's field is, if it lies in nothing but structs. `part` is the filter's
/// schema, and `whole` the table's, which has the places of `table` and perhaps other names.
StatisticsField statistics_field(const FieldPath& field, const arrow::Schema& part,
                                 const arrow::Schema& whole, const TableSchema& table) {
  StatisticsField found{.type = field.field->type()};
  TypePtr own = arrow::struct_(part.fields());
  TypePtr all = arrow::struct_(whole.fields());
  const std::vector<Column>* columns = &table.columns;
  for (const int step : field.steps) {
    if (all->id() != arrow::Type::STRUCT || all->num_fields() != std::ssize(*columns)) return {};
    const int place =
        static_cast<const arrow::StructType&>(*all).GetFieldIndex(own->field(step)->name());
    if (place < 0) return {};
    found.path.push_back(&(*columns)[place]);
    own = own->field(step)->type();
    all = all->field(place)->type();
    columns = &found.path.back()->children;
  }
  return columns->empty() ? found : StatisticsField();
}

std::string json_or_null(const std::string& text) {
  return text.empty() ? "null" : json_string(text);
}

std::vector<std::string> history_row(int64_t version, const Actions& commit) {
  const CommitInfo info = commit.info.value_or(CommitInfo());
  const auto time = info.timestamp.transform([](int64_t millis) {
    return fmt::format("{:%FT%TZ}", std::chrono::sys_time(std::chrono::milliseconds(millis)));
  });
  return {std::to_string(version),
          json_or_null(time.value_or("")),
          json_or_null(info.operation),
          json_or_null(info.mode),
          std::to_string(commit.adds.size()),
          std::to_string(commit.removes.size()),
          json_or_null(info.engine)};
}

}  // namespace

std::shared_ptr<const LoggedTable> DeltaTable::open(const std::string& folder,
                                                    const ReadOptions& options) {
  return in_file(folder, [&] {
    std::optional<Snapshot> snapshot = load_snapshot(folder, {.version = options.version});
    if (!snapshot) throw Error("this is a Delta Lake table whose log has no version");
    return std::make_shared<DeltaTable>(std::move(*snapshot), options.follow_links);
  });
}

std::string DeltaTable::excerpt(std::span<const size_t> files) const {
  std::string lines =
      action_text(snapshot_.protocol) + "\n" + action_text(snapshot_.metadata) + "\n";
  for (const size_t place : files) {
    FileAction file = snapshot_.files[place];
    // A file that is left out may be the one that makes the types the stored ones.
    if (!has_original_types_) file.tags.clear();
    lines += add_text(file) + "\n";
  }
  return lines;
}

std::shared_ptr<const LoggedTable> DeltaTable::open_excerpt(const std::string& folder,
                                                            std::string_view excerpt,
                                                            const ReadOptions& options) {
  Actions actions;
  actions.parse(excerpt);
  Snapshot snapshot{.root = folder,
                    .protocol = actions.protocol.value_or(Protocol()),
                    .metadata = actions.metadata.value_or(Metadata()),
                    .files = std::move(actions.adds)};
  snapshot.schema = TableSchema(snapshot.metadata, snapshot.protocol);
  return std::make_shared<DeltaTable>(std::move(snapshot), options.follow_links);
}

DeltaTable::DeltaTable(Snapshot snapshot, bool follows_links)
    : snapshot_(std::move(snapshot)),
      locator_(snapshot_.root, follows_links),
      has_original_types_(has_original_types(snapshot_)),
      schema_(restored_schema(snapshot_)) {
  constexpr int64_t kMostRows = int64_t{1} << 40;
  const std::vector<std::optional<int64_t>> stored = stored_rows(snapshot_.files);
  files_.reserve(stored.size());
  for (const auto& [file, rows] : std::views::zip(snapshot_.files, stored)) {
    const int64_t deleted = file.deletion_vector ? file.deletion_vector->cardinality : 0;
    files_.push_back({.path = locator_.path_of(file.path), .size = file.size.value_or(0)});
    if (deleted < 0 || deleted > rows.value_or(kMostRows) || rows > kMostRows) {
      throw Error(Problem{.reason = "the log is damaged: its counts of this file's rows are wrong",
                          .file = files_.back().path});
    }
    if (rows) files_.back().rows = *rows - deleted;
  }
  read_partitions();
}

void DeltaTable::read_partitions() {
  arrow::FieldVector stored;
  arrow::FieldVector restored;
  arrow::ArrayVector values;
  try {
    for (const int index : snapshot_.schema.partitions) {
      const Column& column = snapshot_.schema.columns[index];
      stored.push_back(column.field);
      restored.push_back(schema_->field(index));
      values.push_back(in_column(column.field->name(),
                                 [&] { return partition_column(snapshot_.files, column); }));
    }
    stored_partitions_ =
        arrow::RecordBatch::Make(arrow::schema(stored), std::ssize(files_), values);
    partitions_ = recast(*stored_partitions_, arrow::schema(restored));
  } catch (Error& error) {
    Problem& problem = error.problem();
    if (const auto row = std::exchange(problem.row, std::nullopt)) {
      problem.file = files_.at(*row - 1).path;
    }
    problem.hint = "it is the file's partition value in the log";
    throw;
  }
}

std::vector<bool> DeltaTable::may_keep(const Filter& filter, const arrow::Schema& schema) const {
  std::vector<ArrayPtr> constants;
  std::vector<StatisticsField> fields;
  for (const FieldPath& field : filter.fields()) {
    const ArrayPtr values = partitions_->GetColumnByName(schema.field(field.steps[0])->name());
    constants.push_back(field.is_column() ? values : nullptr);
    fields.push_back(values ? StatisticsField()
                            : statistics_field(field, schema, *schema_, snapshot_.schema));
  }
  std::vector<Facts> facts = statistics_facts(snapshot_.files, fields);
  for (size_t i = 0; i < facts.size(); ++i) {
    if (constants[i]) facts[i] = constant_facts(constants[i]);
  }
  return filter.may_keep(facts, std::ssize(files_));
}

LogReport DeltaTable::describe() const {
  const Protocol& protocol = snapshot_.protocol;
  LogReport report{.version = snapshot_.version,
                   .reader_version = protocol.min_reader_version,
                   .writer_version = protocol.min_writer_version,
                   .reader_features = protocol.reader_features,
                   .writer_features = protocol.writer_features,
                   .checkpoint = snapshot_.checkpoint_version,
                   .history = {.title = "history",
                               .heading = {"version", "time", "operation", "mode", "files_added",
                                           "files_removed", "engine"}}};
  report.properties.append_range(snapshot_.metadata.configuration);
  for (const FileAction& file : snapshot_.files) {
    if (file.deletion_vector) report.deleted_rows += file.deletion_vector->cardinality;
  }
  const LogFiles log(snapshot_.root);
  for (const auto& [version, file] : std::views::reverse(log.commits)) {
    if (version > snapshot_.version) continue;
    report.history.rows.push_back(history_row(version, actions_in(file)));
  }
  return report;
}

}  // namespace decant::delta
