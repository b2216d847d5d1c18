#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <mutex>
#include <unordered_map>

#include "core/check.h"
#include "formats/delta/deletion_vector.h"
#include "formats/delta/delta_table.h"
#include "formats/delta/file_plan.h"
#include "formats/narrowing.h"
#include "formats/parquet/describe.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/pieces.h"
#include "formats/portion.h"
#include "schema/carry.h"
#include "values/take.h"

namespace decant::delta {
namespace {

using PlanPtr = std::shared_ptr<const FilePlan>;

/// A data file's reader, which answers as the table.
class FileReader final : public Reader, public Divisible {
 public:
  FileReader(std::unique_ptr<Reader> file, PlanPtr plan, SchemaPtr schema, SchemaPtr batch_schema)
      : file_(std::move(file)),
        plan_(std::move(plan)),
        schema_(std::move(schema)),
        batch_schema_(std::move(batch_schema)) {}

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return file_->row_count(); }
  void skip_by(const std::shared_ptr<const Filter>& filter) override {
    file_->skip_by(filter ? plan_->hint_for(filter, *batch_schema_) : nullptr);
  }
  bool divide(Portion& portion) override { return decant::divide(*file_, portion); }
  void start(const PartSize& size) override { file_->start(size); }
  std::unique_ptr<Part> next_part() override { return file_->next_part(); }

 private:
  std::unique_ptr<Reader> file_;
  PlanPtr plan_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
};

/// As `part` is of `whole`, which `stored` is restored to, under names that may be other ones.
TypePtr stored_part(const TypePtr& stored, const TypePtr& whole, const TypePtr& part) {
  if (whole->Equals(part) || stored->id() != whole->id()) return stored;
  arrow::FieldVector fields;
  for (const int i : kept_children(*whole, *part)) {
    const auto& field = stored->field(i);
    fields.push_back(field->WithType(stored_part(field->type(), whole->field(i)->type(),
                                                 part->fields()[fields.size()]->type())));
  }
  return stored->id() == arrow::Type::LIST ? arrow::list(fields[0]) : arrow::struct_(fields);
}

void require_as_logged(std::string_view unit, int64_t own, int64_t logged) {
  if (own == logged) return;
  throw Error(fmt::format("the file has {} {}, and the table's log says {}", own, unit, logged));
}

}  // namespace

class DeltaScan final : public LoggedTable::Scan {
 public:
  DeltaScan(const DeltaTable& table, const ColumnChoice& choice) : table_(table) {
    arrow::FieldVector stored;
    arrow::FieldVector restored;
    for (int i = 0; i < table.schema_->num_fields(); ++i) {
      const auto& field = table.schema_->field(i);
      if (!choice.wants(field->name())) continue;
      restored.push_back(pruned_field(field, choice));
      const auto& own = table.snapshot_.schema.stored->field(i);
      stored.push_back(
          own->WithType(stored_part(own->type(), field->type(), restored.back()->type())));
      partitions_.push_back(table.stored_partitions_->GetColumnByName(own->name()));
    }
    batch_schema_ = arrow::schema(std::move(restored));
    stored_ = arrow::schema(std::move(stored));
    if (stored_->Equals(*batch_schema_)) stored_ = batch_schema_;
  }

  [[nodiscard]] const SchemaPtr& batch_schema() const override { return batch_schema_; }

  std::unique_ptr<Reader> open(size_t index, std::shared_ptr<Source> source,
                               Tally& tally) override {
    auto [file, plan] = open_file(index, std::move(source));
    ParquetRows rows;
    if (const auto& vector = table_.snapshot_.files[index].deletion_vector) {
      rows.deleted = read_deletion_vector(*vector, table_.locator_, file->rows());
    }
    arrow::ArrayDataVector constants;
    const auto place = static_cast<int32_t>(index);
    for (const ArrayPtr& values : partitions_) {
      constants.push_back(values ? take(values->data(), {&place, 1}) : nullptr);
    }
    rows.finish = [this, plan, constants](const BatchPtr& batch, const BatchSink& sink) {
      const BatchPtr stored = plan->apply(*batch, constants);
      if (stored_ == batch_schema_) return sink(stored);
      hand_on_recast(stored, batch_schema_, Codes::kAll, sink);
    };
    return std::make_unique<FileReader>(read_parquet_file(std::move(file), tally, std::move(rows)),
                                        plan, table_.schema_, batch_schema_);
  }

  FileLayout describe(size_t index, std::shared_ptr<Source> source) override {
    FileLayout layout = describe_columns(*open_file(index, std::move(source)).first);
    const std::optional<DeletionVector>& vector = table_.snapshot_.files[index].deletion_vector;
    if (!vector) return layout;
    layout.rows = sum_of(layout.rows, -vector->cardinality);
    for (LeafLayout& leaf : layout.leaves) {
      if (leaf.nulls != 0) leaf.nulls.reset();
      if (!leaf.range.min().value) continue;
      const ValueRange own = std::exchange(leaf.range, {});
      leaf.range.add({own.min().value, false}, {own.max().value, false});
    }
    return layout;
  }

 private:
  std::pair<std::unique_ptr<ParquetFile>, PlanPtr> open_file(size_t index,
                                                             std::shared_ptr<Source> source) {
    const LoggedFile& logged = table_.files_[index];
    require_as_logged("bytes", source->size().value_or(0), logged.size);
    PlanPtr plan;
    auto file = std::make_unique<ParquetFile>(std::move(source), [&](const ParquetSchema& schema) {
      plan = plan_for(schema);
      return plan->view();
    });
    const std::optional<DeletionVector>& vector = table_.snapshot_.files[index].deletion_vector;
    if (logged.rows) {
      require_as_logged("rows", file->rows(), *logged.rows + (vector ? vector->cardinality : 0));
    }
    return {std::move(file), std::move(plan)};
  }

  PlanPtr plan_for(const ParquetSchema& schema) {
    // Some writers put something of its own into each file's footer.
    constexpr size_t kMostPlans = 64;
    const std::scoped_lock lock(mutex_);
    if (const auto known = plans_.find(schema.footer); known != plans_.end()) return known->second;
    if (plans_.size() == kMostPlans) plans_.clear();
    auto plan = std::make_shared<FilePlan>(schema, table_.snapshot_.schema, stored_);
    return plans_[schema.footer] = std::move(plan);
  }

  const DeltaTable& table_;
  SchemaPtr batch_schema_;
  SchemaPtr stored_;                  // The same pointer, unless a column is carried.
  std::vector<ArrayPtr> partitions_;  // For each of its columns; null for those of the files.
  std::mutex mutex_;
  std::unordered_map<std::string, PlanPtr> plans_;
};

std::unique_ptr<LoggedTable::Scan> DeltaTable::scan(const ColumnChoice& columns) const {
  return std::make_unique<DeltaScan>(*this, columns);
}

}  // namespace decant::delta
