#include "cli/options.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <ranges>

#include "cli/manual.h"
#include "cli/option_group.h"
#include "core/strings.h"
#include "formats/format.h"

// Every option is declared here, once.

namespace decant::cli {
namespace {

using Options = std::vector<Option>;
using Kind = Option::Kind;

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1 || text[0] == '"' || is_newline(text[0]) || (text[0] & 0x80) != 0) {
    throw Error(in_quotes(text) + " cannot be a delimiter",
                "use one ASCII character other than a quote, or the word tab or space");
  }
  return text[0];
}

std::string format_names() {
  std::vector<std::string> names;
  for (const Format& format : formats()) names.emplace_back(format.name);
  return join(names, ", ");
}

std::vector<int64_t> parse_widths(const std::string& list) {
  std::vector<int64_t> widths;
  for (const auto piece : std::views::split(list, ',')) {
    const std::string_view digits = trim(std::string_view(piece));
    int32_t width = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), width);
    if (error != std::errc() || end != digits.end() || width < 1) {
      throw Error("--widths takes whole numbers from 1, not " + in_quotes(digits));
    }
    widths.push_back(width);
  }
  if (widths.empty()) throw Error("--widths is empty");
  return widths;
}

void add_cast_option(Group& group, ReadOptions& read) {
  group.pairs(
      "--cast", "COLUMN=TYPE", read.casts,
      [](const std::string& column, const std::string& type) { return column + "=" + type; },
      "Give a column this type, rounding if need be; may be repeated");
}

void add_read_options(Options& options, ReadOptions& read, bool is_query) {
  Group input(options, "Input");
  input.value("--from", "FORMAT", read.from, "Read as this format: " + format_names());
  input.names("--select", read.select,
              is_query ? "The columns that your real query reads"
                       : "Only these columns or nested fields, in this order");
  input.filled("--where", "EXPR", read.where,
               is_query ? "The SQL condition of your real query"
                        : "Only the rows for which this SQL condition is true");
  input.value("--filename-column", "NAME", read.filename_column,
              "Add a column with the path of each row's file");
  input.count("--limit", 0, [&](int64_t rows) { read.limit = rows; }, "Only the first N rows");
  add_cast_option(input, read);
  input.value("--schema", "FILE", read.schema,
              "Read under this schema: decant's, Avro's, Protobuf's, Thrift's or Hive's");

  Group text(options, "Text input");
  text.text(
      "--delimiter", "CHAR", [&](const std::string& c) { read.delimiter = parse_delimiter(c); },
      "The delimiter, where it is not to be detected; also: tab, space");
  text.flag("--header", read.header, true, "The first row holds the column names");
  text.flag("--no-header", read.header, false, "The first row is data");
  text.count(
      "--skip-rows", 0, [&](int64_t lines) { read.skip_rows = lines; }, "Skip the first N lines");
  text.repeated("--null", "TEXT", read.nulls, "Read this as null; may be repeated");
  text.flag("--no-quotes", read.quotes, false, "A double quote is an ordinary character");
  text.flag("--drop-empty-rows", read.drop_empty_rows, true, "Leave out rows of bare delimiters");
  text.value("--encoding", "NAME", read.encoding,
             "The encoding, if not UTF-8 or UTF-16 with a byte order mark");
  text.value("--date-format", "FORMAT", read.date_format,
             "How dates are written, such as %d/%m/%Y");
  text.text(
      "--decimal", "CHAR",
      [&](const std::string& mark) {
        if (mark != "." && mark != ",")
          throw Error("--decimal takes '.' or ',', not " + in_quotes(mark));
        read.decimal = mark[0];
      },
      "The decimal mark, . or , (the other may group thousands)");
  text.value("--records", "PATH", read.records,
             "The array of rows inside a JSON document, such as data.items");
  text.value("--rejects", "FILE", read.rejects,
             "Set bad rows aside in FILE, as JSON Lines, and go on");

  Group own(options, "Input in one format");
  own.filled("--table", "NAME", read.table, "Which table of a file that has several");
  own.filled("--row", "NAME", read.row, "XML: the element, or path of elements, that is a row");
  own.add(
      "--widths", Kind::kCounts, "N,N",
      [&](const std::string& list) { read.widths = parse_widths(list); },
      "Fixed-width text: the width of each column");
  own.filled("--layout", "FILE", read.layout,
             "Fixed-width text: a CSV of column, start and length");
  own.filled("--catalog", "FILE", read.catalog, "Ion: the shared symbol tables");
  own.flag("--follow-links", read.follow_links, true,
           "HDF5, HDF4, Delta Lake: read other files that it names");
  own.flag("--keep-secrets", read.keep_secrets, true, "HAR: redact nothing");
  own.filled("--message", "NAME", read.message, "Protobuf, Thrift: the type of the records");
  own.filled("--serde", "text|binary", read.serde,
             "RCFile: how its values are stored; also: binary:gregorian");
  own.filled("--nested-delimiters", "CHARS", read.nested_delimiters,
             "Hive text: what parts items, then keys from values, and so on");
  own.text(
      "--escape", "CHAR", [&](const std::string& c) { read.escape = parse_delimiter(c); },
      "Hive text: what the table is ESCAPED BY");
  own.count(
      "--version", 0, [&](int64_t version) { read.version = version; },
      "Delta Lake: the table as of this version");
}

