#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decant/options.h"

namespace decant::cli {

bool output_is_terminal();

/// Whether standard output can show bold and faint text, and the user has not said otherwise.
bool output_takes_styles();

/// Writes to standard output, and throws if that fails. A terminal gets control characters as
/// escapes.
void print(std::string_view text);
/// The same, but a terminal gets them as they are.
void print_styled(std::string_view text);

/// A line on standard error, with control characters as escapes.
void remark(std::string_view text);
/// Writes to standard error as it is. Safe in a signal handler, as `clear_progress` is.
void write_error(std::string_view text);

/// Draws on standard error if that is a terminal, once the job has run for long enough to need it.
void show_progress(int64_t rows, std::optional<double> fraction);
void clear_progress();

/// For `--explain`, on standard error.
void show_scan_counts(const std::vector<ScanCount>& counts);

/// Lays rows out in columns, which only ever widen. Control characters are shown as escapes.
class Columns {
 public:
  using Row = std::vector<std::string>;

  /// Cells are cut to `widest` characters.
  Columns(std::vector<bool> right_aligned, size_t widest);

  std::string lay_out(std::span<const Row> rows);

 private:
  std::vector<bool> right_aligned_;
  std::vector<size_t> widths_;
  size_t widest_;
};

}  // namespace decant::cli
