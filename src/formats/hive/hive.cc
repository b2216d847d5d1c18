#include "formats/hive/hive.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/check.h"
#include "core/strings.h"
#include "formats/hive/split.h"
#include "formats/hive/table.h"
#include "formats/hive/text_decoders.h"
#include "formats/text/field_count.h"
#include "formats/text/header.h"
#include "formats/text/line.h"
#include "formats/text/text_reader.h"
#include "formats/text/text_writer.h"
#include "io/store.h"
#include "io/transcode.h"
#include "schema/hive_schema.h"

namespace decant {
namespace {

constexpr size_t kHeadBytes = size_t{64} << 10;

class HiveTextFile final : public TextFile {
 public:
  HiveTextFile(HiveTextPlan plan, Layout layout)
      : plan_(std::move(plan)), layout_(std::move(layout)) {}

  [[nodiscard]] Layout layout() const override { return layout_; }
  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    return line_at(block, 0).transform([](const auto& line) { return line.second; });
  }
  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t /*start*/) const override {
    return make_hive_decoder(plan_, context);
  }

 private:
  HiveTextPlan plan_;
  Layout layout_;
};

int64_t line_count(const HiveMetadata& properties, const std::string& name) {
  const std::string value = hive_property(properties, name);
  const std::string_view text = trim(value);
  int64_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 0) {
    throw Error(fmt::format("the table's {} is {}, not a count", name, in_quotes(text)));
  }
  return count;
}

void require_readable(const HiveMetadata& properties, const HiveDialect& dialect) {
  if (line_count(properties, "skip.footer.line.count") > 0) {
    throw Error("the table has skip.footer.line.count, which decant does not follow",
                "take it out of the statement, and let --rejects FILE set the footers aside");
  }
  const std::string line_end = hive_property(properties, "line.delim");
  if (!line_end.empty() && line_end != "\n" && line_end != "\r\n" && line_end != "10") {
    throw Error("Hive's lines end with a line end, not with " + in_quotes(line_end));
  }
  const std::string marks = dialect.delimiters + dialect.escape.value_or('\0');
  if (std::ranges::any_of(marks, [](char c) { return (c & 0x80) != 0 || is_newline(c); })) {
    throw Error("a text file's delimiters must be ASCII characters other than line ends",
                "`tr` can replace them, and --delimiter then names the new one");
  }
}

/// The fields of the line at `offset`; none if the text has ended.
std::vector<std::string> fields_at(Source& source, int64_t offset, const HiveDialect& dialect) {
  TextBlock block;
  for (size_t size = kHeadBytes;; size = longer_block(source, offset, size, line_end(), {})) {
    const bool is_last = read_block(source, offset, size, block).is_last_block;
    const auto line = line_at(block, 0);
    if (!line && is_last) return {};
    if (!line) continue;
    if (std::ranges::count(line->first, dialect.delimiters[0]) >= kMostTextFields) {
      throw Error(too_many_fields());
    }
    const Marks marks{.end = static_cast<int32_t>(line->first.size())};
    Parts parts;
    split_cells(cells_at(block.text(), {&marks, 1}), dialect.delimiters[0], dialect.escape, parts);
    std::vector<std::string> fields;
    for (size_t i = 0; i < parts.count(0); ++i) {
      const Marks field = parts.part(0, i);
      fields.emplace_back(block.view(field.before + 1, field.end));
    }
    return fields;
  }
}

/// Leaves out of the plan the columns that lie in the files' paths.
void place_columns(const ReadRequest& request, HiveTextPlan& plan) {
  const ColumnChoice& choice = request.columns;
  plan.places = columns_in_files(choice);
  plan.is_declared = !choice.is_avro();
  std::vector<std::pair<std::string, int>> keys;
  for (const int place : plan.places) keys.push_back(plan.cells.keys[place]);
  plan.cells.keys = std::move(keys);
  plan.cells.named = plan.places.size();
}

/// Such a table's statement may still give the types of text that was exported from it.
void refuse_other_serde(const arrow::Schema& declared, size_t fields) {
  const std::string serde = hive_property(hive_properties(declared), "serialization.lib");
  if (serde.empty() || fields != 1 || declared.num_fields() - count_hive_partitions(declared) < 2) {
    return;
  }
  throw Error("the table's SerDe is " + in_quotes(serde) + ", which decant does not follow",
              "--from csv --no-header reads quoted fields");
}

std::unique_ptr<Reader> open_hive(const ReadRequest& request) {
  const ReadOptions& options = request.options;
  const ColumnChoice& choice = request.columns;
  const HiveMetadata properties = statement_properties(choice.declared.get());
  HiveTextPlan plan{.dialect = hive_dialect(properties, options),
                    .drops_blank_lines = options.drop_empty_rows};
  plan.dialect.has_lines = true;
  require_readable(properties, plan.dialect);

  std::string encoding = options.encoding;
  if (encoding.empty()) encoding = hive_property(properties, "serialization.encoding");
  std::shared_ptr<Source> source = as_utf8(request.source, encoding, request.name);

  const bool has_header = options.header.value_or(false);
  const int64_t skipped = options.skip_rows.value_or(
      options.header ? 0 : line_count(properties, "skip.header.line.count"));
  Header head{.rules = choice.rules, .has_header = has_header && !choice.declared, .names = {""}};
  if (!choice.declared) {
    head.names = fields_at(*source, after_skipped_lines(*source, skipped), plan.dialect);
    for (size_t i = 0; !has_header && i < head.names.size(); ++i) {
      head.names[i] = fmt::format("_c{}", i);
    }
  } else if (properties.empty()) {
    refuse_other_serde(*choice.declared, fields_at(*source, 0, plan.dialect).size());
  }
  plan.cells = enter_columns(head, request);
  plan.cells.nulls.clear();
  if (choice.declared) place_columns(request, plan);

  TextFile::Layout layout{.first_record =
                              after_skipped_lines(*source, skipped + (has_header ? 1 : 0))};
  layout.bytes_per_record = bytes_per_line(*source, layout.first_record);
  auto file = std::make_unique<HiveTextFile>(std::move(plan), std::move(layout));
  return std::make_unique<TextReader>(request, std::move(source), typing_of_cells(request),
                                      std::move(file));
}

