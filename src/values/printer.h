#pragma once

// Columns into rows, for CSV, JSON and Avro alike. A Printer turns each value of one column into a
// *piece*: its bytes, after those that come before it in a row, such as a comma or a key. Rows are
// then only copied together. All nulls share one piece, as do all uses of a dictionary's entry.

#include <arrow/record_batch.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "values/selection.h"
#include "values/types.h"

namespace decant {

struct Span {
  uint32_t at;
  uint32_t size;
};

/// A view of pieces. Their text has a Buffer's slack.
struct Pieces {
  std::string_view text;
  std::span<const Span> spans;
  size_t bytes = 0;  ///< Their sizes together.

  std::string_view operator[](size_t i) const { return {text.data() + spans[i].at, spans[i].size}; }
};

inline char* put_piece(char* out, std::string_view piece) {
  copy_with_slack(out, piece.data(), piece.size());
  return out + piece.size();
}

/// The values of a string or binary array as pieces, mostly without a copy.
class StringPieces {
 public:
  Pieces of(const Selection& strings);

 private:
  Buffer<Span> spans_;
  Bytes copy_;
};

/// What surrounds a column's values.
struct Setting {
  std::string prefix;
  std::optional<std::string> null;  ///< The whole piece, where there is one for null.
};

/// Serves one thread.
class Printer {
 public:
  explicit Printer(const Setting& setting);
  virtual ~Printer() = default;

  /// The pieces last until the next call. The array may be coded.
  Pieces print(const Selection& values);

 protected:
  /// Calls `each` once. The values are not null, and there is at least one.
  virtual void print_values(const Selection& values) = 0;

  /// Makes a piece of each value by `write(out, i, position)`, which returns the end of what it
  /// wrote. All of them together write at most `bytes`, and may scribble on a Buffer's slack more.
  template <class Write>
  void each(const Selection& values, size_t bytes, Write write) {
    const std::string_view prefix = prefix_.bytes();
    char* out = room(values.count * prefix.size() + bytes);
    const char* const start = text_.data();
    Span* const spans = spans_.reset(values.count);
    values.for_each([&](size_t i, int64_t position) {
      char* const end = write(put_piece(out, prefix), i, position);
      spans[i] = {static_cast<uint32_t>(out - start), static_cast<uint32_t>(end - out)};
      out = end;
    });
    end_text(out);
  }

  /// For an array of `T`: `write(out, value)` writes at most `longest` bytes.
  template <class T, class Write>
  void each_value(const Selection& values, size_t longest, Write write) {
    const char* const all = values.array->GetValues<char>(1, 0);
    each(values, values.count * longest, [=](char* out, size_t /*i*/, int64_t position) {
      return write(out, load<T>(all + position * sizeof(T)));
    });
  }

 private:
  char* room(size_t bytes) { return text_.room(bytes + kSlack); }
  void end_text(char* end);
  Pieces print_dense(const Selection& values);
  Pieces print_coded(const Selection& codes);
  void require_null() const;

  Bytes prefix_;
  bool takes_nulls_;
  Span null_;
  Bytes text_;  // Starts with the piece for null.
  Buffer<Span> spans_;
  Buffer<Span> all_spans_;
  Buffer<int32_t> places_;
  Buffer<int32_t> positions_;
  DataPtr dictionary_;  // What `text_` and `spans_` hold, if anything lasting.
};

using PrinterPtr = std::unique_ptr<Printer>;

/// The pieces of several columns side by side, and `suffix` after them.
class Joiner {
 public:
  Joiner(std::vector<PrinterPtr> columns, std::string_view suffix);

  /// Prints column `i` of the next rows. Once all are printed, `put_row` can join them.
  void print(size_t i, const Selection& values);
  [[nodiscard]] size_t size() const { return printers_.size(); }
  [[nodiscard]] size_t bytes(size_t rows) const;

  char* put_row(char* out, size_t row) const {
    for (const Column& column : columns_) {
      const Span span = column.spans[row];
      out = put_piece(out, {column.text + span.at, span.size});
    }
    return put_piece(out, suffix_.bytes());
  }

  /// Appends a batch's rows, and calls `after_row()` with `out` up to date after each.
  template <class AfterRow>
  void append_rows(const arrow::RecordBatch& batch, Bytes& out, AfterRow after_row) {
    for (int64_t first = 0; first < batch.num_rows();) {
      const size_t rows = print_rows(batch, first);
      first += static_cast<int64_t>(rows);
      char* at = out.room(bytes(rows));
      for (size_t row = 0; row < rows; ++row) {
        out.end_at(at = put_row(at, row));
        after_row();
      }
    }
  }

 private:
  struct Column {
    const char* text;
    const Span* spans;
    size_t bytes;
  };

  /// Prints some rows from `first` on, and returns how many.
  size_t print_rows(const arrow::RecordBatch& batch, int64_t first);

  std::vector<PrinterPtr> printers_;
  std::vector<Column> columns_;
  Bytes suffix_;
  int64_t fitting_rows_ = INT64_MAX;
};

/// A struct's fields, one after the other.
PrinterPtr make_struct_printer(const Setting& setting, std::vector<PrinterPtr> fields,
                               std::string_view suffix);

/// For lists and maps.
class ListPrinter : public Printer {
 public:
  ListPrinter(const Setting& setting, PrinterPtr items)
      : Printer(setting), items_(std::move(items)) {}

 protected:
  /// `write(out, count, put_items)` writes one list, and at most `extra` bytes besides its items.
  template <class Write>
  void each_list(const Selection& lists, size_t extra, Write write) {
    const Pieces items = items_->print(lists.items(item_positions_));
    const auto* const offsets = lists.array->GetValues<int32_t>(1, 0);
    size_t next = 0;
    each(lists, items.bytes + lists.count * extra, [&](char* out, size_t /*i*/, int64_t position) {
      const int32_t count = offsets[position + 1] - offsets[position];
      return write(out, count, [&](char* at) {
        for (int32_t j = 0; j < count; ++j) at = put_piece(at, items[next++]);
        return at;
      });
    });
  }

 private:
  PrinterPtr items_;
  Buffer<int32_t> item_positions_;
};

}  // namespace decant
