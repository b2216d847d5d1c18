#include "engine/input/input.h"

#include "core/check.h"
#include "core/strings.h"
#include "formats/hive/hive.h"
#include "io/store.h"
#include "io/wrapping.h"

namespace decant {
namespace {

class WatchedSource final : public Source {
 public:
  WatchedSource(std::shared_ptr<Source> source, InputDetails details)
      : source_(std::move(source)), details_(std::move(details)) {}

  size_t read_at(int64_t offset, std::span<char> out) override {
    check_stop(details_.stop);
    const size_t count = source_->read_at(offset, out);
    if (details_.bytes_read != nullptr) *details_.bytes_read += static_cast<int64_t>(count);
    return count;
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return source_->size(); }
  void release(int64_t offset) override { source_->release(offset); }
  void rewind() override { source_->rewind(); }
  void forget() override { source_->forget(); }

 private:
  std::shared_ptr<Source> source_;
  InputDetails details_;
};

/// The first characters that are not spaces.
std::string opening_of(Source& source) {
  std::string head = source.read_text(0, 4096);
  // Without its zeros and its mark, UTF-16 leaves its ASCII.
  std::erase_if(head, [](char c) {
    return c == '\0' || std::string_view(" \t\r\n\xEF\xBB\xBF\xFF\xFE").contains(c);
  });
  return head;
}

/// Names such as "<DATE>,<OPEN>" and syslog's "<34>" are no markup: they close nothing.
bool is_markup(std::string_view opening) {
  return opening.starts_with("<!") || opening.starts_with("<?") ||
         (opening.size() > 1 && opening[0] == '<' && !is_digit(opening[1]) &&
          (opening.contains("</") || opening.contains("/>") || opening.contains("xmlns")));
}

/// Whether `--widths` and `--layout` can be meant for the file. A line may well start with "[".
bool may_be_fixed_width(Source& source, const FileName& name) {
  if (name.format != nullptr) {
    return name.format->delimiter || name.format->types == Format::Types::kOneString;
  }
  const std::string opening = opening_of(source);
  return !opening.starts_with("{\"") && !opening.starts_with("[{");
}

const Format& detect_format(Source& source, const FileName& name, const ReadOptions& options) {
  // A stream of records may start with any bytes, another format's magic among them.
  if (name.format != nullptr && name.format->companion != nullptr) return *name.format;
  for (const Format& format : formats()) {
    if (format.recognizes == nullptr || !format.recognizes(source)) continue;
    return has_magic_as_first_field(source, name) ? format_named("hive") : format;
  }
  if ((!options.widths.empty() || !options.layout.empty()) && may_be_fixed_width(source, name)) {
    return format_named("fixed-width");
  }
  if (is_hive_text(source, name, options)) return format_named("hive");
  if (name.format != nullptr) return *name.format;
  if (name.extension.empty()) {
    const std::string opening = opening_of(source);
    if (is_markup(opening)) return format_named("xml");
    return format_named(opening.find_first_of("{[") == 0 ? "json" : "csv");
  }
  throw Error("the extension " + in_quotes(name.extension) + " is of no format that decant reads",
              "--from names the format, and `decant formats` lists them");
}

}  // namespace

std::string shown_name(const std::string& path) { return path == "-" ? "standard input" : path; }

Input open_input(const std::string& path, const ReadOptions& options, const InputDetails& details) {
  const std::string shown = shown_name(path);
  return in_file(shown, [&] {
    const FileName name(path);
    std::shared_ptr<Source> source =
        is_url(path) ? open_object(path, details.size)
                     : open_source(path, /*single_pass=*/!options.schema.empty());
    if (details.bytes_read != nullptr || details.stop.stop_possible())
      source = std::make_shared<WatchedSource>(source, details);
    const bool is_file = source->size().has_value();
    const std::shared_ptr<Source> raw = std::exchange(source, decompressed(source, path));
    constexpr int64_t kLongestMagic = 10;
    if (name.codec && source == raw && !raw->has_byte_at(kLongestMagic - 1)) {
      throw Error("the compressed file is cut: it is too short to hold a header");
    }
    const Format& format =
        options.from.empty() ? detect_format(*source, name, options) : format_named(options.from);
    if (!format.is_read_in_order()) source = make_seekable(std::move(source));
    return Input{.name = shown,
                 .source = std::move(source),
                 .is_file = is_file,
                 .format = &format,
                 .stored = raw};
  });
}

}  // namespace decant
