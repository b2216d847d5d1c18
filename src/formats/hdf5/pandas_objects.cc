#include "formats/hdf5/pandas_objects.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <exception>
#include <mutex>

#include "formats/allowance.h"
#include "formats/hdf5/pandas_parts.h"
#include "formats/pickle/ndarray.h"
#include "formats/pickle/values.h"
#include "formats/validate.h"

namespace decant::hdf5 {
namespace {

using GraphPtr = std::shared_ptr<const pickle::Graph>;

GraphPtr load_pickle(const DatasetPtr& dataset) {
  Form form = dataset->row();
  if (dataset->rows() != 1 || !form.has_bytes()) refuse_store("its objects are not one pickle");
  form.type = arrow::binary();
  const ArrayPtr bytes = Column::stored("", dataset, form, ColumnChoice({})).read_now(0, 1);
  return std::make_shared<pickle::Graph>(static_cast<const arrow::BinaryArray&>(*bytes).GetView(0));
}

Column object_column(const std::string& name, const GraphPtr& graph,
                     const pickle::Objects& objects) {
  pickle::Column values;
  try {
    values = pickle::Values(objects, {.nan = pickle::Nan::kMissing}).column();
  } catch (const Error& error) {
    return Column::refused(name, error);
  }
  return {.field = arrow::field(name, values.type), .read = [graph, values](Rows& rows) {
            pickle::Range range(rows.first, rows.count);
            return values.read(range);
          }};
}

/// The only float among strings is the NaN that stands for a missing one.
DataPtr strings_of(std::span<const pickle::Object> objects) {
  const auto is_missing = [&](int64_t i) {
    return objects[i].is_none() || objects[i].is(pickle::Kind::kFloat);
  };
  size_t bytes = 0;  // One string may stand in every row.
  for (int64_t i = 0; i < std::ssize(objects); ++i)
    bytes += is_missing(i) ? 0 : objects[i].text().size();
  Allowance::spend(bytes);
  Gathered all(std::ssize(objects), 1,
               [&](int64_t i) { return is_missing(i) ? std::string_view() : objects[i].text(); });
  DataPtr strings = with_nulls(all.as_strings(arrow::utf8()), is_missing);
  require_utf8(*strings);
  return strings;
}

}  // namespace

Block object_block(const DatasetPtr& dataset, const std::vector<std::string>& names) {
  Block block;
  GraphPtr graph;
  try {
    graph = load_pickle(dataset);
  } catch (const Error& error) {
    for (const std::string& name : names) block.columns.push_back(Column::refused(name, error));
    return block;
  }
  const std::span items = pickle::Ndarray(graph->root()).data.items();
  if (items.size() % names.size() != 0) refuse_store("a block's objects do not fill its rows");
  const auto rows = static_cast<int64_t>(items.size() / names.size());
  block.rows = rows;
  for (const std::string& name : names) {
    const pickle::Objects objects{items.data() + block.columns.size(), rows, std::ssize(names)};
    block.columns.push_back(object_column(name, graph, objects));
  }
  return block;
}

struct StringBlocks::Pickle {
  /// With the mutex held. A failure is kept for whoever reads this column.
  void load() {
    if (graph || failure) return;
    try {
      graph = load_pickle(dataset);
      items = pickle::Ndarray(graph->root()).data.items();
      if (std::ssize(items) != rows) refuse_store("its blocks differ in length");
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }

  DatasetPtr dataset;
  int64_t rows;
  std::mutex mutex;
  GraphPtr graph;
  std::span<const pickle::Object> items;
  std::exception_ptr failure;
};

Column StringBlocks::add(const DatasetPtr& dataset, const std::string& name, int64_t rows) {
  const auto own = pickles_->emplace_back(std::make_shared<Pickle>(dataset, rows));
  return {.field = arrow::field(name, arrow::utf8()), .read = [own, all = pickles_](Rows& batch) {
            std::unique_lock lock(own->mutex, std::try_to_lock);
            if (!lock) {  // Rather than wait for it, load the others.
              for (const auto& other : *all) {
                if (const std::unique_lock free(other->mutex, std::try_to_lock); free)
                  other->load();
              }
              lock.lock();
            }
            own->load();
            lock.unlock();
            if (own->failure) std::rethrow_exception(own->failure);
            return strings_of(own->items.subspan(batch.first, batch.count));
          }};
}

}  // namespace decant::hdf5
