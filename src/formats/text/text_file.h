#pragma once

// What a text format supplies: where its records start, and how to decode a block of them.
// TextReader adds parts, line numbers, UTF-8 checks, typing and rejects, once for all of them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decant/error.h"
#include "formats/text/long_record.h"
#include "formats/text/typing.h"
#include "io/source.h"
#include "values/cells.h"

namespace decant {

/// A decoder's view of the part that it works for. Positions are in the current block.
class PartContext {
 public:
  virtual ~PartContext() = default;

  [[nodiscard]] virtual const Typing& typing() const = 0;
  /// The part's own evidence.
  virtual Shape& shape() = 0;
  /// What encloses the position that the part has reached, in the format's own words. The next part
  /// starts with it. A guess takes it to be empty, and is wrong if it was not.
  virtual std::string& surroundings() = 0;
  /// Whether only evidence is wanted, and no batches.
  [[nodiscard]] virtual bool is_surveying() const = 0;
  /// An inferred type did not hold a value. True if the type was a guess: the part surveys from now
  /// on, starting with the records at hand.
  virtual bool report_miss() = 0;

  [[nodiscard]] virtual bool takes_rejects() const = 0;
  /// Sets the record from `begin` to `end` aside under `--rejects`, and otherwise throws. `row` is
  /// its row in the current batch, if it got one.
  virtual void reject(int32_t begin, int32_t end, Problem problem,
                      std::optional<int64_t> row = std::nullopt) = 0;
  [[noreturn]] virtual void refuse(int32_t position, Problem problem) = 0;
  /// See TextRules.
  virtual Names* dropped_keys() = 0;
  /// Where each record names its own columns: whether any so far was one of the schema's.
  virtual void report_keys(bool any_matched) = 0;
  /// Told once for each file.
  virtual void notice(std::string_view text) = 0;
};

/// Which records of a block to take.
struct Range {
  int32_t begin = 0;
  int32_t stop = 0;  ///< Records that start here or later are the next part's.
  int64_t most_rows = 0;
  bool is_last_block = false;   ///< If so, it ends with a line end...
  bool lacks_line_end = false;  ///< ...which, if this is set, the file did not have.
};

struct Taken {
  enum class Reason : uint8_t {
    kMore,        ///< It took as many rows as allowed, or all that the block holds whole.
    kStop,        ///< `end` is the start of the next part's first record.
    kLastRecord,  ///< The records end at `end`, before the file does.
  };
  int32_t end = 0;
  int64_t rows = 0;
  Reason reason = Reason::kMore;
};

class RecordDecoder {
 public:
  virtual ~RecordDecoder() = default;
  virtual void load(TextBlock& block) = 0;
  virtual Taken take(const Range& range) = 0;
  /// For the record that the last `take` stopped before.
  [[nodiscard]] virtual RecordEnd record_end() const { return line_end(); }
  /// How many values, nulls included, the current batch has.
  [[nodiscard]] virtual int64_t slots() const = 0;
  /// An array for each of the typing's columns.
  virtual arrow::ArrayDataVector finish_batch() = 0;
};

/// One file, after its head was looked at. Constant while parts are decoded.
class TextFile {
 public:
  struct Layout {
    int64_t first_record = 0;
    double bytes_per_record = 100;
    int bytes_per_value_byte = 1;  ///< How much wordier than its values the format is.
    std::string too_long_hint;
  };

  virtual ~TextFile() = default;
  [[nodiscard]] virtual Layout layout() const = 0;
  /// A guess at the first record that starts after the block's first byte.
  [[nodiscard]] virtual std::optional<int32_t> guess_record(TextBlock& block) const = 0;
  [[nodiscard]] virtual std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                                    int64_t start) const = 0;
  /// Checks what follows the last record. An error's line counts from `offset`.
  virtual void check_trailer(Source& /*source*/, int64_t /*offset*/) const {}
};

/// Reads about `size` bytes into `block`. At the end of the source, returns a Range that says so.
Range read_block(Source& source, int64_t offset, size_t size, TextBlock& block);

/// How many line ends lie before `position`.
int64_t lines_before(const TextBlock& block, int32_t position);

/// Throws if that part of the block is not UTF-8, with the line counted from the block's start.
void require_utf8(const TextBlock& block, int32_t begin, int32_t end);

/// Where the text starts: after a UTF-8 byte order mark.
int64_t start_of_text(Source& source);

}  // namespace decant