void add_transform_options(Options& options, Transforms& transforms) {
  Group steps(options, "Transforms");
  steps.names("--explode", transforms.explode, "One row for each item of these lists");
  steps.flag("--flatten", transforms.flatten, true, "A column for each field of a struct");
  steps.pairs(
      "--rename", "OLD=NEW", transforms.renames,
      [](const std::string& old, const std::string& name) {
        return quoted_name(old) + "=" + quoted_name(name);
      },
      "Rename a column; may be repeated");
  steps.pairs(
      "--derive", "NAME=EXPR", transforms.derives,
      [](const std::string& name, const std::string& sql) { return quoted_name(name) + "=" + sql; },
      "Compute a column; may be repeated");
  steps.repeated("--check", "EXPR", transforms.checks,
                 "Stop at a row that fails this, or send it to --rejects; may be repeated");
  steps.flag("--distinct", transforms.distinct, true, "Leave out repeated rows");
  steps.names("--distinct-on", transforms.distinct_on, "One row for each value of these columns");
  steps.value("--keep", "first|last", transforms.keep, "Which of those rows (default: first)");
  steps.names("--group-by", transforms.group_by, "One row for each group, with what --agg names");
  steps.repeated("--agg", "LIST", transforms.aggregates,
                 "Of count, sum, min, max and mean, such as 'count(*), total=sum(fare)'");
  steps.names("--sort-by", transforms.sort_by, "Sort by these columns; A:desc reverses one");
}

void add_file_options(Options& options, WriteOptions& write) {
  Group files(options, "Output files");
  files.names("--partition-by", write.partition_by, "Write a folder for each value, as A=1/B=2/");
  files.size(
      "--max-file-size", [&](int64_t bytes) { write.max_file_size = bytes; },
      "Write a folder of files that are at most about this large");
  files.flag("--verify", write.verify, true, "Read the output back and compare, before it appears");
  files.flag("--in-place", write.in_place, true, "Compact the one input folder; it is verified");
}

