#pragma once

// Many small files in one SequenceFile, and back; see docs/sequencefile.md.

#include <cstdint>
#include <string>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant {

/// A file is one record, which readers hold in memory whole.
constexpr int64_t kLargestPackedFile = int64_t{256} << 20;

/// Each member is the command-line option of the same name.
struct PackOptions {
  std::string compression;
  std::string compress_by;
  bool follow_links = false;
  bool skip_special = false;
  bool verify = false;
};

struct UnpackOptions {
  std::string where;  ///< A condition on `key`, the file's name, and on `value`.
};

struct PackSummary {
  int64_t files = 0;
  int64_t bytes = 0;  ///< In those files.
};

/// Writes every file under `folder` to `output`, which appears whole or not at all.
PackSummary pack(const std::string& folder, const std::string& output,
                 const PackOptions& options = {}, const RunOptions& run = {});

/// Writes a file for each record, and nothing outside `folder`. Nothing there changes unless every
/// record can be written.
PackSummary unpack(const Inputs& inputs, const std::string& folder,
                   const UnpackOptions& options = {}, const RunOptions& run = {});

}  // namespace decant
#pragma GCC visibility pop
