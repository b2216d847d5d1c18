#pragma once

#include <string>

#include "decant/decant.h"
#include "engine/batches.h"
#include "formats/format.h"

namespace decant {

/// A target, with its format and compression. The options outlive it.
class Output {
 public:
  Output(const std::string& path, const WriteOptions& options, const RunOptions& run);

  [[nodiscard]] const Format& format() const { return format_; }
  Target& target() { return target_; }
  /// The columns that the table must have, or null if any will do.
  [[nodiscard]] const SchemaPtr& demanded() const { return demanded_; }
  /// What a chunk should hold.
  [[nodiscard]] PartSize chunk_size() const;

  /// Writes a whole file, making one chunk of each part, or several of one that is too large.
  /// `stored` is what the format is to hold in place of `schema`.
  Summary pour(const SchemaPtr& schema, const SchemaPtr& stored, OrderedWork::NextPart parts);
  /// As `pour`, for batches that are not yet grouped into chunks.
  Summary pour_batches(const SchemaPtr& schema, const SchemaPtr& stored, NextBatch batches);

 private:
  const WriteOptions& options_;
  Budget budget_;
  const Format& format_;
  Compression compression_;
  Target target_;
  SchemaPtr demanded_;
};

}  // namespace decant
