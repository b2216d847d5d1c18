#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <cmath>

#include "core/check.h"
#include "formats/orc/arrow_types.h"
#include "formats/orc/column_reader.h"
#include "formats/orc/orc.h"
#include "schema/stored_types.h"
#include "values/julian.h"

namespace decant::orc {
namespace {

constexpr double kBatchRows = 8192;
constexpr double kBatchBytes = 4 << 20;
/// A smaller part is not worth a thread.
constexpr double kLeastPartBytes = 4 << 20;

/// Rows of one stripe, from the start of a row group.
struct Range {
  const StripeInformation* stripe;
  int64_t first;
  int64_t rows;
  std::shared_ptr<Dictionaries> dictionaries;
};

class OrcReader final : public Reader {
 public:
  explicit OrcReader(const ReadRequest& request) : file_(request.source) {
    if (is_hive_acid(file_)) {
      throw Error("the file is a part of a Hive ACID table, whose changes decant does not merge",
                  "export the table from Hive");
    }
    mark_as_gregorian(*file_.metadata);
    plan_columns(request.columns);
  }

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return file_.rows; }

  /// Parts are of one size, and as many as keep every thread busy to the end.
  void start(const PartSize& size) override {
    const auto rows = static_cast<double>(file_.rows);
    const double most_rows =
        std::min(static_cast<double>(size.rows), static_cast<double>(size.bytes) / row_bytes_);
    double parts = std::ceil(rows / std::max(most_rows, 1.0));
    const double shared = std::ceil(parts / size.threads) * size.threads;
    if (rows * row_bytes_ >= shared * kLeastPartBytes) parts = shared;
    part_rows_ = static_cast<int64_t>(std::ceil(rows / std::max(parts, 1.0)));
    next_stripe_ = 0;
    next_row_ = rows_planned_ = 0;
  }

  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<Ranges>(*this);
    while (next_stripe_ < file_.stripes.size()) {
      const StripeInformation& stripe = file_.stripes[next_stripe_];
      const int64_t rows = next_range_rows(stripe);
      // Small stripes are read together, so that they are written as one.
      if (part->rows > 0 && part->rows + rows > part_rows_ + part_rows_ / 4) break;
      if (next_row_ == 0) dictionaries_ = std::make_shared<Dictionaries>();
      part->ranges.push_back(
          {.stripe = &stripe, .first = next_row_, .rows = rows, .dictionaries = dictionaries_});
      part->rows += rows;
      next_row_ += rows;
      if (next_row_ < stripe.rows) break;
      next_row_ = 0;
      ++next_stripe_;
      dictionaries_ = nullptr;
    }
    part->rows_through = rows_planned_ += part->rows;
    return part->rows == 0 ? nullptr : std::move(part);
  }

 private:
  struct Ranges final : Part {
    explicit Ranges(const OrcReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override {
      for (Range& range : ranges) {
        reader.decode(range, sink);
        range.dictionaries = nullptr;
      }
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override {
      return static_cast<double>(rows_through) / static_cast<double>(reader.file_.rows);
    }

    const OrcReader& reader;
    std::vector<Range> ranges;
    int64_t rows = 0;
    int64_t rows_through = 0;
  };

  [[nodiscard]] bool has_struct_root() const { return file_.columns[0].kind == Kind::kStruct; }

  [[nodiscard]] double bytes_of(size_t id) const {
    double bytes = file_.columns[id].bytes;
    for (const uint64_t subtype : file_.columns[id].subtypes) bytes += bytes_of(subtype);
    return bytes;
  }

  void plan_columns(const ColumnChoice& choice) {
    const Column& root = file_.columns[0];
    const auto names = has_struct_root() ? root.names : std::vector<std::string>{"value"};
    arrow::FieldVector fields;
    for (const std::string& name : names) {
      const size_t id = has_struct_root() ? root.subtypes[fields.size()] : 0;
      fields.push_back(
          in_column(name, [&] { return field_of(file_, id, name, choice.wants(name)); }));
      if (choice.wants(name)) wanted_.push_back(id);
    }
    schema_ = with_restored_types(arrow::Schema(fields, file_.metadata), holds);
    fields = schema_->fields();
    std::erase_if(fields, [&](const auto& field) { return !choice.wants(field->name()); });
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!choice.wants_bytes(*fields[i])) continue;
      fields[i] = fields[i]->WithType(file_.columns[wanted_[i]].type = arrow::binary());
    }
    batch_schema_ = arrow::schema(std::move(fields));

    // Statistics may be missing, and then the stored size is all that tells.
    double bytes = 0;
    for (const size_t id : wanted_) bytes += bytes_of(id);
    if (bytes == 0 && !wanted_.empty()) bytes = static_cast<double>(file_.footer_offset);
    row_bytes_ = std::max(bytes / std::max(static_cast<double>(file_.rows), 1.0), 1.0);
  }

  /// The stripe's row groups are shared evenly among its parts.
  [[nodiscard]] int64_t next_range_rows(const StripeInformation& stripe) const {
    const int64_t left = stripe.rows - next_row_;
    if (!stripe.has_index || file_.group_rows == 0 || left == 0) return left;
    const int64_t parts = std::max<int64_t>((left + part_rows_ / 2) / part_rows_, 1);
    const int64_t groups = (left / parts + file_.group_rows / 2) / file_.group_rows;
    return parts == 1 ? left : std::min(std::max<int64_t>(groups, 1) * file_.group_rows, left);
  }

  [[nodiscard]] std::unique_ptr<ColumnReader> open(const StripeContext& stripe) const {
    auto rows = make_row_reader(stripe, batch_schema_);
    for (const size_t id : wanted_) {
      auto column = make_reader(stripe, file_.columns[id]);
      column->allow_codes();
      rows->add_child(std::move(column));
    }
    return rows;
  }

  void decode(const Range& range, const BatchSink& sink) const {
    if (range.rows == 0) return;
    const StripeFooter footer(file_, *range.stripe);
    const StripeContext stripe{
        .file = file_, .footer = footer, .dictionaries = *range.dictionaries};
    std::unique_ptr<ColumnReader> reader = open(stripe);
    const auto read = [&](int64_t count, const BatchSink& take) {
      const auto most = static_cast<int64_t>(std::clamp(kBatchBytes / row_bytes_, 1.0, kBatchRows));
      for (int64_t rows = 0; count > 0; count -= rows) {
        rows = std::min(count, most);
        const DataPtr batch = reader->read(Presence::all(static_cast<int32_t>(rows)));
        take(arrow::RecordBatch::Make(batch_schema_, rows, std::move(batch->child_data)));
      }
    };
    if (range.first > 0 && !reader->seek(range.first / file_.group_rows)) {
      reader = open(stripe);
      read(range.first, [](const BatchPtr&) {});
    }
    read(range.rows,
         [&](const BatchPtr& batch) { sink(recast(*batch, batch_schema_, Codes::kAll)); });
    if (range.first + range.rows == range.stripe->rows) reader->require_end();
  }

  File file_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::vector<size_t> wanted_;
  double row_bytes_ = 1;

  int64_t part_rows_ = 0;
  size_t next_stripe_ = 0;
  int64_t next_row_ = 0;
  int64_t rows_planned_ = 0;
  std::shared_ptr<Dictionaries> dictionaries_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const ReadRequest& request) {
  return std::make_unique<OrcReader>(request);
}

}  // namespace decant::orc
