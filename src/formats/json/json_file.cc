#include "formats/json/json_file.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/strings.h"
#include "formats/json/document.h"
#include "formats/json/json_records.h"
#include "formats/text/field_count.h"
#include "formats/text/text_reader.h"

namespace decant {
namespace {

constexpr int32_t kFailed = JsonText::kFailed;
constexpr size_t kHeadSize = size_t{256} << 10;

/// What the first records look like.
struct Head {
  int count = 0;
  int32_t bytes = 0;
  char opener = '{';
  bool first_is_one_line = true;
  bool is_only_record = false;
  bool is_followed = false;  // The first record, by more text.
  std::vector<std::string> first_keys;
  std::string array_key;  // A member of the first record that is an array of objects.
};

void read_first_keys(JsonText& text, int32_t position, Head& head) {
  text.read_items(position, '}', [&](int32_t at) {
    std::string_view key;
    at = text.read_key(at, key);
    if (at == kFailed) return at;
    if (std::ssize(head.first_keys) <= kMostTextFields) head.first_keys.emplace_back(key);
    at = text.skip_space(at);
    if (head.array_key.empty() && text[at] == '[' && text[text.skip_space(at + 1)] == '{') {
      head.array_key = key;
    }
    return text.skip_value(at);
  });
}

/// Goes far enough for the keys of a wide table's first record. Returns whether the file ends
/// there.
bool load_head(Source& source, int64_t offset, TextBlock& block, JsonText& text) {
  for (size_t size = kHeadSize;; size *= 4) {
    const bool is_whole = read_block(source, offset, size, block).is_last_block;
    text.load(block);
    if (is_whole || size >= kLargestBlindBlock || text.skip_value(text.skip_space(0)) != kFailed ||
        !text.was_cut()) {
      return is_whole;
    }
  }
}

Head read_head(Source& source, int64_t offset) {
  constexpr int kEnoughRecords = 64;
  TextBlock block;
  JsonText text;
  const bool is_whole = load_head(source, offset, block, text);
  int32_t position = text.skip_space(0);
  Head head{.opener = text[position]};
  if (head.opener == '{') read_first_keys(text, position, head);
  for (; head.count < kEnoughRecords; ++head.count) {
    const int32_t end = text.skip_value(position);
    if (head.count == 0) {
      // A broken first line is still a line, unless it only opens a record that is laid out below.
      const std::string_view first = text.view(position, end == kFailed ? text.size() : end);
      const size_t line_end = first.find_first_of("\r\n");
      head.first_is_one_line = line_end == std::string_view::npos ||
                               (end == kFailed && trim(first.substr(0, line_end)).size() > 1);
    }
    if (end == kFailed) break;
    head.bytes = end;
    position = text.skip_space(end);
    head.is_followed |= position < text.size();
    if (text[position] == ',') position = text.skip_space(position + 1);
  }
  head.is_only_record = head.count == 1 && is_whole && position >= text.size();
  return head;
}

/// Whether the file is one array of records, rather than a sequence of values.
bool is_one_array(Source& source, int64_t start, bool expect_lines) {
  TextBlock block;
  read_block(source, start, kHeadSize, block);
  JsonText text;
  text.load(block);
  const int32_t first = text.skip_space(0);
  if (text[first] != '[') return false;
  const int32_t end = text.skip_value(first);
  if (end != kFailed && text.skip_space(end) < text.size()) return false;
  if (!expect_lines) return true;
  // An array that is laid out over many lines may have been given the name of JSON Lines.
  const std::string_view rest = text.view(first, end == kFailed ? text.size() : end);
  const size_t line_end = rest.find_first_of("\r\n");
  return line_end < rest.size() - 1 && (end != kFailed || text.was_cut());
}

/// Under a schema of one column named "value": whether that is each record, not a member of it.
bool declares_whole_records(const arrow::Schema& schema, const Head& head) {
  if (schema.field_names() != std::vector<std::string>{kWholeRecordColumn}) return false;
  const arrow::DataType& type = *schema.field(0)->type();
  return head.opener != '{' ||
         ((is_json(type) || type.id() == arrow::Type::MAP || arrow::is_union(type.id())) &&
          !std::ranges::contains(head.first_keys, kWholeRecordColumn));
}

class JsonFile final : public TextFile {
 public:
  JsonFile(JsonPlan plan, Layout layout, char opener, std::vector<std::string> path)
      : plan_(std::move(plan)),
        layout_(std::move(layout)),
        opener_(opener),
        path_(std::move(path)) {}

