#include "formats/xml/head.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/strings.h"
#include "formats/text/text_file.h"
#include "formats/xml/parser.h"
#include "io/transcode.h"

namespace decant::xml {
namespace {

using namespace std::string_view_literals;

constexpr size_t kUsualHead = size_t{1} << 20;
constexpr size_t kLargestHead = size_t{16} << 20;
/// What a block needs of the DTD is parsed again for it.
constexpr size_t kLargestDoctype = size_t{1} << 20;
/// The outline ends at so many different paths, as it does at an error.
constexpr size_t kMostOutlined = 200'000;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The end of the XML declaration; without one, of the byte order marks, which some tools double.
size_t end_of_declaration(std::string_view text) {
  size_t at = 0;
  while (text.substr(at).starts_with(kByteOrderMark)) at += kByteOrderMark.size();
  const std::string_view rest =
      text.substr(std::min(text.find_first_not_of(" \t\r\n", at), text.size()));
  if (!rest.starts_with("<?xml") || rest.size() < 6 || !is_space(rest[5])) return at;
  const size_t end = rest.find_first_of("<>", 1);
  const bool is_closed = end != std::string_view::npos && rest.substr(end - 1, 2) == "?>";
  return is_closed ? text.size() - rest.size() + end + 1 : at;
}

/// Empty for UTF-8, and for what `as_utf8` finds itself.
std::string encoding_of(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("<\0\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\0<"sv)) return "UTF-32BE";
  if (start.starts_with("<\0"sv)) return "UTF-16LE";
  if (start.starts_with("\0<"sv)) return "UTF-16BE";
  if (start.starts_with(kByteOrderMark)) return {};

  const std::string_view declaration = start.substr(0, end_of_declaration(start));
  const size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (quote == std::string_view::npos) return {};
  const std::string_view rest = declaration.substr(quote + 1);
  const std::string_view name = rest.substr(0, rest.find(declaration[quote]));
  // iconv would take "//IGNORE" as leave to drop characters.
  if (name.contains('/')) throw Error("unknown encoding " + in_quotes(name), "--encoding names it");
  // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
  return lower(name).starts_with("utf") && !name.ends_with('7') ? "" : std::string(name);
}

class HeadParser final : public Parser {
 public:
  Head head;
  bool has_doctype = false;

  [[nodiscard]] bool has_repeats() const {
    return std::ranges::any_of(head.elements, &Outline::repeats);
  }

 private:
  struct Open {
    int element;
    int32_t position;
  };

  void on_start(const char* name, const char** attributes) override {
    const int index = open_.empty() ? add(name, -1) : child(name);
    if (open_.empty()) head.root_offset = position();
    Outline& element = head.elements[index];
    ++element.count;
    for (; *attributes != nullptr; attributes += 2) {
      element.has_attributes |= is_data(attributes[0]);
      if (is_declaration(attributes[0])) declare(attributes[0], attributes[1]);
    }
    open_.push_back({.element = index, .position = position()});
  }

  int add(std::string_view name, int parent) {
    if (head.elements.size() == kMostOutlined) throw Error("the outline is full");
    head.elements.push_back({.name = std::string(name), .parent = parent});
    last_parents_.push_back(0);
    return static_cast<int>(head.elements.size()) - 1;
  }

  int child(std::string_view name) {
    const int parent = open_.back().element;
    const auto found = head.elements[parent].children.find(name);
    const bool is_new = found == head.elements[parent].children.end();
    const int index = is_new ? add(name, parent) : found->second;
    if (is_new) head.elements[parent].children.emplace(name, index);
    const int64_t parents = head.elements[parent].count;
    head.elements[index].repeats |= std::exchange(last_parents_[index], parents) == parents;
    return index;
  }

  void declare(const std::string& attribute, std::string_view uri) {
    if ((attribute == "xmlns" && !open_.empty()) || doubtful_.contains(attribute)) return;
    if (head.namespaces.try_emplace(attribute, uri).first->second == uri) return;
    head.namespaces.erase(attribute);
    doubtful_.insert(attribute);
  }

  void on_end() override {
    head.elements[open_.back().element].bytes += end_position() - open_.back().position;
    open_.pop_back();
  }
  void on_text(std::string_view text) override {
    head.elements[open_.back().element].has_text |= !is_blank(text);
  }
  void on_instruction(std::string_view target, std::string_view data) override {
    head.is_own |= head.elements.empty() && target == kOwnInstruction && data == "1";
  }
  void on_doctype(bool is_external) override {
    has_doctype = true;
    head.has_external_dtd = is_external;
  }

  std::vector<Open> open_;
  std::vector<int64_t> last_parents_;  // For each element: its parent's count when it last came.
  std::set<std::string> doubtful_;
};

[[noreturn]] void refuse(const TextBlock& block, Failure failure) {
  blame_encoding(block, failure);
  failure.problem.line = 1 + lines_before(block, failure.position);
  throw Error(std::move(failure.problem));
}

}  // namespace

std::vector<std::string> Head::path_of(int element) const {
  std::vector<std::string> path;
  for (; element >= 0; element = elements[element].parent) path.push_back(elements[element].name);
  std::ranges::reverse(path);
  return path;
}

bool has_declaration(Source& source) {
  std::string start = source.read_text(0, 32);
  std::erase(start, '\0');  // Which leaves the ASCII of UTF-16.
  start.erase(0, start.find_first_not_of("\xEF\xBB\xBF\xFF\xFE"));
  return start.starts_with("<?xml version");
}

std::shared_ptr<Source> decoded_source(const ReadRequest& request) {
  const std::string& named = request.options.encoding;
  return as_utf8(request.source,
                 named.empty() ? encoding_of(request.source->read_text(0, 4096)) : named,
                 request.name);
}

Head read_head(Source& source) {
  std::ignore = start_of_text(source);
  TextBlock block;
  for (size_t size = kUsualHead;; size *= 4) {
    const Range range = read_block(source, 0, size, block);
    const std::string_view all = block.view(0, block.size() - (range.lacks_line_end ? 1 : 0));
    if (all.empty()) throw Error("the file is empty, and an XML document needs an element");
    const auto start = static_cast<int32_t>(end_of_declaration(all));
    HeadParser parser;
    std::optional<Failure> failure = parser.parse("", all.substr(start), range.is_last_block);
    Head& head = parser.head;
    if (failure && head.elements.empty()) {
      failure->position += start;
      refuse(block, std::move(*failure));
    }
    if (!failure && !range.is_last_block && !parser.has_repeats() && size < kLargestHead) continue;
    if (head.elements.empty()) throw Error("no element starts in the first 16 MB");

    if (parser.has_doctype) head.doctype = all.substr(start, head.root_offset);
    if (head.doctype.size() > kLargestDoctype) throw Error("the document's DTD is over 1 MB");
    head.root_offset += start;
    head.is_whole = range.is_last_block && !failure;
    return std::move(head);
  }
}

}  // namespace decant::xml
