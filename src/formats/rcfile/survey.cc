#include "formats/rcfile/survey.h"

#include <simdutf.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/check.h"
#include "formats/text/text_inputs.h"

namespace decant::rcfile {
namespace {

bool is_text(RowGroup& group, int column) {
  const std::string_view all(group.bytes_of(column), group.columns()[column].size);
  if (all.contains('\0')) return false;
  if (simdutf::validate_ascii(all.data(), all.size())) return true;
  if (!simdutf::validate_utf8(all.data(), all.size())) return false;
  const auto splits = [&](const Cell& cell) {
    return cell.size > 0 && (all[cell.at] & 0xC0) == 0x80;
  };
  for (CellReader cells = group.cells_of(column); cells.rows_left() > 0;
       cells.skip(cells.empty_repeats())) {
    if (std::ranges::any_of(cells.take(std::min<int64_t>(cells.rows_left(), 4096)), splits))
      return false;
  }
  return true;
}

struct Survey {
  /// Returns the group's rows.
  int64_t look_at(const GroupPlace& place) {
    RowGroup group(file);
    group.open(place);
    const std::vector<int> texts = remaining();
    group.load(texts);
    for (const int column : texts) {
      if (!at_byte(place.offset, [&] { return is_text(group, column); })) has_bytes[column] = true;
    }
    return group.rows();
  }

  [[nodiscard]] std::vector<int> remaining() const {
    std::vector<int> texts(columns.begin(), columns.end());
    std::erase_if(texts, [&](int column) { return has_bytes[column].load(); });
    return texts;
  }

  const File& file;
  std::span<const int> columns;
  std::vector<std::atomic<bool>> has_bytes;
};

struct Look final : Part {
  Look(Survey& whole, const GroupPlace& own) : survey(whole), place(own) {}
  void decode(const BatchSink& /*sink*/) override { survey.look_at(place); }

  Survey& survey;
  GroupPlace place;
};

}  // namespace

std::vector<int> text_columns(const File& file, std::span<const int> columns,
                              const ReadRequest& request) {
  Survey survey{.file = file,
                .columns = columns,
                .has_bytes = std::vector<std::atomic<bool>>(file.column_count)};
  GroupWalk walk(file);
  const auto next_place = [&] { return survey.remaining().empty() ? std::nullopt : walk.next(); };
  if (const std::optional<int64_t> limit = request.options.limit) {
    for (int64_t rows = 0; rows < std::max<int64_t>(*limit, 1);) {
      const std::optional<GroupPlace> place = next_place();
      if (!place) break;
      rows += survey.look_at(*place);
    }
  } else if (!columns.empty()) {
    request.text_inputs.run_parts([&]() -> std::unique_ptr<Part> {
      const std::optional<GroupPlace> place = next_place();
      return place ? std::make_unique<Look>(survey, *place) : nullptr;
    });
  }
  return survey.remaining();
}

}  // namespace decant::rcfile