  [[nodiscard]] Layout layout() const override { return layout_; }

  /// The first place that is set apart as records are, and from which values follow each other for
  /// a good while. A value nested in a record soon meets its container's end.
  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    JsonText text;
    text.load(block);
    const bool by_lines = plan_.by_lines;
    const bool by_separator = by_lines || (opener_ != '{' && opener_ != '[');
    const std::string_view all = block.view(0, block.size());
    for (size_t at = 0; at < all.size();) {
      at = by_separator ? all.find_first_of(by_lines ? "\r\n" : ",\n", at)
                        : all.find(opener_, at + 1);
      if (at == std::string_view::npos) break;
      const int32_t start = text.skip_space(static_cast<int32_t>(by_separator ? at + 1 : at));
      if (by_lines || are_records(text, start)) {
        return start < text.size() ? std::optional(start) : std::nullopt;
      }
      at = std::max<size_t>(start, text.failure().position - 1);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t start) const override {
    return make_json_records(plan_, context, start == layout_.first_record);
  }

  void check_trailer(Source& source, int64_t offset) const override {
    check_document_end(source, offset, path_);
  }

 private:
  bool are_records(JsonText& text, int32_t position) const {
    const int32_t enough = position + (32 << 10);
    for (int count = 0; position < enough; ++count) {
      const int32_t end = text.skip_value(position);
      if (end == kFailed) return count > 0 && text.was_cut();
      position = text.skip_space(end);
      if (!plan_.in_array || position >= text.size()) continue;
      if (text[position] != ',') {
        text.fail(position, {});
        return text[position] == ']' && text.skip_space(position + 1) >= text.size();
      }
      position = text.skip_space(position + 1);
    }
    return true;
  }

  JsonPlan plan_;
  Layout layout_;
  char opener_;
  std::vector<std::string> path_;
};

}  // namespace

std::unique_ptr<Reader> open_json(const ReadRequest& request, bool expect_lines) {
  if (!request.options.nulls.empty() || request.options.skip_rows) {
    throw Error("--null and --skip-rows are for delimited text, and this is JSON");
  }
  std::shared_ptr<Source> source = text_source(request);
  const int64_t start = start_of_text(*source);
  const std::string& path = request.options.records;
  const bool in_array = !path.empty() || is_one_array(*source, start, expect_lines);
  const RecordsPlace place = in_array ? find_records(*source, start, path) : RecordsPlace{start};
  const Head head = read_head(*source, place.offset);

  Typing& typing = request.text_inputs.typing("json");
  // Records that all have thousands of keys are a wide table; one such document is a map.
  const int64_t keys = std::ssize(head.first_keys);
  if ((head.is_followed || in_array || expect_lines) && keys <= kMostTextFields) {
    typing.allow_columns(static_cast<int>(std::min(2 * keys, kMostTextFields)));
  }
  const bool is_document = !in_array && !expect_lines && (head.is_only_record || head.count == 0);
  if (is_document && !head.array_key.empty()) {
    request.text_inputs.notice(request.name + ": the document is read as one row; --records " +
                               in_quotes(head.array_key) + " would read that array's rows");
  }

  const SchemaPtr& declared = request.columns.declared;
  JsonPlan plan{
      .rules = {.syntax = Syntax::kJsonString, .date_format = request.options.date_format},
      .in_array = in_array,
      .by_lines = head.first_is_one_line && !in_array,
      .declares_whole_records = declared && declares_whole_records(*declared, head)};
  TextFile::Layout layout{
      .first_record = place.offset,
      .bytes_per_record = head.count > 0 ? 1.0 * head.bytes / head.count : kHeadSize,
      .bytes_per_value_byte = 2,
      .too_long_hint = "--records PATH reads the rows of an array inside a document"};
  auto file =
      std::make_unique<JsonFile>(std::move(plan), std::move(layout), head.opener, place.path);
  return std::make_unique<TextReader>(request, std::move(source), typing, std::move(file));
}

}  // namespace decant
