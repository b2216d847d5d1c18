#include "formats/csv/sniff.h"

#include <arrow/type.h>

#include <algorithm>
#include <span>

#include "core/strings.h"
#include "formats/text/text_file.h"
#include "values/evidence.h"

namespace decant {
namespace {

using Records = std::span<const SplitRecord>;

constexpr size_t kMostRecords = 200;
constexpr size_t kMostTitles = 8;

/// The file's first records under one dialect, without blank lines.
struct Reading {
  Dialect dialect;
  std::vector<SplitRecord> records;
  size_t titles = 0;     // How many of them have at most one filled cell, before one with more.
  double agreement = 0;  // The share of the rest that is as wide as its first.
};

Reading read_as(std::string_view text, size_t at, const Dialect& dialect, bool may_have_titles) {
  Reading reading{.dialect = dialect};
  std::vector<SplitRecord>& records = reading.records;
  while (records.size() < kMostRecords) {
    std::optional<SplitRecord> record = split_record(text, at, dialect);
    if (!record) break;
    at = record->end;
    if (!record->is_blank()) records.push_back(std::move(*record));
  }
  if (records.empty()) return reading;

  const auto first_wide = std::ranges::find_if(records, [](auto& r) { return r.filled() > 1; });
  const auto share = [](Records rows) {
    const auto agrees = [&](const SplitRecord& row) {
      return row.fields.size() == rows[0].fields.size() && !row.has_text_after_quote;
    };
    return static_cast<double>(std::ranges::count_if(rows, agrees)) /
           static_cast<double>(rows.size());
  };
  const Records table(first_wide, records.end());
  if (may_have_titles && table.size() > 1 && share(table) > 0.9) {
    reading.titles = records.size() - table.size();
    reading.agreement = share(table);
  } else if (records[0].fields.size() > 1) {
    reading.agreement = share(records);
  }
  return reading;
}

/// In order of preference. A tab or a semicolon in every line is rarely an accident; a comma may
/// be.
std::vector<Dialect> candidates(std::optional<char> named, char usual, bool quotes) {
  const std::string delimiters = named ? std::string(1, *named) : usual == ' ' ? "\t;,| " : "\t;,|";
  std::vector<Dialect> dialects;
  for (const char delimiter : delimiters) {
    // Aligned columns can agree by chance under single spaces too, so runs come first.
    if (delimiter == ' ') dialects.push_back({.delimiter = ' ', .quotes = quotes, .runs = true});
    dialects.push_back({.delimiter = delimiter, .quotes = quotes});
  }
  return dialects;
}

bool is_typed(const Evidence& evidence) {
  const arrow::Type::type id = evidence.verdict(false).type->id();
  return id != arrow::Type::STRING && id != arrow::Type::BOOL;
}

class Sniffer {
 public:
  Sniffer(const ReadOptions& options, char usual) : options_(options), usual_(usual) {}

  /// Nothing if the block is too short to tell.
  std::optional<CsvHead> sniff(const TextBlock& block, bool is_whole) {
    block_ = &block;
    text_ = block.view(0, block.size());
    size_t start = skip_lines(0, options_.skip_rows.value_or(0));
    std::optional<char> named = options_.delimiter;
    const std::string_view line = text_.substr(start, skip_lines(start, 1) - start);
    const size_t hint = line.starts_with('"') ? 1 : 0;
    if (line.size() > hint + 5 && equals_ignoring_case(line.substr(hint, 4), "sep=") &&
        is_newline(line[std::min(2 * hint + 5, line.size() - 1)])) {
      named = named.value_or(line[hint + 4]);
      start += line.size();
    }

    const Reading reading = best_reading(start, named);
    if (reading.records.size() < 2 && !is_whole) return std::nullopt;
    head_ = {.dialect = reading.dialect,
             .rules = {.semicolons = reading.dialect.delimiter == ';',
                       .decimal = options_.decimal,
                       .date_format = options_.date_format},
             .has_header = options_.header.value_or(true)};
    if (reading.records.empty()) return without_records(start);
    describe(Records(reading.records).subspan(skip_titles(reading)), start);
    return std::move(head_);
  }

