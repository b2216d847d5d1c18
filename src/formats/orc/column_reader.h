#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "formats/orc/metadata.h"
#include "formats/orc/run_decoder.h"

namespace decant::orc {

/// Where a column's streams are at the start of each row group.
struct RowIndex {
  /// Empty for a group that it lacks.
  [[nodiscard]] std::span<const uint64_t> positions_of(size_t group) const;

  std::vector<uint64_t> positions;
  std::vector<size_t> starts{0};
};

/// What the parts of a stripe load once and share, by column.
struct StripeCache {
  std::mutex dictionary_mutex;
  std::map<size_t, DataPtr> dictionaries;
  std::mutex index_mutex;
  std::map<size_t, RowIndex> indexes;
};

/// The references outlive the readers.
struct StripeContext {
  const File& file;
  const Storage& storage;  ///< The file's, perhaps with some of the stripe at hand.
  const StripeFooter& footer;
  StripeCache& cache;
};

/// Which of an Arrow array's slots have something in the file. ORC stores nothing for a null, nor
/// for the fields of one.
struct Presence {
  /// A slot for each pick.
  static Presence all(const Picks& picks) {
    const auto length = static_cast<int32_t>(picks.count());
    return {.length = length, .count = length, .picks = picks};
  }
  [[nodiscard]] bool is_all() const { return count == length; }

  int32_t length;
  int32_t count;
  Picks picks;  ///< Which of the file's next values those are.
  // Unless it is all of them:
  std::span<const int32_t> slots;
  std::shared_ptr<arrow::Buffer> bitmap;
};

/// Decodes one column of one stripe, and the columns inside it.
class ColumnReader {
 public:
  ColumnReader(const StripeContext& stripe, const Column& column);
  virtual ~ColumnReader() = default;

  /// An array of `rows.length` slots.
  DataPtr read(const Presence& rows);
  /// For a top-level column: see values/coded.h.
  void allow_codes() { may_be_coded = true; }

  /// Whether the row index says where a row group starts.
  bool can_seek(size_t group);
  void seek(size_t group);
  /// After the stripe's last row: values that are left over mean a false count or length.
  void require_end();

  /// For a nested column without some of its fields.
  void set_type(TypePtr part) { type = std::move(part); }
  void add_child(std::unique_ptr<ColumnReader> child) { children.push_back(std::move(child)); }

 protected:
  /// Streams are opened in the order of their positions in the row index.
  template <class Stream, class... Arguments>
  Stream& open(StreamKind kind, Arguments... arguments) {
    streams_.push_back(
        std::make_unique<Stream>(stripe.storage, stripe.footer.extent(column, kind), arguments...));
    return static_cast<Stream&>(*streams_.back());
  }
  IntegerDecoder& open_integers(StreamKind kind, bool is_signed) {
    return open<IntegerDecoder>(kind, encoding(), is_signed);
  }
  [[nodiscard]] Encoding encoding() const { return stripe.footer.columns[column.id].encoding; }

  virtual DataPtr read_values(const Presence& values) = 0;

  /// Without its children, if it has any. The first buffer is left null for the validity.
  [[nodiscard]] DataPtr make_array(const Presence& values, arrow::BufferVector buffers) const;

  const StripeContext& stripe;
  const Column& column;
  TypePtr type;
  std::vector<std::unique_ptr<ColumnReader>> children;
  bool may_be_coded = false;

 private:
  [[nodiscard]] const RowIndex& shared_index() const;

  std::vector<std::unique_ptr<InputStream>> streams_;
  BitDecoder* present_ = nullptr;
  bool is_required_;
  const RowIndex* index_ = nullptr;
};

/// From offsets for the values alone, to offsets for every slot. It may empty them.
std::shared_ptr<arrow::Buffer> offsets_of_slots(Buffer<int32_t>& offsets, const Presence& values);

/// Of the bytes or items that lengths count: some to pass over, and then some to read.
struct Stretch {
  size_t passed;
  size_t picked;
};

/// Reads the lengths of the values, and returns Arrow's offsets and the last of them. Each byte or
/// item that is picked spends `weight`.
std::pair<std::shared_ptr<arrow::Buffer>, int32_t> read_offsets(IntegerDecoder& lengths,
                                                                const Presence& values,
                                                                uint64_t weight,
                                                                Buffer<Stretch>& stretches);

/// Puts each number in its slot as a `T`, with zeros in the other slots.
template <class T, class Number>
std::shared_ptr<arrow::Buffer> spread_as(const Number* numbers, const Presence& values) {
  Buffer<T> spread;
  T* const out = spread.extend(values.length);
  if (values.is_all()) {
    std::copy_n(numbers, values.count, out);
  } else {
    std::memset(out, 0, values.length * sizeof(T));
    for (const int32_t slot : values.slots) out[slot] = static_cast<T>(*numbers++);
  }
  return spread.finish();
}

/// `type` is the column's, or a part of it (see formats/narrowing.h).
std::unique_ptr<ColumnReader> make_reader(const StripeContext& stripe, const Column& column,
                                          const TypePtr& type);
std::unique_ptr<ColumnReader> make_number_reader(const StripeContext& stripe, const Column& column);
std::unique_ptr<ColumnReader> make_string_reader(const StripeContext& stripe, const Column& column);
/// For a top-level column, which is null wherever a row is.
std::unique_ptr<ColumnReader> make_top_reader(const StripeContext& stripe, const Column& column,
                                              const TypePtr& type);

}  // namespace decant::orc
