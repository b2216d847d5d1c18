#include "formats/csv/sniff.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "core/strings.h"
#include "formats/csv/csv_decoder.h"
#include "formats/csv/preamble.h"
#include "formats/text/line.h"
#include "formats/text/text_file.h"
#include "values/number.h"

namespace decant {
namespace {

using Records = std::span<const SplitRecord>;

constexpr size_t kMostRecords = 200;
constexpr size_t kMostFields = 500'000;
constexpr size_t kMostTitles = 8;
constexpr const char* kTitleHint =
    "say which with --skip-rows N (0 if it is the header, then with --delimiter if need be)";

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
  for (size_t fields = 0; records.size() < kMostRecords && fields < kMostFields;) {
    std::optional<SplitRecord> record = split_record(text, at, dialect);
    if (!record) break;
    at = record->end;
    if (record->is_blank()) continue;
    fields += record->fields.size();
    records.push_back(std::move(*record));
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

/// As in `1, "Smith, Ann"`.
bool has_spaced_quotes(const Reading& reading) {
  const auto is_spaced = [](const SplitField& field) {
    return !field.quoted && field.text.starts_with(' ') && trim(field.text).starts_with('"');
  };
  return reading.dialect.quotes && std::ranges::any_of(reading.records, [&](const auto& record) {
           return std::ranges::any_of(record.fields, is_spaced);
         });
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

/// Whether a file's only line has values rather than names: numbers, strings as Python prints them,
/// or many that repeat. Years after a name are names.
bool is_flattened_table(const SplitRecord& record) {
  constexpr size_t kFewestWithRepeats = 6;
  std::set<std::string_view> seen;
  bool has_name = false;
  for (const SplitField& field : record.fields) {
    const std::string_view text = trim(field.text);
    const bool is_year = text.size() == 4 && (text.starts_with("19") || text.starts_with("20"));
    const bool is_number = scan_number(text) && std::ranges::any_of(text, is_digit);
    const bool is_printed = text.size() > 2 && text.ends_with('\'') &&
                            (text.starts_with('\'') || text.substr(1).starts_with('\''));
    const bool is_repeat = !text.empty() && !seen.insert(text).second;
    if ((is_number && !field.quoted && !(is_year && has_name)) || is_printed ||
        (is_repeat && record.fields.size() >= kFewestWithRepeats)) {
      return record.fields.size() > 1;
    }
    has_name |= !is_number;
  }
  return false;
}

class Sniffer {
 public:
  Sniffer(const ReadOptions& options, char usual) : options_(options), usual_(usual) {}

  /// Nothing if the block is too short to tell.
  std::optional<CsvHead> sniff(const TextBlock& block, const Range& range) {
    block_ = &block;
    lacks_line_end_ = range.lacks_line_end;
    text_ = block.view(0, block.size());
    head_.has_header = options_.header.value_or(true);
    if (const auto what = other_document(text_); what && !options_.header) {
      throw Error(fmt::format("this is {}, not delimited text", *what),
                  "save the table as CSV; --header reads the file as it is");
    }
    const Preamble preamble = preamble_of(text_, head_.has_header);
    const std::optional<char> named = options_.delimiter ? options_.delimiter : preamble.delimiter;
    const size_t start = preamble.size;

    Reading reading = best_reading(start, named);
    const size_t wanted = text_.size() < kLargestBlindBlock ? 2 : 1;
    if (reading.records.size() < wanted && !range.is_last_block) return std::nullopt;
    head_.rules = {.semicolons = reading.dialect.delimiter == ';',
                   .decimal = options_.decimal,
                   .date_format = options_.date_format};
    drop_comment_mark(start, named, reading);
    head_.dialect = reading.dialect;
    if (reading.records.empty()) return without_records(start);
    describe(Records(reading.records).subspan(skip_titles(reading)), start);
    return std::move(head_);
  }

 private:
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
      if (has_spaced_quotes(reading)) {
        const Dialect spaced{.delimiter = dialect.delimiter, .spaced = true};
        Reading other = read_as(text_, start, spaced, may_have_titles);
        if (rank(other) >= rank(reading)) reading = std::move(other);
      }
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

  [[nodiscard]] FirstRow judge_first_row(Records table) const {
    return {table, head_.rules, options_.nulls};
  }

  /// `numpy.savetxt` puts "# " before its header. Reads again from after that, unless the mark
  /// seems to start a name ("# of rooms"), to be one, to start a title, or to be usual in the file.
  void drop_comment_mark(size_t start, std::optional<char> named, Reading& reading) {
    const std::string_view text = text_.substr(start);
    if (options_.header || !text.starts_with("# ") ||
        equals_ignoring_case(text.substr(0, 5), "# of ") ||
        text.find_first_of(" \t\r\n,;|", 2) == 2) {
      return;
    }
    Reading bare = best_reading(start + 2, named);
    const Records rows = bare.records;
    const bool is_a_name = reading.agreement > std::max(bare.agreement, 0.5);
    const auto has_mark = [](const SplitField& field) {
      return trim(field.text).starts_with("# ");
    };
    if (rows.empty() || bare.titles > 0 || is_a_name ||
        std::ranges::any_of(rows[0].fields, has_mark) ||
        (rows.size() > 1 && has_mark(rows.back().fields[0]) && has_mark(rows[1].fields[0])) ||
        (rows.size() > 2 && judge_first_row(rows.subspan(1)).over_typed > 0)) {
      return;
    }
    head_.notices.emplace_back(
        "the '# ' before the header is not taken for part of a name; --header keeps it");
    reading = std::move(bare);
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
    const bool is_set_apart = titles.back().end < table[0].begin || titles.back().filled() == 0;
    const bool is_doubtful = padded && !is_proven && width == 2;
    if (padded && !is_proven && (!is_header || starts_empty)) return 0;
    if (is_doubtful && !is_set_apart) return 0;

    const bool is_prose = width > 2 && trim(titles[0].fields[0].text).contains(' ');
    // "Main Street, Flat B" is likelier one value than two names.
    const bool is_phrase = !padded && !is_set_apart && table[0].fields.back().text.starts_with(' ');
    if (titles.size() > kMostTitles || is_phrase || is_doubtful ||
        !(is_proven || (is_header && (is_set_apart || is_prose)))) {
      refuse(titles[0].begin, kLooksLikeTitle, kTitleHint);
    }
    for (const SplitRecord& title : titles) {
      for (const SplitField& field : title.fields) {
        if (!trim(field.text).empty())
          head_.notices.push_back("skipped the title " + in_quotes(field.text));
      }
    }
    return titles.size();
  }

  /// A rule or a second row of names would be read as data, and make every column text.
  void check_second_row(Records table) {
    if (is_rule(table[1], table[0]) && std::ranges::none_of(options_.nulls, is_dashes)) {
      refuse(table[1].begin, "this line looks like a rule below the header",
             "--from fixed-width reads aligned tables, and --header reads it as a row");
    }
    const size_t width = table[0].fields.size();
    if (options_.skip_rows || width < 2 || table[1].fields.size() != width) return;
    const FirstRow second = judge_first_row(table.subspan(1));
    if (second.names < width || second.over_typed == 0) return;
    // A spreadsheet leaves empty all but the first of the cells that a heading spans.
    const auto is_spanned = [](const SplitField& field) {
      return !field.quoted && field.text.empty();
    };
    if (std::ranges::any_of(table[0].fields | std::views::drop(1), is_spanned)) {
      refuse(table[0].begin, kLooksLikeTitle, kTitleHint);
    }
    if (table.size() > 3) {
      head_.notices.emplace_back(
          "the row below the header looks like names too; --skip-rows 1 takes it for the header");
    }
  }

  void describe(Records table, size_t start) {
    const SplitRecord& first = table[0];
    if (first.has_text_after_quote) {
      refuse(first.begin, "a field goes on after its closing quote",
             "--delimiter names the delimiter, and --no-quotes reads quotes as text");
    }
    if (!options_.header && options_.schema.empty()) {
      const FirstRow row = judge_first_row(table);
      if (table.size() == 1 && lacks_line_end_ && is_flattened_table(first)) {
        refuse(
            first.begin,
            "the values are all on one line, as ndarray.tofile writes them, so nothing says "
            "where a row ends",
            "numpy.savetxt keeps the rows; --no-header reads this as one row, --header as names");
      }
      if (table.size() == 1 && row.names == 0 && first.filled() > 0) {
        head_.notices.emplace_back(kLoneRowNotice);
      }
      if (row.looks_like_data()) refuse(first.begin, kLooksLikeData, kHeaderHint);
      if (table.size() > 1) check_second_row(table);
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
  bool lacks_line_end_ = false;
  CsvHead head_;
};

}  // namespace

CsvHead sniff_csv(Source& source, const ReadOptions& options, char usual) {
  const int64_t skipped = options.skip_rows.value_or(0);
  const int64_t start = after_skipped_lines(source, skipped);
  TextBlock block;
  for (size_t size = size_t{64} << 10;;) {
    const Range range = read_block(source, start, size, block);
    try {
      if (auto head = Sniffer(options, usual).sniff(block, range)) {
        // The line end that a last block gets is not in the file.
        const int64_t real_size = block.size() - (range.lacks_line_end ? 1 : 0);
        head->first_record = start + std::min(head->first_record, real_size);
        return std::move(*head);
      }
    } catch (Error& error) {
      if (auto& line = error.problem().line) *line += skipped;
      throw;
    }
    const std::string delimiters = options.delimiter ? std::string{*options.delimiter} : "\t;,|";
    size = longer_block(source, start, size, csv_record_end(delimiters, {.quotes = options.quotes}),
                        {.hint = kOpenQuoteHint, .line = 1 + skipped});
  }
}

}  // namespace decant
