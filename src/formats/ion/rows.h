#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "formats/ion/load.h"
#include "formats/ion/notes.h"

namespace decant::ion {

/// Gives the rows of batches to a TextEmitter or a BinaryEmitter, as their notes say.
template <class Emitter>
class RowPrinter {
 public:
  /// The emitter appends to `out`, and gets to know the fields' names now.
  RowPrinter(const arrow::Schema& stored, Emitter& emitter, Bytes& out);

  /// Whether rows may have symbols that the schema does not tell.
  [[nodiscard]] bool has_own_symbols() const { return has_own_symbols_; }
  void print(const arrow::RecordBatch& batch);

 private:
  struct Column {
    [[nodiscard]] bool is_null(int64_t index) const;
    /// `at` is an index plus the offset.
    [[nodiscard]] std::string_view bytes_at(int64_t at) const;
    [[nodiscard]] const Column& member_at(int64_t at) const;
    void bind(const arrow::ArrayData& array);

    arrow::Type::type id = arrow::Type::STRUCT;
    int source = 0;  ///< Its place in the parent.
    std::string name;
    std::string emitted_name;
    bool keeps_nulls = false;
    bool is_instant = false;
    int scale = 0;  ///< Or the digits of a timestamp's unit.
    std::vector<Column> children;

    const arrow::ArrayData* data = nullptr;
    const uint8_t* validity = nullptr;
    const char* values = nullptr;
    int64_t offset = 0;
  };

  void plan(Column& column, const arrow::FieldVector& fields, int leaving = -1);
  void print_value(const Column& column, int64_t index, const Note* note);
  void print_bare(const Column& column, int64_t index, const Note* note);
  void print_fields(const Column& column, int64_t at, const Note* note);
  void print_items(const Column& column, int64_t at, const Note* note);
  void print_decimal(const Column& column, int64_t at, const Note* note);
  void print_date(int32_t days, const Note* note);
  void print_timestamp(const Column& column, int64_t ticks, const Note* note);
  void print_text(std::string_view text, const Note* note);
  void print_far_time(std::string_view kind, const Number& count, const Note* note);

  Emitter& emitter_;
  Bytes& out_;
  int notes_;
  bool has_bare_values_;
  bool has_own_symbols_;
  Column row_;
  NoteCache cache_;
  Load load_;  // Of the names, as a reader of binary counts them.
};

}  // namespace decant::ion
