#pragma once

#include <cstdint>
#include <vector>

#include "formats/ion/pieces.h"
#include "formats/reader.h"
#include "values/loose_shape.h"

namespace decant::ion {

/// The first pass over a file, which checks it, cuts it, and finds its columns.
struct Survey {
  Survey(const File& file, const ReadRequest& request);

  std::vector<Piece> pieces;  ///< Those that have rows.
  /// Unless the pieces' symbol tables were too large to keep, and a Splitter must find them again.
  bool has_symbols = true;
  bool tries_list = true;  ///< For that Splitter.
  int64_t rows = 0;
  bool is_whole = true;  ///< Or else `--limit` ended it.
  int deepest = 0;       ///< For a Walk.
  LooseShape shape;
  bool has_bare_values = false;
  SchemaPtr decoded;  ///< The types that the values are collected as.
  SchemaPtr schema;   ///< The table's, which differs where the file has stored types.
};

}  // namespace decant::ion
