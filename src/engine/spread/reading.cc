// Rows for Spark. They cannot be taken back, so types and boundaries are settled first.

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/check.h"
#include "core/strings.h"
#include "engine/batch_reader.h"
#include "engine/spread/driver.h"
#include "engine/spread/spread.h"
#include "engine/spread/task.h"
#include "formats/delta/stored_columns.h"
#include "transforms/recipe.h"

namespace decant::cluster {
namespace {

/// The size of Spark's own partitions.
constexpr int64_t kLargestShare = int64_t{128} << 20;

/// Spark takes every field of a source to be nullable.
TypePtr with_nulls(const TypePtr& type) {
  const auto nullable = [](const std::shared_ptr<arrow::Field>& field) {
    return arrow::field(field->name(), with_nulls(field->type()));
  };
  switch (type->id()) {
    case arrow::Type::LIST: return arrow::list(nullable(type->field(0)));
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*type);
      return arrow::map(with_nulls(map.key_type()), nullable(map.item_field()));
    }
    case arrow::Type::STRUCT: {
      arrow::FieldVector fields;
      for (const auto& field : type->fields()) fields.push_back(nullable(field));
      return arrow::struct_(fields);
    }
    default: return type;
  }
}

/// Delta Lake's types and rules for names are Spark's.
SchemaPtr spark_schema(const Job& job, const arrow::Schema& table) {
  if (job.demanded) return job.demanded;
  return arrow::schema(with_nulls(arrow::struct_(delta::stored_schema(table)->fields()))->fields());
}

/// Spark ignores the case of names, so its users may too. Here that would give a column of nulls.
void refuse_other_case(const arrow::Schema& demanded, const FoundFile& file, ReadOptions read,
                       const RunOptions& run) {
  constexpr int64_t kSampledRows = 1000;
  read.select.clear();
  read.where.clear();
  read.limit = kSampledRows;
  const std::vector files{file};
  const RunOptions quiet{.stop = run.stop};
  std::vector<std::string> names;
  try {
    names = Query({}, read, quiet, {.files = &files}).schema()->field_names();
  } catch (const Error&) {
    return;  // The file may be one that only the schema makes readable.
  }
  for (const std::string& wanted : demanded.field_names()) {
    const auto other = std::ranges::find(names, lower(wanted), lower);
    if (other == names.end() || std::ranges::contains(names, wanted)) continue;
    throw Error(Problem{.reason = "the file has this column as " + in_quotes(*other),
                        .hint = "names are case-sensitive",
                        .file = file.path,
                        .column = wanted});
  }
}

class ShareReader final : public BatchReader {
 public:
  ShareReader(Job job, Task task, const ReadOptions& read, const RunOptions& run)
      : job_(std::move(job)), share_(job_, std::move(task), read, run) {
    share_.check_stamps();
    Query& query = *(query_ = &share_.open());
    if (!spark_schema(job_, *query.schema())->Equals(*job_.schema)) {
      throw Error("the input's columns have changed since the DataFrame was made");
    }
    batches_ = std::make_unique<BatchStream>(std::bind_front(&Query::parts, &query), std::nullopt,
                                             Budget(run));
  }

  [[nodiscard]] SchemaPtr schema() const override { return job_.schema; }

 private:
  BatchPtr next() override {
    if (const std::optional<Product> product = batches_->next()) {
      return recast(*product->batch, job_.schema);
    }
    share_.check_stamps();
    query_->finish();
    return nullptr;
  }

  void locate(Problem& problem) const override { share_.locate(problem); }
  void stop() override { batches_ = nullptr; }

  Job job_;
  OpenShare share_;
  Query* query_ = nullptr;
  std::unique_ptr<BatchStream> batches_;
};

}  // namespace

Reading plan_reading(const Scheduler& scheduler, const Inputs& inputs, const SchemaPtr& demanded,
                     const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    refuse_whole_table_options(read, run);
    Driver driver(scheduler, inputs, {.demanded = demanded}, kLargestShare, read, run);
    if (demanded) refuse_other_case(*demanded, driver.first_file(), read, run);
    driver.settle();
    const SchemaPtr table = driver.query().schema();
    Job job = driver.job();
    job.schema = spark_schema(job, *table);
    Reading reading{.job = packed(job),
                    .schema = job.schema,
                    .filtered = Recipe(read).is_empty() ? table : nullptr};
    for (const Share& share : driver.shares()) {
      if (driver.is_read(share)) reading.tasks.push_back(packed(share.task));
    }
    driver.finish();
    return reading;
  });
}

bool may_have_rows(std::string_view job, std::string_view task, const ReadOptions& read) {
  return with_own_errors([&] {
    const auto own = unpacked<Job>(job);
    return OpenShare(own, unpacked<Task>(task), read, {}).may_have_rows();
  });
}

std::shared_ptr<arrow::RecordBatchReader> read_share(std::string_view job, std::string_view task,
                                                     const ReadOptions& read,
                                                     const RunOptions& run) {
  return with_own_errors([&] {
    return std::make_shared<ShareReader>(unpacked<Job>(job), unpacked<Task>(task), read, run);
  });
}

}  // namespace decant::cluster