 private:
  [[nodiscard]] size_t skip_lines(size_t at, int64_t count) const {
    for (; count > 0 && at < text_.size(); --count) {
      at = std::min(text_.find_first_of("\r\n", at), text_.size() - 1);
      at = after_line_end(text_, at);
    }
    return at;
  }

  [[noreturn]] void refuse(size_t position, std::string reason, std::string hint) const {
    const std::string_view line =
        text_.substr(position, text_.find_first_of("\r\n", position) - position);
    require_utf8(*block_, 0, static_cast<int32_t>(position + line.size()));
    throw Error(Problem{.reason = std::move(reason),
                        .hint = std::move(hint),
                        .line = 1 + lines_before(*block_, static_cast<int32_t>(position)),
                        .text = std::string(line)});
  }

  [[nodiscard]] Reading best_reading(size_t start, std::optional<char> named) const {
    const bool may_have_titles = !options_.skip_rows && options_.header != false;
    std::optional<Reading> best;
    const auto rank = [](const Reading& reading) {
      const bool has_lone_cells = reading.titles > 0 && reading.records[0].fields.size() == 1;
      const bool cuts_quotes = std::ranges::any_of(reading.records, &SplitRecord::has_stray_quote);
      // Rows that agree below a title are weaker proof than rows that agree from the top.
      return reading.agreement * (has_lone_cells ? 0.9 : 1) * (cuts_quotes ? 0.999 : 1);
    };
    for (const Dialect& dialect : candidates(named, usual_, options_.quotes)) {
      if (!text_.contains(dialect.delimiter)) continue;
      Reading reading = read_as(text_, start, dialect, may_have_titles);
      const bool splits_further =
          best && dialect.delimiter == '|' && best->dialect.delimiter == ',' &&
          rank(reading) == rank(*best) &&
          reading.records.back().fields.size() > best->records.back().fields.size();
      if (splits_further || rank(reading) > (best ? rank(*best) : 0)) best = std::move(reading);
    }
    if (best) return std::move(*best);
    const char delimiter = named.value_or(usual_ == ' ' ? '\t' : usual_);
    return read_as(text_, start, {.delimiter = delimiter, .quotes = options_.quotes}, false);
  }

  CsvHead without_records(size_t start) {
    const size_t first = text_.find_first_not_of(" \t\r\n", start);
    if (first != std::string_view::npos) {
      refuse(first, "a quote opens here and never closes", "--no-quotes reads quotes as text");
    }
    head_.first_record = static_cast<int64_t>(start);
    if (options_.header == false && start < text_.size()) head_.names.resize(1);
    return std::move(head_);
  }

  void observe(Evidence& evidence, const SplitField& field) const {
    if (!std::ranges::contains(options_.nulls, trim(field.text))) {
      evidence.observe(field.text, head_.rules);
    }
  }

  [[nodiscard]] Evidence evidence_below(Records table, size_t column) const {
    Evidence evidence;
    for (const SplitRecord& row : table.subspan(1)) {
      if (row.fields.size() == table[0].fields.size()) observe(evidence, row.fields[column]);
    }
    return evidence;
  }

  struct FirstRow {
    size_t names = 0;        // Cells that can only be text.
    size_t over_typed = 0;   // Of those, the ones above a numeric or date column.
    size_t fitting = 0;      // Cells that fit such a column below them...
    size_t not_fitting = 0;  // ...and that do not.
  };

  [[nodiscard]] FirstRow judge_first_row(Records table) const {
    FirstRow row;
    for (size_t i = 0; i < table[0].fields.size(); ++i) {
      const SplitField& field = table[0].fields[i];
      Evidence alone;
      observe(alone, field);
      row.names += alone.is_text() ? 1 : 0;
      Evidence evidence = evidence_below(table, i);
      if (!is_typed(evidence)) continue;
      row.over_typed += alone.is_text() ? 1 : 0;
      evidence.merge(alone);
      // pandas and R leave the name of their index column empty.
      const bool is_index = i == 0 && trim(field.text).empty();
      ++(is_typed(evidence) && !is_index ? row.fitting : row.not_fitting);
    }
    return row;
  }

