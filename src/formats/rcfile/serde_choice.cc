#include "formats/rcfile/serde_choice.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type.h>

#include <algorithm>
#include <vector>

#include "core/check.h"
#include "formats/allowance.h"

namespace decant::rcfile {
namespace {

constexpr const char* kSerdeHint =
    "say which with --serde text (ColumnarSerDe) or --serde binary (LazyBinaryColumnarSerDe); "
    "Hive's SHOW CREATE TABLE names it";

bool are_printable(const ColumnCells& cells) {
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!std::ranges::all_of(cells[i], is_printable)) return false;
  }
  return true;
}

/// What one column's cells have shown so far. One that neither SerDe reads shows nothing.
struct Witness {
  void hear(const ColumnCells& cells) {
    fits_text = fits_text && decoder.attempt(HiveSerde::kText, cells);
    fits_binary = fits_binary && decoder.attempt(HiveSerde::kBinary, cells);
    is_printable = is_printable && (fits_text || are_printable(cells));
  }
  [[nodiscard]] bool says_text() const { return fits_text && !fits_binary; }
  [[nodiscard]] bool says_binary() const { return fits_binary && !fits_text; }
  /// "Y" and "N" under a wrong type are not text of that type either, and yet are binary numbers.
  [[nodiscard]] bool swears_binary() const { return says_binary() && !is_printable; }

  const Column* column;
  CellDecoder decoder;
  bool fits_text = true;
  bool fits_binary = true;
  bool is_printable = true;
};

bool is_decided(std::span<const Witness> witnesses) {
  return std::ranges::any_of(witnesses, &Witness::says_text) ||
         std::ranges::any_of(witnesses, &Witness::swears_binary);
}

void hear(RowGroup& group, std::span<Witness> witnesses) {
  constexpr int64_t kRowsAtOnce = 1024;
  Allowance allowance(group.stored_size(), "the cells of a column");
  std::vector<CellReader> readers;
  for (const Witness& witness : witnesses) readers.push_back(group.cells_of(witness.column->place));
  while (!readers.empty() && readers[0].rows_left() > 0 && !is_decided(witnesses)) {
    const int64_t count = std::min(readers[0].rows_left(), kRowsAtOnce);
    int64_t repeats = INT64_MAX;
    for (size_t i = 0; i < witnesses.size(); ++i) {
      const Column& column = *witnesses[i].column;
      allowance.begin_batch(1);  // These rows are not tried again in fewer.
      in_column(column.field->name(), [&] {
        witnesses[i].hear({.bytes = group.bytes_of(column.place), .cells = readers[i].take(count)});
      });
      repeats = std::min(repeats, readers[i].empty_repeats());
    }
    for (CellReader& reader : readers) reader.skip(repeats);
  }
}

/// Columns that are not wanted are read only if the others leave it open.
std::optional<HiveSerde> search(const File& file, const Columns& columns) {
  std::vector<Witness> witnesses;
  for (const Column& column : columns.typed)
    witnesses.push_back({.column = &column, .decoder = CellDecoder(column, columns.dialect)});
  const std::span<Witness> others = std::ranges::stable_partition(
      witnesses, [](const Witness& witness) { return witness.column->is_wanted; });

  RowGroup group(file);
  for (GroupWalk walk(file); !is_decided(witnesses);) {
    const std::optional<GroupPlace> place = walk.next();
    if (!place) break;
    group.open(*place);
    at_byte(place->offset, [&] {
      hear(group, std::span(witnesses).first(witnesses.size() - others.size()));
      if (!is_decided(witnesses)) hear(group, others);
    });
  }
  if (std::ranges::any_of(witnesses, &Witness::says_text)) {
    if (std::ranges::none_of(witnesses, &Witness::swears_binary)) return HiveSerde::kText;
  } else if (std::ranges::any_of(witnesses, &Witness::says_binary)) {
    return HiveSerde::kBinary;
  }
  return std::nullopt;
}

}  // namespace

std::optional<HiveSerde> SerdeChoice::known() {
  const std::scoped_lock lock(mutex_);
  return serde_;
}

std::optional<HiveSerde> SerdeChoice::settle() {
  const std::scoped_lock lock(mutex_);
  if (!has_searched_) serde_ = search(file_, columns_);
  has_searched_ = true;
  return serde_;
}

SerdeChoice::Reading SerdeChoice::read(CellDecoder& decoder, const ColumnCells& cells) {
  std::optional<HiveSerde> serde = known();
  if (!serde) {
    DataPtr text = decoder.attempt(HiveSerde::kText, cells);
    const DataPtr binary = decoder.attempt(HiveSerde::kBinary, cells);
    if (text && binary && arrow::MakeArray(text)->Equals(*arrow::MakeArray(binary)))
      return {.serde = HiveSerde::kText, .values = std::move(text)};
    serde = settle();
    // Both refuse these cells, and the likelier one says why.
    if (!serde && !text && !binary && are_printable(cells)) serde = HiveSerde::kText;
    if (!serde) {
      throw Error(text && binary
                      ? "the values differ between Hive's two SerDes, and nothing in the "
                        "file shows which it has"
                      : "neither of Hive's two SerDes reads all of the file's values as "
                        "the schema's types",
                  kSerdeHint);
    }
  }
  return {.serde = *serde, .values = decoder.decode(*serde, cells)};
}

}  // namespace decant::rcfile
