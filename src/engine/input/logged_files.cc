#include "engine/input/logged_files.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/input/input.h"
#include "formats/table_log.h"

namespace decant {

void require_suitable_options(std::span<const FoundFile> files, const ReadOptions& options) {
  const Format* const from = options.from.empty() ? nullptr : &format_named(options.from);
  for (const FoundFile& file : files) {
    const Format* const own = file.logged_format;
    if (from == nullptr || from == own) continue;
    if (own != nullptr) {
      throw Error(Problem{
          .reason =
              fmt::format("this is {}, and only its log says which files count", own->log->title),
          .hint = "leave out --from",
          .file = file.path});
    }
    if (from->log != nullptr) {
      throw Error(Problem{.reason = fmt::format("this is not part of {}, which is a folder with {}",
                                                from->log->title, from->log->folder),
                          .file = shown_name(file.path)});
    }
  }
  if (options.version && std::ranges::none_of(files, &FoundFile::logged_format)) {
    throw Error("--version chooses a version of a Delta Lake table, and no input is one");
  }
}

std::vector<FoundFile> files_of(FoundFile folder) {
  folder.size = 0;
  std::vector<FoundFile> files(std::max<size_t>(folder.table->files().size(), 1), folder);
  for (size_t place = 0; const LoggedFile& logged : folder.table->files()) {
    FoundFile& file = files[place];
    file.path = logged.path;
    file.size = logged.size;
    file.place_in_table = place++;
  }
  return files;
}

std::vector<FoundFile> with_logged_files(std::vector<FoundFile> files, const ReadOptions& options) {
  require_suitable_options(files, options);
  if (std::ranges::none_of(files, &FoundFile::logged_format)) return files;
  std::vector<FoundFile> all;
  for (FoundFile& file : files) {
    if (file.logged_format == nullptr || file.table) {
      all.push_back(std::move(file));
      continue;
    }
    file.table = file.logged_format->log->open(file.path, options);
    all.append_range(files_of(std::move(file)));
  }
  return all;
}

std::shared_ptr<Source> open_logged_file(const FoundFile& file, std::atomic<int64_t>* bytes_read) {
  // The table says what the bytes are, so no format is looked for.
  static const ReadOptions kAnyTyped{.from = "parquet"};
  return unless_missing(file.path, [&] {
    return open_input(file.path, kAnyTyped, {.size = file.size, .bytes_read = bytes_read}).source;
  });
}

std::vector<PartitionValue> all_partitions(const FoundFile& file) {
  std::vector<PartitionValue> values = file.partitions;
  if (!file.place_in_table) return values;
  const arrow::RecordBatch& logged = *file.table->partitions();
  for (int i = 0; i < logged.num_columns(); ++i) {
    const ArrayPtr text =
        partition_texts(logged.column(i)->Slice(static_cast<int64_t>(*file.place_in_table), 1));
    PartitionValue& value = values.emplace_back(logged.column_name(i));
    if (text->IsValid(0)) value.text = static_cast<const arrow::StringArray&>(*text).GetString(0);
  }
  return values;
}

}  // namespace decant
