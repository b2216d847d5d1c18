#pragma once

// A stream is cut between its values into pieces that can be read alone.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/buffer.h"
#include "core/check.h"
#include "formats/ion/binary_cursor.h"
#include "formats/ion/text_cursor.h"
#include "io/source.h"
#include "values/types.h"

namespace decant::ion {

/// Either encoding, and any text as UTF-8.
struct File {
  File(std::shared_ptr<Source> bytes, const std::string& encoding, const std::string& name);

  /// Throws if the file has become shorter.
  void read(int64_t begin, int64_t end, Bytes& out) const;
  /// Runs `work`. For text, an error gets its line in place of its offset.
  void with_lines(const std::function<void()>& work) const;

  std::shared_ptr<Source> source;
  int64_t size = 0;
  bool is_binary = false;
  Catalog catalog;
};

struct Piece {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t rows = 0;
  bool in_list = false;
  SymbolTable symbols;  ///< At its start.
};

/// A value at the top of a stream that is no data.
struct SystemValue {
  /// Nothing if the value is data, whose content then remains to be read.
  template <class Cursor>
  static std::optional<SystemValue> read(Cursor& cursor, const Value& value) {
    if (value.annotations.empty()) {
      return value.is(Type::kSymbol) ? of_symbol(value) : std::nullopt;
    }
    if (value.type != Type::kStruct || value.annotations[0].text != kSymbolTable)
      return std::nullopt;
    cursor.load().begin_symbol_table();
    return SystemValue{.table = read_tree(cursor, value)};
  }
  static std::optional<SystemValue> of_symbol(const Value& value);

  void apply(SymbolTable& symbols, const Catalog& catalog) const;

  std::optional<Tree> table;
  std::string marker;  ///< Empty for a symbol that only reads like the version marker.
};

/// Runs `work(cursor)`, whose errors get the cursor's place. Puts a zero after the bytes.
template <class Work>
void with_cursor(const File& file, const Piece& piece, Bytes& bytes, const SymbolTable& symbols,
                 Work work) {
  const auto run = [&](auto cursor) {
    try {
      work(cursor);
    } catch (Error& error) {
      error.problem().offset = piece.begin + cursor.offset();
      throw;
    }
  };
  *bytes.room(1) = '\0';
  if (file.is_binary) return run(BinaryCursor(bytes.bytes(), symbols, piece.in_list));
  run(TextCursor(bytes.bytes(), symbols, piece.in_list));
}

/// Calls `begin(cursor)`, and its result with each row's value.
template <class Begin>
void read_rows(const File& file, const Piece& piece, Bytes& bytes, Begin begin) {
  SymbolTable symbols = piece.symbols;
  with_cursor(file, piece, bytes, symbols, [&](auto& cursor) {
    auto take_row = begin(cursor);
    for (; cursor.has_more(); cursor.end_row()) {
      const Value& value = cursor.read();
      if (const auto system = piece.in_list ? std::nullopt : SystemValue::read(cursor, value)) {
        system->apply(symbols, file.catalog);
      } else {
        take_row(value);
      }
    }
  });
}

/// Skims the stream from its start. It follows the symbol tables, but does not check the rows.
class Splitter {
 public:
  /// With `tries_list`, a list that comes first is taken to be alone and to hold only structs.
  Splitter(const File& file, bool tries_list);

  /// The next piece and its bytes. Nothing at the end, or once it `is_misled`.
  std::optional<Piece> next(Bytes& bytes);
  /// Whether the list turned out to be no table.
  [[nodiscard]] bool is_misled() const { return is_misled_; }
  /// The memory of all the symbol tables so far, be they in force or not.
  [[nodiscard]] size_t symbol_bytes() const { return symbol_bytes_; }
  /// What decant's writer recorded, unless the stream has several that differ.
  [[nodiscard]] SchemaPtr stored_types() const { return has_other_types_ ? nullptr : types_; }

 private:
  enum class Stage : uint8_t { kFirst, kList, kAfterList, kValues };
  enum class Step : uint8_t { kTaken, kShort, kEnded };

  /// Takes one value into the piece. `is_whole`: no bytes follow the cursor's.
  template <class Cursor>
  Step step(Cursor& cursor, Piece& piece, bool is_whole);
  template <class Cursor>
  Step end_values(Cursor& cursor, Piece& piece, bool is_whole);
  /// Returns false if it took nothing, for lack of bytes.
  bool skim(Piece& piece, Bytes& bytes, bool is_whole);
  void note_types(const SystemValue& system);

  const File& file_;
  Stage stage_;
  int64_t next_ = 0;
  int64_t end_;  // Of the binary list, or else of the stream.
  SymbolTable symbols_;
  size_t symbol_bytes_ = 0;
  bool is_misled_ = false;
  bool checks_rows_ = false;
  std::string types_text_;
  SchemaPtr types_;
  bool has_other_types_ = false;
};

/// A binary cursor checks each string itself.
void require_utf8(const File& file, const Piece& piece, const Bytes& bytes);

/// Empty without a path.
Catalog read_catalog(const std::string& path);

}  // namespace decant::ion