/// A dictionary's entries are printed whether or not a row uses them, so only the rows themselves
/// can show that a value must be refused, and where.
PrintRows make_rows_printer(const arrow::Schema& schema, const HiveDialect& dialect) {
  return [joiner = make_hive_joiner(schema, dialect, "\n"), decodes = false](
             const arrow::RecordBatch& batch, Bytes& out) mutable {
    if (const size_t size = out.size(); !decodes) {
      try {
        return joiner.append_rows(batch, out, [] {});
      } catch (const Error&) {
        out.truncate(size);
        decodes = true;
      }
    }
    joiner.append_rows(*recast(batch, batch.schema()), out, [] {});
  };
}

std::unique_ptr<Writer> create_hive(const WriteRequest& request) {
  return make_text_writer(
      request, {.make_printer = [schema = request.stored,
                                 dialect = hive_dialect(request.options, /*has_lines=*/true)] {
        return make_rows_printer(*schema, dialect);
      }});
}

/// Null unless `--schema` is Hive's, and can be read a second time as a pipe cannot.
SchemaPtr statement_in(const std::string& schema) {
  if (schema.empty()) return nullptr;
  std::error_code unknown;
  if (is_url(schema) || std::filesystem::is_regular_file(schema, unknown)) {
    return in_file(schema, [&] { return parse_hive_schema(read_small_file(schema)); });
  }
  return in_file("--schema", [&] { return parse_hive_schema(schema); });
}

/// Whether the line starts with the names of the table's columns.
bool is_header(std::string line, const arrow::Schema& table, char delimiter) {
  std::vector<std::string> names = table.field_names();
  names.resize(names.size() - static_cast<size_t>(count_hive_partitions(table)));
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  std::erase(line, '"');
  const std::string mark(1, delimiter);
  return lower(line + mark).starts_with(lower(join(names, mark) + mark));
}

}  // namespace

bool has_magic_as_first_field(Source& source, const FileName& name) {
  const bool may_be_hive =
      name.format == nullptr || name.extension == "txt" || name.extension == "hive";
  if (!may_be_hive || source.read_text(0, 4).find('\1') != 3) return false;
  // Each of those headers has a zero, or is in the middle of Avro's schema.
  const std::string head = source.read_text(0, kHeadBytes);
  const std::string_view start = utf8_prefix(head, kHeadBytes / 2);
  return head.find('\n', 5) != std::string::npos && !head.contains('\0') &&
         !head.contains("avro.") && simdutf::validate_utf8(start.data(), start.size());
}

bool is_hive_text(Source& source, const FileName& name, const ReadOptions& options) {
  if (name.format != nullptr && !name.format->delimiter) return false;
  std::string line = source.read_text(0, kHeadBytes);
  line.resize(std::min(line.size(), line.find_first_of("\r\n")));
  const bool has_no_format = name.format == nullptr || name.extension == "txt";
  const bool is_ctrl_a = line.contains('\1') && options.delimiter.value_or('\1') == '\1';
  // Binary files and UTF-16 have a Ctrl-A here and there.
  const std::string_view start = utf8_prefix(line, kHeadBytes / 2);
  const bool is_text = !line.contains('\0') && (!options.encoding.empty() ||
                                                simdutf::validate_utf8(start.data(), start.size()));
  if (has_no_format && is_ctrl_a && is_text) return true;

  const SchemaPtr statement = statement_in(options.schema);
  const HiveMetadata properties = statement_properties(statement.get());
  if (!properties.contains("serialization.lib")) return false;
  if (name.format == nullptr) return true;
  // A table's statement may be given for the types of a CSV file that was exported from it.
  const char delimiter = hive_dialect(properties, options).delimiters[0];
  const bool is_told = options.header.has_value() || options.skip_rows.has_value() ||
                       properties.contains("skip.header.line.count");
  return line.contains(delimiter) && (is_told || !is_header(line, *statement, delimiter));
}

Format hive_format() {
  using enum Codec;
  return {
      .name = "hive",
      .description = "Hive's TEXTFILE",
      .extensions = {"hive"},
      .types = Format::Types::kInferred,
      .has_cells = true,
      .codecs = text_codecs(),
      .own_options = {"--out-escape"},
      .traits = {.appends = true,
                 .splits = true,
                 .is_readable = true,
                 .read_by = {{Engine::kSpark, {kNone, kGzip, kBzip2}},
                             {Engine::kHive, {kNone, kGzip, kBzip2}},
                             {.engine = Engine::kImpala,
                              .codecs = {kNone, kGzip, kZstd},
                              .reads_nested = false}}},
      .rewriting_drops = "the table's own delimiters, escape and text for null",
      .holds = hive_holds,
      .open = open_hive,
      .create = create_hive,
  };
}

}  // namespace decant