void add_write_options(Options& options, WriteOptions& write) {
  Group output(options, "Output");
  output.value("--to", "FORMAT", write.to, "Write this format");
  output.value("--compression", "NAME[:LEVEL]", write.compression,
               "none, snappy, zstd, lz4, gzip, bzip2, xz or brotli, as the format allows");
  output.count(
      "--row-group-size", 1, [&](int64_t rows) { write.row_group_size = rows; },
      "Rows in each Parquet row group, ORC stripe or Feather batch");
  output.size(
      "--stripe-size", [&](int64_t bytes) { write.stripe_size = bytes; },
      "Bytes of values in each ORC stripe, such as 64MB");
  output.names("--bloom", write.bloom, "Write Parquet or ORC bloom filters for these columns");
  output.value("--avro-schema", "FILE", write.avro_schema, "Write Avro with this schema");
  output.filled("--out-table", "NAME", write.table, "The name of the HDF5 table");
  output.filled("--out-row", "NAME", write.row, "The name of XML's row element");
  output.filled("--out-schema", "FILE", write.schema, "Write Protobuf or Thrift with this schema");
  output.filled("--out-message", "NAME", write.message, "The type of the records in that schema");
  output.filled("--out-serde", "text|binary", write.serde, "How an RCFile stores its values");
  output.filled("--compress-by", "block|record", write.compress_by,
                "What a SequenceFile compresses at a time (default: block)");
  output.flag("--append", write.append, true, "Add the rows to an Avro file, or files to a folder");
  output.flag("--merge-schema", write.merge_schema, true, "Let a Delta table gain columns");

  Group text(options, "Delimited output");
  text.text(
      "--out-delimiter", "CHAR",
      [&](const std::string& c) { write.delimiter = parse_delimiter(c); },
      "The delimiter; also: tab, space");
  text.value("--out-null", "TEXT", write.null, "Write this for null, instead of nothing");
  text.flag("--no-out-header", write.header, false, "Leave out the row of column names");
  text.flag("--escape-formulas", write.escape_formulas, true,
            "Put ' before text that a spreadsheet would run as a formula");
  text.text(
      "--out-escape", "CHAR", [&](const std::string& c) { write.escape = parse_delimiter(c); },
      "Hive text: put this before a delimiter in a value");
}

void add_run_options(Options& options, Arguments& arguments) {
  static constexpr int64_t kMostThreads = 4096;
  Group running(options, "Running");
  const auto overwrite = [&](const std::string& what) {
    if (what != "true" && what != "all") throw Error("--overwrite takes no value, or =all");
    arguments.run.overwrite = true;
    arguments.run.overwrite_all = what == "all";
  };
  running.add("--overwrite", Kind::kFlagOrText, {}, overwrite,
              "Replace files, or the partitions written; =all, the whole data set");
  running.flag("--explain", arguments.explain, true, "Say what was read and what was skipped");
  running.count(
      "--threads", 1,
      [&](int64_t threads) {
        arguments.run.threads = static_cast<int>(std::min(threads, kMostThreads));
      },
      "Worker threads (default: one for each core)");
  running.size(
      "--memory", [&](int64_t bytes) { arguments.run.memory = bytes; },
      "Memory to aim for, such as 512MB (default: 128MB a thread)");
  running.flag("-q,--quiet", arguments.quiet, true, "No progress, notices or summary");
}

double parse_price(const std::string& text) {
  double price = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, price);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(price) ||
      std::signbit(price)) {
    throw Error("--price-per-gb takes a number such as 0.023, not " + in_quotes(text));
  }
  return price;
}

void add_advice_options(Options& options, AdviseOptions& advise) {
  Group wishes(options, "What matters");
  wishes.filled("--workload", "NAME", advise.workload,
                "analytics, write-heavy, full-scan, archive or exchange");
  wishes.names("--engine", advise.engines,
               "What must read it: " + fmt::to_string(fmt::join(kEngineNames, ", ")));
  wishes.names("--needs", advise.needs,
               "Of append, schema-evolution, splittable and human-readable");

  Group trials(options, "Measuring");
  trials.names("--formats", advise.formats, "The candidates, each FORMAT[:CODEC[:LEVEL]], or all");
  trials.flag("--full", advise.full, true, "Measure the whole input, not a sample");
  trials.count(
      "--sample-rows", 1, [&](int64_t rows) { advise.sample_rows = rows; }, "Rows in the sample");
  trials.size(
      "--storage-speed", [&](int64_t bytes) { advise.storage_speed = bytes; },
      "Bytes that storage moves in a second, for each core (default: 200MB)");

  Group cost(options, "Cost");
  cost.count(
      "--rows-per-day", 1, [&](int64_t rows) { advise.rows_per_day = rows; },
      "Rows that arrive each day");
  cost.filled("--retention", "TIME", advise.retention,
              "How long rows are kept, such as 90d, 6w, 18m or 7y");
  cost.add(
      "--price-per-gb", Kind::kAmount, "PRICE",
      [&](const std::string& text) { advise.price_per_gb = parse_price(text); },
      "Of keeping a gigabyte for a month, in any currency");
}