  /// How many records are titles. Refuses where they could as well be a header or data.
  size_t skip_titles(const Reading& reading) {
    if (reading.titles == 0) return 0;
    const Records titles = Records(reading.records).first(reading.titles);
    const Records table = Records(reading.records).subspan(reading.titles);
    const FirstRow next = judge_first_row(table);
    const size_t width = table[0].fields.size();
    const bool is_header = next.names == table[0].filled() && next.names + 1 >= width;

    // A spreadsheet pads a title with delimiters, and then it looks like a header with one name.
    const bool padded = titles[0].fields.size() > 1;
    const bool starts_empty = titles[0].filled() == 1 && trim(titles[0].fields[0].text).empty();
    const bool is_proven = next.over_typed > 0 && (is_header || !padded);
    if (padded && !is_proven && (!is_header || starts_empty || width == 2)) return 0;

    const bool is_set_apart = titles.back().end < table[0].begin || titles.back().filled() == 0;
    const bool is_prose = width > 2 && trim(titles[0].fields[0].text).contains(' ');
    // "Main Street, Flat B" is likelier one value than two names.
    const bool is_phrase = !padded && !is_set_apart && table[0].fields.back().text.starts_with(' ');
    if (titles.size() > kMostTitles || is_phrase ||
        !(is_proven || (is_header && (is_set_apart || is_prose)))) {
      refuse(
          titles[0].begin, "this line could be a title above the header, or the header itself",
          "say which with --skip-rows N (0 if it is the header, then with --delimiter if need be)");
    }
    for (const SplitRecord& title : titles) {
      for (const SplitField& field : title.fields) {
        if (!trim(field.text).empty())
          head_.notices.push_back("skipped the title " + in_quotes(field.text));
      }
    }
    return titles.size();
  }

  void describe(Records table, size_t start) {
    const SplitRecord& first = table[0];
    if (first.has_text_after_quote) {
      refuse(first.begin, "a field goes on after its closing quote",
             "--delimiter names the delimiter, and --no-quotes reads quotes as text");
    }
    if (!options_.header && options_.schema.empty()) {
      const FirstRow row = judge_first_row(table);
      if (table.size() == 1 && row.names == 0 && first.filled() > 0) {
        head_.notices.emplace_back(
            "its only row is taken for the header; --no-header reads it as data");
      }
      if (row.fitting > 0 && row.not_fitting == 0) {
        refuse(first.begin, "the first row looks like data, but could be the header",
               "say which with --header or --no-header");
      }
    }
    for (const SplitField& field : first.fields) {
      head_.names.emplace_back(!head_.has_header ? ""
                               : field.quoted    ? field.text
                                                 : trim(field.text));
    }
    head_.first_record = static_cast<int64_t>(head_.has_header ? first.end : start);
    const Records rows = table.size() > 1 ? table.subspan(1) : table;
    head_.bytes_per_record =
        static_cast<double>(rows.back().end - rows[0].begin) / static_cast<double>(rows.size());
  }

  const ReadOptions& options_;
  char usual_;
  const TextBlock* block_ = nullptr;
  std::string_view text_;
  CsvHead head_;
};

}  // namespace

CsvHead sniff_csv(Source& source, const ReadOptions& options, char usual) {
  const int64_t start = start_of_text(source);
  TextBlock block;
  for (size_t size = size_t{64} << 10; size <= kLongestRecord; size *= 4) {
    const Range range = read_block(source, start, size, block);
    if (auto head = Sniffer(options, usual).sniff(block, range.is_last_block)) {
      // The line end that a last block gets is not in the file.
      const int64_t real_size = block.size() - (range.lacks_line_end ? 1 : 0);
      head->first_record = start + std::min(head->first_record, real_size);
      return std::move(*head);
    }
  }
  throw Error("the first two records are longer than 256 MB",
              "if a quote never closes, --no-quotes reads quotes as text");
}

}  // namespace decant
