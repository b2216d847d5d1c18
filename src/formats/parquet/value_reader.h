#pragma once

#include <memory>
#include <string_view>

#include "formats/parquet/hybrid_reader.h"
#include "formats/weight.h"
#include "values/types.h"

namespace parquet {
class ColumnDescriptor;
class Decoder;
}  // namespace parquet

namespace decant {

/// Collects one leaf's values that are not null, from one page after another. PLAIN and dictionary
/// pages are decoded here; libparquet decodes the rarer encodings.
class ValueReader {
 public:
  /// Values come out as `type`, which is no dictionary and no extension.
  ValueReader(const parquet::ColumnDescriptor& column, TypePtr type);
  ValueReader(const ValueReader&) = delete;
  ValueReader& operator=(const ValueReader&) = delete;
  ~ValueReader();

  /// The bytes lie in `body`, which must last until the next page.
  void start_page(const PageHeader& header, std::string_view bytes, PageBody& body);
  /// About how many entries, nulls included, will be read before `finish`.
  void expect(size_t entries) { expected_ = entries; }
  /// For a page of codes, `set_dictionary` must have been called.
  void read(const Picks& picks);
  /// Only between pages.
  DataPtr read_dictionary(const PageHeader& header, std::string_view bytes);
  void set_dictionary(DataPtr dictionary);
  [[nodiscard]] const DataPtr& dictionary() const { return dictionary_; }

  /// All that was read since the last call: coded if it all came from the dictionary. Booleans come
  /// as a byte each.
  DataPtr finish();

 private:
  void read_plain(size_t count);
  void pick_plain(const Picks& picks);
  void read_codes(const Picks& picks);
  void read_by_library(const Picks& picks);
  void read_in_steps(Picks picks);
  void add_string(const char* bytes, size_t size);
  DataPtr finish_codes();
  DataPtr finish_values();

  const parquet::ColumnDescriptor& column_;
  TypePtr type_;
  size_t width_;  // 0 for strings.

  size_t expected_ = 0;
  size_t entry_bytes_ = 0;  // In this page.
  int32_t encoding_ = kPlain;
  PageBody* body_ = nullptr;
  std::string_view plain_;
  HybridReader hybrid_;
  std::unique_ptr<parquet::Decoder> library_;
  DataPtr dictionary_;
  CodeScales scales_;

  std::vector<DataPtr> finished_;  // Where codes and values took turns.
  Buffer<uint32_t> codes_;
  size_t count_ = 0;
  Bytes values_;
  Buffer<uint32_t> ends_;
};

}  // namespace decant
