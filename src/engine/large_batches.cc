#include "engine/large_batches.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "engine/query/query.h"
#include "engine/small_job.h"
#include "formats/long_batches.h"
#include "schema/carry.h"
#include "values/coded.h"
#include "values/concatenate.h"

namespace decant {
namespace {

constexpr int64_t kRows = int64_t{128} << 10;
constexpr int64_t kMostBytes = int64_t{32} << 20;

struct Amount {
  [[nodiscard]] bool reaches(const Amount& other) const {
    return rows >= other.rows || bytes >= other.bytes;
  }

  int64_t rows = 0;
  int64_t bytes = 0;
};

/// Holds batches, which may have coded columns and plain forms, until they are `enough` for one.
/// One that is `large` by itself is not worth copying.
class Gatherer {
 public:
  Gatherer(SchemaPtr schema, Amount enough, Amount large, Arena& arena, OrderedWork::Emit emit)
      : schema_(std::move(schema)),
        enough_(enough),
        large_(large),
        arena_(arena),
        emit_(std::move(emit)) {}

  void add(const BatchPtr& batch) {
    Amount own{.rows = batch->num_rows()};
    if (own.rows == 0) return;
    for (const DataPtr& column : batch->column_data()) own.bytes += buffer_bytes(*column);
    if (own.reaches(large_)) flush();
    held_.push_back(joinable(batch));
    amount_ = {.rows = amount_.rows + own.rows, .bytes = amount_.bytes + own.bytes};
    if (own.reaches(large_) || amount_.reaches(enough_)) flush();
  }

  void flush() {
    arrow::RecordBatchVector held = std::exchange(held_, {});
    if (held.empty()) return;
    const auto [rows, bytes] = std::exchange(amount_, {});
    if (BatchPtr whole = join(held, rows)) {
      held.clear();
      return emit_({.batch = std::move(whole), .rows = rows, .bytes = bytes});
    }
    for (const BatchPtr& batch : held) {
      for_each_slice(batch, [&](Product slice) {
        slice.batch = recast(*slice.batch, schema_);
        emit_(std::move(slice));
      });
    }
  }

 private:
  /// Plain strings become large ones as they are joined. Other plain forms are restored here.
  [[nodiscard]] BatchPtr joinable(const BatchPtr& batch) const {
    arrow::FieldVector fields = schema_->fields();
    for (size_t i = 0; const DataPtr& column : batch->column_data()) {
      const TypePtr& own = (is_coded(*column) ? column->dictionary : column)->type;
      auto& field = fields[i++];
      if (arrow::is_large_binary_like(field->type()->id()) && arrow::is_binary_like(own->id()))
        field = field->WithType(own);
    }
    return recast(*batch, fields == schema_->fields() ? schema_ : arrow::schema(fields),
                  Codes::kAll);
  }

  BatchPtr join(std::span<const BatchPtr> batches, int64_t rows) {
    arrow::ArrayDataVector columns;
    arrow::ArrayDataVector pieces(batches.size());
    for (int i = 0; i < schema_->num_fields(); ++i) {
      const TypePtr& type = schema_->field(i)->type();
      std::ranges::transform(batches, pieces.begin(),
                             [i](const BatchPtr& batch) { return batch->column_data()[i]; });
      const bool is_ready =
          pieces.size() == 1 && !is_coded(*pieces[0]) && pieces[0]->type->Equals(type);
      columns.push_back(is_ready ? pieces[0] : concatenate(pieces, type, arena_));
      if (!columns.back()) return nullptr;
    }
    return arrow::RecordBatch::Make(schema_, rows, std::move(columns));
  }

  SchemaPtr schema_;
  Amount enough_;
  Amount large_;
  Arena& arena_;
  OrderedWork::Emit emit_;
  arrow::RecordBatchVector held_;
  Amount amount_;
};

/// An arena for each part that is being decoded. The next part goes on where the last one ended.
class Arenas {
 public:
  std::shared_ptr<Arena> lend() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(&all_.emplace_back());
    Arena* const arena = idle_.back();
    idle_.pop_back();
    return {arena, [this](Arena* own) {
              const std::scoped_lock own_lock(mutex_);
              idle_.push_back(own);
            }};
  }

