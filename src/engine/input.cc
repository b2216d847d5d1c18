#include "engine/input.h"

#include "core/check.h"
#include "core/strings.h"

namespace decant {
namespace {

const Format& format_of_text(Source& source) {
  std::string head = source.read_text(0, 4096);
  std::erase(head, '\0');  // Which leaves the ASCII of UTF-16.
  const size_t first = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF\xFF\xFE");
  if (first == std::string::npos || (head[first] != '{' && head[first] != '['))
    return format_named("csv");
  return format_named("json");
}

const Format& detect_format(Source& source, const FileName& name) {
  for (const Format& format : formats()) {
    if (format.recognizes != nullptr && format.recognizes(source)) return format;
  }
  if (name.format != nullptr) return *name.format;
  if (name.extension.empty()) return format_of_text(source);
  throw Error("the extension " + in_quotes(name.extension) + " is of no format that decant reads",
              "--from names the format, and `decant formats` lists them");
}

}  // namespace

Input open_input(const std::string& path, const ReadOptions& options) {
  const std::string shown = path == "-" ? "standard input" : path;
  return in_file(shown, [&] {
    const FileName name(path);
    std::shared_ptr<Source> source = open_source(path, /*single_pass=*/!options.schema.empty());
    const bool is_file = source->size().has_value();
    const std::shared_ptr<Source> raw = std::exchange(source, decompressed(source));
    constexpr int64_t kLongestMagic = 10;
    if (name.codec && source == raw && !raw->has_byte_at(kLongestMagic - 1)) {
      throw Error("the compressed file is cut: it is too short to hold a header");
    }
    const Format& format =
        options.from.empty() ? detect_format(*source, name) : format_named(options.from);
    if (!format.is_text()) source = make_seekable(std::move(source));
    return Input{.name = shown, .source = std::move(source), .is_file = is_file, .format = &format};
  });
}

}  // namespace decant
