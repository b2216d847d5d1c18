#pragma once

// Reading only a portion of a file, so that several machines can share it. Portions that touch each
// other give every row once, in order.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "formats/reader.h"

namespace decant {

/// The place before a record of text.
struct Seam {
  int64_t offset = 0;
  std::string surroundings;  ///< See `PartContext::surroundings`.
  int64_t lines = 0;         ///< Since the first record, or in a `Run` since its start.
  int64_t rows = 0;
  bool has_match = false;  ///< Whether a key so far was one of the schema's.
};

struct Portion {
  /// What a pass over text went through. Without a `start`, it guessed `first`.
  struct Run {
    Seam first;
    Seam last;
    bool reached_end = false;
  };

  [[nodiscard]] bool is_whole() const { return begin == 0 && end == INT64_MAX; }
  /// The first of the file's `count` units that are this portion's, and the one after the last.
  [[nodiscard]] std::pair<int64_t, int64_t> among(int64_t count) const {
    const auto unit_at = [&](int64_t offset) {
      if (offset >= file_size) return count;
      return static_cast<int64_t>((__int128_t{offset} * count + file_size - 1) / file_size);
    };
    return {unit_at(begin), unit_at(end)};
  }

  int64_t begin = 0;
  int64_t end = INT64_MAX;  ///< This for the last, whatever the file's size.
  int64_t file_size = 0;
  std::optional<Seam> start;

  // The reader sets these.
  std::optional<int64_t> rows_before;
  std::optional<Run> run;
};

/// What a Reader is too, if it can enter a file in the middle.
class Divisible {
 public:
  virtual ~Divisible() = default;
  /// Makes later passes read only `portion`, which outlives them. False if this file does not allow
  /// that, and then they read it all.
  virtual bool divide(Portion& portion) = 0;
};

inline bool divide(Reader& reader, Portion& portion) {
  auto* const divisible = dynamic_cast<Divisible*>(&reader);
  return divisible != nullptr && divisible->divide(portion);
}

/// For a format that is divided at sync markers.
[[noreturn]] inline void refuse_false_marker() {
  throw Error("a value holds the bytes of the file's sync marker, so the file cannot be divided",
              "a share_size that is larger than the file keeps it whole");
}

}  // namespace decant