void add_pack_options(Options& options, Arguments& arguments) {
  PackOptions& pack = arguments.pack;
  Group files(options, kGeneralHeading);
  files.value("--compression", "NAME[:LEVEL]", pack.compression,
              "deflate (the default), gzip, snappy, lz4, zstd, bzip2 or none");
  files.filled("--compress-by", "block|record", pack.compress_by,
               "Compress several files at a time (the default), or each alone");
  files.flag("--follow-links", pack.follow_links, true,
             "Pack what a link leads to, under its name");
  files.flag("--skip-special", pack.skip_special, true,
             "Leave out links, pipes, sockets and devices");
  files.flag("--verify", pack.verify, true, "Read the output back and compare, before it appears");
  add_run_options(options, arguments);
}

void add_unpack_options(Options& options, Arguments& arguments) {
  Group files(options, kGeneralHeading);
  files.filled("--where", "EXPR", arguments.unpack.where,
               "Only the files for which this SQL condition on key is true");
  add_run_options(options, arguments);
}

}  // namespace

Operands operands_of(const Command& command) {
  if ((command.takes & kPacking) != 0) return {"PATH", "The folder, and then the file to write"};
  if ((command.takes & kUnpacking) != 0) {
    return {"PATH", "One SequenceFile or more, and then the folder"};
  }
  if (&command == &kCompletions) return {"SHELL", "bash, fish or zsh"};
  if ((command.takes & kInputs) == 0) return {};
  return {"INPUT", "Files, folders, globs or URLs; - is standard input"};
}

std::vector<Option> options_of(const Command& command, Arguments& arguments) {
  const uint16_t takes = command.takes;
  Options options;
  Group general(options, kGeneralHeading);
  if ((takes & kOutputPath) != 0)
    general.value("-o,--output", "OUTPUT", arguments.output, "The file to write");
  if ((takes & kRowCount) != 0) {
    general.count(
        "-n,--rows", 0, [&](int64_t rows) { arguments.head_rows = rows; },
        "How many rows (default: 10)");
  }
  if ((takes & kReport) != 0) general.flag("--json", arguments.json, true, "Report as JSON");
  if ((takes & kLanguage) != 0) {
    general.filled("--as", "LANGUAGE", arguments.language,
                   "For other tools: avro, arrow, hive, json-schema, sql, proto or thrift");
  }
  if ((takes & kMode) != 0) {
    general.filled("--mode", "MODE", arguments.mode,
                   "backward, forward or full, each also with -transitive, or none");
  }
  if ((takes & kScan) != 0) {
    general.flag("--scan", arguments.scan, true, "Read the values, for exact ranges and nulls");
  }
  if ((takes & kMatching) != 0) {
    DiffOptions& diff = arguments.diff;
    general.flag("--unordered", diff.unordered, true, "The rows may be in any order");
    general.names("--key", diff.key, "Match the rows by these columns");
    general.count(
        "--show", 0, [&](int64_t count) { diff.show = count; },
        "How many differences to show (default: 10)");
  }
  const bool advises = (takes & kAdvice) != 0;
  if (advises) {
    general.filled("--report", "FILE.html", arguments.report, "Also write a page with charts");
    add_advice_options(options, arguments.advise);
  }
  if ((takes & kPacking) != 0) add_pack_options(options, arguments);
  if ((takes & kUnpacking) != 0) add_unpack_options(options, arguments);
  if ((takes & kBatches) != 0) add_cast_option(general, arguments.read);
  if ((takes & kInputs) != 0) add_read_options(options, arguments.read, /*is_query=*/advises);
  if ((takes & kTransforms) != 0) add_transform_options(options, arguments.read.transforms);
  if ((takes & kWriting) != 0) add_write_options(options, arguments.write);
  if ((takes & kOutputPath) != 0) add_file_options(options, arguments.write);
  if ((takes & (kInputs | kBatches)) != 0) add_run_options(options, arguments);
  return options;
}

}  // namespace decant::cli
