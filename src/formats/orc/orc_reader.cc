#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <cmath>

#include "core/check.h"
#include "formats/narrowing.h"
#include "formats/orc/arrow_types.h"
#include "formats/orc/orc.h"
#include "formats/orc/pruning.h"
#include "formats/orc/stripe_reader.h"
#include "formats/portion.h"
#include "schema/stored_types.h"
#include "values/julian.h"

namespace decant::orc {
namespace {

constexpr Sieve::BatchSize kBatchSize{.rows = 8192, .bytes = int64_t{4} << 20};
/// A smaller part is not worth a thread.
constexpr double kLeastPartBytes = 4 << 20;

class OrcReader final : public Reader, public Divisible {
 public:
  explicit OrcReader(const ReadRequest& request) : file_(request.source), tally_(request.tally) {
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

  void skip_by(const std::shared_ptr<const Filter>& filter) override {
    sieve_->set_filter(filter);
    pruner_ = filter ? std::make_unique<Pruner>(file_, *schema_, *batch_schema_, wanted_, *filter)
                     : nullptr;
    plan_sources();
  }

  bool divide(Portion& portion) override {
    stripes_ = portion.among(std::ssize(file_.stripes));
    int64_t& rows = portion.rows_before.emplace(0);
    for (size_t i = 0; i < stripes_.first; ++i) rows += file_.stripes[i].rows;
    return true;
  }

  /// Parts are of one size, and as many as keep every thread busy to the end.
  void start(const PartSize& size) override {
    const auto rows = static_cast<double>(file_.rows);
    const double most_rows =
        std::min(static_cast<double>(size.rows), static_cast<double>(size.bytes) / row_bytes_);
    double parts = std::ceil(rows / std::max(most_rows, 1.0));
    const double shared = std::ceil(parts / size.threads) * size.threads;
    if (rows * row_bytes_ >= shared * kLeastPartBytes) parts = shared;
    part_rows_ = static_cast<int64_t>(std::ceil(rows / std::max(parts, 1.0)));
    next_stripe_ = stripes_.first;
    next_row_ = rows_planned_ = 0;
    cache_ = nullptr;
  }

  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<Ranges>(*this);
    while (next_stripe_ < stripes_.second) {
      const StripeInformation& stripe = file_.stripes[next_stripe_];
      if (!cache_) begin_stripe(stripe);
      const int64_t end = next_row_ + next_range_rows(stripe);
      std::vector<RowRun> runs = runs_within(runs_, {next_row_, end});
      const int64_t rows = rows_in(runs);
      // Small stripes are read together, so that they are written as one.
      if (part->rows > 0 && part->rows + rows > part_rows_ + part_rows_ / 4) break;
      if (rows > 0) part->ranges.emplace_back(&stripe, std::move(runs), cache_);
      part->rows += rows;
      rows_planned_ += end - next_row_;
      next_row_ = end;
      if (next_row_ < stripe.rows) {
        if (part->rows > 0) break;
        continue;
      }
      next_row_ = 0;
      ++next_stripe_;
      cache_ = nullptr;
    }
    part->rows_through = rows_planned_;
    return part->rows == 0 ? nullptr : std::move(part);
  }

