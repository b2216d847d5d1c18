#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <cwchar>
#include <memory>
#include <utility>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/terminal_text.h"

namespace decant::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::string_view kClearLine = "\r\x1B[K";

std::atomic<bool> bar_is_shown = false;

struct Cell {
  std::string text;
  size_t width = 0;
};

Cell fit(std::string_view raw, size_t widest) {
  // The process's own locale may be Python's, and is left alone.
  static const locale_t kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::unique_ptr<std::remove_pointer_t<locale_t>, decltype(&::uselocale)> restored(
      ::uselocale(kUtf8), ::uselocale);
  // Far more than can be shown, even if most of it is combining marks.
  Cell cell{.text = printable(utf8_prefix(raw, std::min(widest, SIZE_MAX / 16) * 16))};
  for (size_t at = 0; at < cell.text.size();) {
    std::mbstate_t state{};
    wchar_t character = L'?';
    const size_t size =
        kUtf8 != nullptr ? std::mbrtowc(&character, &cell.text[at], cell.text.size() - at, &state)
                         : 1;
    const auto width = static_cast<size_t>(std::abs(::wcwidth(character)));
    if (cell.width + width >= widest && at + size < cell.text.size()) {
      return {.text = cell.text.substr(0, at) + "…", .width = cell.width + 1};
    }
    cell.width += width;
    at += size;
  }
  return cell;
}

}  // namespace

bool output_is_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

bool output_takes_styles() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return output_is_terminal() && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void print(std::string_view text) {
  output_is_terminal() ? print_styled(terminal_text(text)) : print_styled(text);
}

void print_styled(std::string_view text) {
  clear_progress();
  Descriptor(::dup(STDOUT_FILENO), "standard output").write(text);
}

void remark(std::string_view text) {
  clear_progress();
  write_error(fmt::format("decant: {}\n", printable(text)));
}

void write_error(std::string_view text) {
  // A closed standard error must not end the job as a closed standard output does.
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  while (!text.empty()) {
    const ssize_t count = ::write(STDERR_FILENO, text.data(), text.size());
    if (count <= 0) break;
    text.remove_prefix(count);
  }
  std::ignore = std::signal(SIGPIPE, handler);
}

void show_progress(int64_t rows, std::optional<double> fraction) {
  static const bool kIsTerminal = ::isatty(STDERR_FILENO) != 0;
  static Clock::time_point next_drawing = Clock::now() + 150ms;
  if (!kIsTerminal || Clock::now() < next_drawing) return;
  next_drawing = Clock::now() + 100ms;

  constexpr int kWidth = 30;
  std::string line(kClearLine);
  if (fraction) {
    const int filled = static_cast<int>(*fraction * kWidth);
    line +=
        fmt::format("[{:#<{}}{:<{}}] {:3.0f}%  ", "", filled, "", kWidth - filled, *fraction * 100);
  }
  write_error(line + (rows > 0 ? counted(rows, "row") : "finding types"));
  bar_is_shown = true;
}

void clear_progress() {
  if (bar_is_shown.exchange(false)) write_error(kClearLine);
}

void show_scan_counts(const std::vector<ScanCount>& counts) {
  for (const ScanCount& count : counts) {
    remark(fmt::format("{}s: read {}, skipped {}", count.unit, count.read, count.skipped));
  }
}

Columns::Columns(std::vector<bool> right_aligned, size_t widest)
    : right_aligned_(std::move(right_aligned)), widths_(right_aligned_.size()), widest_(widest) {}

std::string Columns::lay_out(std::span<const Row> rows) {
  std::vector<Cell> cells;
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths_.size(); ++i) {
      widths_[i] = std::max(widths_[i], cells.emplace_back(fit(row[i], widest_)).width);
    }
  }
  std::string text;
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t column = i % widths_.size();
    const bool is_last = column + 1 == widths_.size();
    const std::string padding(widths_[column] - cells[i].width, ' ');
    text +=
        right_aligned_[column] ? padding + cells[i].text : cells[i].text + (is_last ? "" : padding);
    text += is_last ? "\n" : "  ";
  }
  return text;
}

}  // namespace decant::cli