 private:
  std::mutex mutex_;
  std::deque<Arena> all_;
  std::vector<Arena*> idle_;
};

struct Sizes {
  Sizes(const arrow::Schema& schema, const ReadOptions& read, const Budget& budget, Taking taking) {
    // What a worker may hold. Rows that are all kept take far more than their making does.
    const int64_t room =
        taking == Taking::kAll ? int64_t{256} << 20 : budget.memory() / budget.threads / 4;
    const int64_t arrays = count_arrays(schema.fields()) + 1;
    // A batch's pieces should still be in the last cache when they are joined, but each of very
    // many columns needs some rows too.
    batch_bytes = std::min(std::clamp(arrays << 18, int64_t{8} << 20, kMostBytes), room);
    if (!read.limit && taking != Taking::kAllWarily) {
      is_placed = taking == Taking::kAll && read.where.empty();
      wish = {.rows = is_placed ? 2 * kRows : kRows / 4, .bytes = room};
    }
    part = {.rows = std::clamp(batch_bytes / 8 / arrays, kRows / 2, kRows),
            .bytes = std::min(kMostBytes, room / 2),
            .slots = room / 8,
            .threads = budget.threads};
  }

  int64_t batch_bytes;
  LongBatches::Wish wish;
  bool is_placed = false;  ///< Whether readers may put columns into the arena themselves.
  PartSize part{};
};

Budget budget_for(const RunOptions& run, Taking taking) {
  Budget budget(run);
  budget.waiting_bytes = taking == Taking::kOneByOne ? 2 * budget.waiting_bytes
                                                     : kBoundlessMemory / Budget::kWaitingShare;
  return budget;
}

class LargeBatches {
 public:
  LargeBatches(Query& query, const ReadOptions& read, const RunOptions& run, Taking taking)
      : schema_(query.schema()),
        limit_(read.limit.value_or(INT64_MAX)),
        sizes_(*schema_, read, Budget(run), taking),
        work_(query.parts(sizes_.part), std::bind_front(&LargeBatches::process, this),
              budget_for(run, taking)) {
    if (taking == Taking::kOneByOne) return;
    small_parts_ = std::make_unique<Gatherer>(
        schema_, Amount{kRows, sizes_.batch_bytes}, Amount{kRows / 8, sizes_.batch_bytes / 8},
        arena_, [this](Product product) { ready_.push_back(std::move(product)); });
  }

  std::optional<Product> next() {
    if (!small_parts_) return next_of_a_part();
    while (ready_.empty()) {
      std::optional<Product> product = next_of_a_part();
      if (!product) {
        small_parts_->flush();
        break;
      }
      small_parts_->add(product->batch);
    }
    if (ready_.empty()) return std::nullopt;
    Product product = std::move(ready_.front());
    ready_.pop_front();
    return product;
  }

 private:
  void process(Part& part, const OrderedWork::Emit& emit) {
    const std::shared_ptr<Arena> arena = arenas_.lend();
    LongBatches::Wish wish = sizes_.wish;
    if (sizes_.is_placed) wish.arena = arena.get();
    const LongBatches long_batches(wish);
    // A part that is only somewhat too long stays whole.
    const int64_t most_bytes = std::min(2 * sizes_.batch_bytes, kMostBytes);
    Gatherer gatherer(
        schema_, {std::min(2 * kRows, limit_), most_bytes},
        {sizes_.is_placed ? LongBatches::kFewestPlaced : kRows / 2, most_bytes * 3 / 4}, *arena,
        emit);
    try {
      part.decode([&](const BatchPtr& batch) { gatherer.add(batch); });
    } catch (const Error&) {
      // The rows before the damage come first: they may be all that is asked for.
      gatherer.flush();
      throw;
    }
    gatherer.flush();
  }

  std::optional<Product> next_of_a_part() {
    std::optional<Product> product = rows_ < limit_ ? work_.next() : std::nullopt;
    if (!product) return product;
    if (product->rows > limit_ - rows_) {
      product->rows = limit_ - rows_;
      product->batch = product->batch->Slice(0, product->rows);
    }
    rows_ += product->rows;
    return product;
  }

  SchemaPtr schema_;
  int64_t limit_;
  Sizes sizes_;
  Arenas arenas_;
  int64_t rows_ = 0;
  Arena arena_;
  std::unique_ptr<Gatherer> small_parts_;
  std::deque<Product> ready_;
  OrderedWork work_;
};

}  // namespace

NextBatch large_batches(Query& query, const ReadOptions& read, const RunOptions& run,
                        Taking taking) {
  return std::bind_front(&LargeBatches::next,
                         std::make_shared<LargeBatches>(query, read, run, taking));
}

}  // namespace decant
