#include "engine/output/in_place.h"

#include <fmt/format.h>

#include <array>

#include "core/check.h"
#include "engine/input/input.h"

namespace decant {
namespace {

/// Elsewhere these choose what to work on, so they may be meant as "compact only this".
void require_all_rows(const ReadOptions& read) {
  if (!read.table.empty() || !read.row.empty()) {
    throw Error(fmt::format("--in-place would delete all that {} leaves out",
                            read.table.empty() ? "--row" : "--table"),
                "to delete it, add --overwrite=all");
  }
  if (read.where.empty() && !read.limit) return;
  throw Error(fmt::format("--in-place would delete the rows that {} leaves out",
                          read.limit ? "--limit" : "--where"),
              "to compact one partition, name its folder; to delete them, add --overwrite=all");
}

/// The next reader would give the same options, and misread the new files.
void require_same_reading(const ReadOptions& read, const WriteOptions& write,
                          const Format& format) {
  const bool has_cells = format.delimiter.has_value();
  if (has_cells && read.header == false && write.header) {
    throw Error("--in-place would add a header to files that have none",
                fmt::format("--no-out-header leaves it out, and --to {} adds it", format.name));
  }

  const std::array<std::pair<std::string_view, bool>, 7> outdated{{
      {"--delimiter", read.delimiter && !write.delimiter && read.delimiter != format.delimiter},
      {"--skip-rows", read.skip_rows.value_or(0) > 0},
      {"--no-quotes", !read.quotes},
      {"--encoding", !read.encoding.empty()},
      {"--date-format", !read.date_format.empty()},
      {"--decimal", read.decimal.value_or('.') != '.'},
      {"--records", !read.records.empty()},
  }};
  for (const auto& [option, is_given] : outdated) {
    if (!is_given) continue;
    throw Error(fmt::format("--in-place would rewrite the files so that {} is wrong", option),
                fmt::format("--to {} consents to that", format.name));
  }
}

}  // namespace

void require_in_place_consent(const ReadOptions& read, const WriteOptions& write,
                              const RunOptions& run, const Format& format) {
  if (!run.overwrite_all) require_all_rows(read);
  if (write.to.empty() && !format.rewriting_drops.empty()) {
    throw Error(fmt::format("--in-place would drop {}", format.rewriting_drops),
                fmt::format("--to {} consents to that", format.name));
  }
  if (write.to.empty() && !format.schema_drops.empty() && !read.schema.empty()) {
    throw Error(fmt::format("--in-place with --schema would drop {}", format.schema_drops),
                fmt::format("without --schema the records stay as they are; --to {} consents",
                            format.name));
  }
  if (write.to.empty() && format.is_text()) require_same_reading(read, write, format);
}

void require_redaction_consent(std::span<const FoundFile> files, const ReadOptions& read,
                               const RunOptions& run) {
  if (read.keep_secrets || run.overwrite_all) return;
  for (const FoundFile& file : files) {
    const Format* format = FileName(file.path).format;
    if (format == nullptr || format->is_text()) format = open_input(file.path, read).format;
    if (format->types != Format::Types::kRequests) continue;
    throw Error("--in-place would delete all that is redacted on reading HAR",
                "--keep-secrets keeps it; to delete it, add --overwrite=all");
  }
}

}  // namespace decant