 private:
  struct Ranges final : Part {
    explicit Ranges(const OrcReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override {
      for (StripeRange& range : ranges) {
        rows_read += read_range(reader.file_, range, reader.sources_, *reader.sieve_,
                                static_cast<int64_t>(reader.row_bytes_), sink);
        range.cache = nullptr;
      }
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override {
      if (reader.pruner_) reader.tally_.add("row", rows_read, rows - rows_read);
      return reach();
    }
    [[nodiscard]] std::optional<double> reach() const override {
      return static_cast<double>(rows_through) / static_cast<double>(reader.file_.rows);
    }

    const OrcReader& reader;
    std::vector<StripeRange> ranges;
    int64_t rows = 0;
    int64_t rows_read = 0;
    int64_t rows_through = 0;
  };

  void begin_stripe(const StripeInformation& stripe) {
    cache_ = std::make_shared<StripeCache>();
    runs_ = pruner_ ? pruner_->runs_to_read(next_stripe_) : std::vector<RowRun>{{0, stripe.rows}};
    tally_.add("stripe", runs_.empty() ? 0 : 1, runs_.empty() ? 1 : 0);
    if (!pruner_) return;
    const int64_t rows = rows_in(runs_);
    if (stripe.has_index() && file_.group_rows > 0) {
      const auto groups = [&](int64_t of) {
        return (of + file_.group_rows - 1) / file_.group_rows;
      };
      tally_.add("row group", groups(rows), groups(stripe.rows) - groups(rows));
    }
    tally_.add("row", 0, stripe.rows - rows);
  }

  [[nodiscard]] bool has_struct_root() const { return file_.columns[0].kind == Kind::kStruct; }

  [[nodiscard]] double bytes_of(const Column& column, const arrow::DataType& part) const {
    double bytes = column.bytes;
    const bool is_struct = column.kind == Kind::kStruct;
    const std::vector<int> kept =
        is_struct ? kept_children(*column.type, part) : std::vector<int>();
    for (size_t i = 0; i < (is_struct ? kept.size() : column.subtypes.size()); ++i) {
      const Column& child = file_.columns[column.subtypes[is_struct ? kept[i] : i]];
      bytes += bytes_of(child, column.kind == Kind::kMap ? *child.type : *part.fields()[i]->type());
    }
    return bytes;
  }

  void plan_sources() {
    sources_.clear();
    for (const auto& [index, type] : sieve_->sources()) {
      const Column& column = file_.columns[wanted_[index]];
      const TypePtr part = narrowed(column.type, *type);
      sources_.emplace_back(&column, part->Equals(column.type) ? column.type : part);
    }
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
      fields[i] = pruned_field(fields[i], choice);
      if (!choice.wants_bytes(*fields[i])) continue;
      fields[i] = fields[i]->WithType(file_.columns[wanted_[i]].type = arrow::binary());
    }
    batch_schema_ = arrow::schema(std::move(fields));
    sieve_ = std::make_unique<Sieve>(batch_schema_, kBatchSize);
    plan_sources();

    // Statistics may be missing, and then the stored size is all that tells.
    double bytes = 0;
    for (const auto& [column, type] : sources_) bytes += bytes_of(*column, *type);
    if (bytes == 0 && !wanted_.empty()) bytes = static_cast<double>(file_.footer_offset);
    row_bytes_ = std::max(bytes / std::max(static_cast<double>(file_.rows), 1.0), 1.0);
  }

  /// The stripe's row groups are shared evenly among its parts.
  [[nodiscard]] int64_t next_range_rows(const StripeInformation& stripe) const {
    const int64_t left = stripe.rows - next_row_;
    if (!stripe.has_index() || file_.group_rows == 0 || left == 0) return left;
    const int64_t parts = std::max<int64_t>((left + part_rows_ / 2) / part_rows_, 1);
    const int64_t groups = (left / parts + file_.group_rows / 2) / file_.group_rows;
    return parts == 1 ? left : std::min(std::max<int64_t>(groups, 1) * file_.group_rows, left);
  }

  File file_;
  Tally& tally_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::vector<size_t> wanted_;
  double row_bytes_ = 1;
  std::unique_ptr<Sieve> sieve_;
  std::vector<ColumnPart> sources_;  // Those of the sieve, as they are stored.
  std::unique_ptr<Pruner> pruner_;

  int64_t part_rows_ = 0;
  std::pair<size_t, size_t> stripes_{0, file_.stripes.size()};
  size_t next_stripe_ = 0;
  int64_t next_row_ = 0;
  int64_t rows_planned_ = 0;
  // Of the stripe that is being cut into parts.
  std::vector<RowRun> runs_;
  std::shared_ptr<StripeCache> cache_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const ReadRequest& request) {
  return std::make_unique<OrcReader>(request);
}

}  // namespace decant::orc
