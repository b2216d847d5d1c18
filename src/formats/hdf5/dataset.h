#pragma once

// A data set as rows along its first dimension. The library finds where they lie, and the workers
// read them from there. It reads only what it alone understands.

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "decant/error.h"
#include "formats/hdf5/chunks.h"
#include "formats/hdf5/unpack.h"

namespace decant::hdf5 {

/// A scalar has one row, and a data set without a space has none.
struct Extent {
  explicit Extent(hid_t dataset);

  std::vector<hsize_t> shape;
  int64_t rows = 0;
  /// Whether it can grow along one dimension only, and that is not the first.
  bool grows_sideways = false;
};

bool has_link(hid_t group, const std::string& name);
/// The group or data set at `path`.
Id open_node(hid_t from, const std::string& path);

class Dataset {
 public:
  /// Rows that are read at once. Parts that meet inside one share it.
  struct Band;

  /// Walks some of the rows, on any thread.
  class Cursor {
   public:
    /// For a part that has these rows. `last` is where the part before it ended, and becomes where
    /// this one does. Cursors are made one at a time.
    Cursor(Dataset& dataset, int64_t first, int64_t count, std::shared_ptr<Band>& last);

    /// Reads some rows, which begin no earlier than the last call's.
    void move_to(int64_t first, int64_t count);
    /// The values of those rows that lie at the form's offset in each.
    DataPtr values(const Form& form);

   private:
    const char* band_bytes(int64_t index);

    const Dataset* dataset_;

    std::vector<std::shared_ptr<Band>> bands_;  // Those at hand, in order.
    std::shared_ptr<Band> last_;
    Bytes joined_;
    const char* rows_ = nullptr;
    int64_t count_ = 0;
    Heap heap_;
  };

  explicit Dataset(Id id);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] int64_t rows() const { return extent_.rows; }
  [[nodiscard]] int64_t file_size() const { return file_.source->size().value_or(0); }
  [[nodiscard]] size_t rank() const { return extent_.shape.size(); }
  [[nodiscard]] const Form& row() const { return row_; }
  [[nodiscard]] const std::vector<ChunkFilter>& filters() const { return filters_; }
  /// Why its values cannot be read, if so.
  [[nodiscard]] const std::optional<Error>& refusal() const { return refusal_; }

 private:
  enum class Route : uint8_t { kContiguous, kChunks, kLibrary };

  void find_values();
  [[nodiscard]] Route choose_route(const Form& element) const;
  void require_mostly_written() const;
  void require_bounded_band(int64_t chunk_rows) const;
  void prepare();
  void read_band(int64_t index, Loaded& out) const;

  Id id_;
  Id creation_;
  Id type_;
  Extent extent_;
  Addresses file_;
  std::shared_ptr<Source> external_;
  std::vector<hsize_t> chunk_shape_;
  std::vector<ChunkFilter> filters_;
  std::optional<Error> refusal_;
  Route route_ = Route::kLibrary;
  int64_t element_size_ = 0;
  Form row_;

  int64_t band_rows_ = 0;  // Zero until it is prepared.
  uint64_t address_ = 0;
  std::optional<ChunkGrid> grid_;
};

using DatasetPtr = std::shared_ptr<Dataset>;

}  // namespace decant::hdf5
