#include "formats/xml/row_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"

namespace decant::xml {
namespace {

constexpr std::string_view kSpreadsheetNamespace = "urn:schemas-microsoft-com:office:spreadsheet";

std::string path_text(const Head& head, int element) {
  return "/" + join(head.path_of(element), "/");
}

std::string listed_paths(const Head& head, const std::vector<int>& elements) {
  std::vector<std::string> paths;
  for (const int element : elements | std::views::take(kMostListed + 1)) {
    paths.push_back(shortened(path_text(head, element), 200));
  }
  return listed(paths);
}

/// The outermost elements that repeat, and that have attributes or children, or else have none.
std::vector<int> repeating(const Head& head, bool records) {
  std::vector<int> found;
  std::vector<bool> is_covered;
  for (const Outline& element : head.elements) {
    const bool is_inside = element.parent >= 0 && is_covered[element.parent];
    if (element.repeats && !is_inside && element.is_record() == records) {
      found.push_back(static_cast<int>(is_covered.size()));
    }
    is_covered.push_back(is_inside || element.repeats);
  }
  return found;
}

bool only_wraps(const Outline& element) {
  return element.children.size() == 1 && !element.has_text;
}

bool is_alone(const Head& head, int element) {
  for (int at = head.elements[element].parent; at >= 0; at = head.elements[at].parent) {
    if (!only_wraps(head.elements[at])) return false;
  }
  return true;
}

/// As in <orders><order>, <ROWSET><ROW> or <data><row>.
bool names_a_row(const Outline& parent, const Outline& child) {
  const std::string outer = lower(parent.name);
  const std::string inner = lower(child.name);
  return inner == "row" || inner == "record" || outer == inner + "s" || outer == inner + "es" ||
         outer == inner + "list" ||
         (inner.ends_with('y') && outer == inner.substr(0, inner.size() - 1) + "ies");
}

/// The element that is a row, or -1 for a root with nothing in it.
int guess_row(const Head& head, std::string& notice) {
  const Outline& root = head.elements[0];
  const auto own_namespace = head.namespaces.find("xmlns");
  if (own_namespace != head.namespaces.end() && own_namespace->second == kSpreadsheetNamespace) {
    throw Error("this is Excel's XML Spreadsheet 2003, whose rows are cells without names",
                "save the sheet as CSV; --row Row reads each row as a list of its cells");
  }
  std::vector<int> records = repeating(head, /*records=*/true);
  const std::vector<int> leaves = repeating(head, /*records=*/false);
  const bool wraps_one = only_wraps(root) && head.elements[1].count == 1;

  if (wraps_one && head.is_whole && names_a_row(root, head.elements[1])) {
    if (!records.empty()) {
      notice = fmt::format("{} is read as the one row; --row {} would read what repeats in it",
                           path_text(head, 1), shell_word(path_text(head, records[0])));
    }
    return 1;
  }
  // Bare values that repeat are usually one field of a record, unless they are most of the text.
  int64_t record_bytes = 0;
  for (const int record : records) record_bytes += head.elements[record].bytes;
  for (const int leaf : leaves) {
    const bool is_most = head.elements[leaf].bytes > record_bytes;
    if (record_bytes > 0 ? is_most : !head.is_whole || is_alone(head, leaf))
      records.push_back(leaf);
  }
  if (records.size() > 1) throw Error(several_rows(listed_paths(head, records), root.name));
  if (!records.empty()) return records[0];
  if (wraps_one && !root.has_attributes && head.elements[1].is_record()) return 1;
  return root.is_record() || root.has_text ? 0 : -1;
}

int first_match(const Head& head, const RowPath& path) {
  std::vector<std::string_view> names;
  for (int i = 0; i < std::ssize(head.elements); ++i) {
    names.clear();
    // One name more than the steps shows that the path does not start at the root.
    for (int at = i; at >= 0 && names.size() <= path.steps.size(); at = head.elements[at].parent) {
      names.insert(names.begin(), head.elements[at].name);
    }
    if (path.matches(names)) return i;
  }
  return -1;
}

}  // namespace

RowPath RowPath::parse(std::string_view text) {
  RowPath path{.is_from_root = text.starts_with('/') && !text.starts_with("//"), .is_named = true};
  const std::string_view steps = text.substr(std::min(text.find_first_not_of('/'), text.size()));
  for (const auto step : std::views::split(steps, '/'))
    path.steps.emplace_back(std::from_range, step);
  if (steps.empty() || std::ranges::contains(path.steps, "") || steps.starts_with('.') ||
      steps.find_first_of("[]@<> ") != std::string_view::npos) {
    throw Error("--row takes a name or a path of names, not " + in_quotes(text),
                "such as book, catalog/book or '/catalog/*'");
  }
  return path;
}

bool RowPath::matches(std::span<const std::string_view> names) const {
  if (names.size() < steps.size() || (is_from_root && names.size() > steps.size())) return false;
  return std::ranges::equal(
      names.last(steps.size()), steps, [this](std::string_view name, std::string_view step) {
        return name == step || step == "*" || (is_named && name.substr(name.find(':') + 1) == step);
      });
}

Problem several_rows(const std::string& paths, const std::string& root) {
  return {.reason = "several elements repeat, and each could be the row: " + paths,
          .hint = fmt::format("--row names the one to read; --row {} reads the document as one row",
                              shell_word("/" + root))};
}

RowChoice choose_rows(const Head& head, const std::string& named) {
  RowChoice choice{.path = {.steps = {head.elements[0].name, "*"}, .is_from_root = true}};
  if (!named.empty()) {
    choice.path = RowPath::parse(named);
  } else if (const int row = head.is_own ? -1 : guess_row(head, choice.notice); row >= 0) {
    choice.path.steps = head.path_of(row);
  }
  choice.first = first_match(head, choice.path);
  if (choice.first >= 0 || named.empty() || !head.is_whole) return choice;

  // One file of many may well have no rows, but then nothing else repeats in it either.
  const std::string reason = "no element matches --row " + in_quotes(named);
  if (const std::vector<int> others = repeating(head, /*records=*/true); !others.empty()) {
    throw Error(reason, "these repeat: " + listed_paths(head, others));
  }
  if (head.elements.size() > 1) choice.notice = reason;
  return choice;
}

}  // namespace decant::xml
