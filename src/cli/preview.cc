#include <algorithm>

#include "analysis/advice/page_html.h"
#include "cli/command.h"
#include "cli/row_cells.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

Html html_table(std::span<const Columns::Row> rows, const std::vector<bool>& are_numbers) {
  constexpr size_t kLongestCell = 200;
  Html lines;
  for (const Columns::Row& row : rows) {
    Html cells;
    for (size_t i = 0; i < row.size(); ++i) {
      const bool is_name = &row == rows.data();
      const bool is_type = &row == &rows[1];
      cells += Html(R"(<{0} style="text-align:{1}{2}">{3}</{0}>)", is_name ? "th" : "td",
                    are_numbers[i] ? "right" : "left", is_type ? ";opacity:.6" : "",
                    printable(shortened(row[i], kLongestCell)));
    }
    lines += Html("<tr>{}</tr>", cells);
  }
  // The classes keep Jupyter from typesetting what lies between two dollar signs.
  return Html(R"(<table class="tex2jax_ignore mathjax_ignore">{}</table>)", lines);
}

}  // namespace

Report preview(Arguments arguments) {
  const int64_t shown = arguments.head_rows;
  arguments.read.limit = std::min(shown + 1, arguments.read.limit.value_or(INT64_MAX));
  RowCells cells(arguments);
  std::vector<Columns::Row> rows = cells.heading();
  const auto most = std::ssize(rows) + shown;
  while (cells.add_next(rows)) {
  }
  if (std::ssize(rows) > most) std::ranges::fill(rows.back(), "…");
  return {.text = Columns(cells.are_numbers(), RowCells::kWidest).lay_out(rows),
          .html = html_table(rows, cells.are_numbers()).markup()};
}

}  // namespace decant::cli
