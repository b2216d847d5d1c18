#include "engine/output/hive_folder.h"

#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "formats/hadoop/header.h"
#include "formats/hive/table.h"
#include "io/folder.h"
#include "io/source.h"
#include "io/wrapping.h"

namespace decant {

void follow_hive_files(const std::string& folder, const DataSet& earlier, FileKind& kind,
                       EarlierColumns& earlier_columns) {
  const bool is_rcfile = kind.format.name == "rcfile";
  if (!is_rcfile && kind.format.name != "sequencefile") return;
  const std::vector<std::string>& files = earlier.files();
  const auto model = std::ranges::find_if(
      files, [&](const std::string& file) { return earlier.held().at(file).size > 0; });
  if (model == files.end()) return;
  std::string serde;
  try {
    const auto source = open_source(joined_path(folder, *model), /*single_pass=*/false);
    using Kind = hadoop::Header::Kind;
    hadoop::Header header =
        hadoop::Header::read(*source, is_rcfile ? Kind::kRcFile : Kind::kSequenceFile);
    serde = header.metadata[kSerdeKey];
  } catch (const Error&) {
    return;  // A notice has said so, and the new files may be what mends it.
  }
  if (!serde.empty() && earlier_columns.schema) {
    earlier_columns.header = earlier_columns.schema->field_names();
  }
  if (!is_rcfile || !kind.options.serde.empty()) return;
  if (serde.empty()) {
    throw Error(Problem{.reason = "the data set's files do not say which SerDe the table has",
                        .hint = "--out-serde text (ColumnarSerDe) or --out-serde binary says it",
                        .file = folder});
  }
  kind.options.serde = serde == kColumnarBinarySerde ? "binary" : "text";
}

void refuse_unknown_text(const std::string& folder, const DataSet& earlier, const FileKind& kind) {
  const bool is_hive = kind.format.name == "hive";
  if (is_hive ? kind.options.delimiter.has_value() : kind.format.is_text()) return;
  for (const auto& [path, held] : earlier.held()) {
    const std::string name = last_step(path);
    const bool is_named_so =
        (name.starts_with("000") || name.starts_with("part-")) && FileName(name).format == nullptr;
    if (!is_named_so || held.kind != Held::Kind::kFile || held.size == 0 ||
        !partitions_of(parent_path(path)) || std::ranges::binary_search(earlier.files(), path)) {
      continue;
    }
    // A compressed file of no rows is not empty.
    const std::string whole = joined_path(folder, path);
    const bool has_text = in_file(whole, [&] {
      return decompressed(open_source(whole, /*single_pass=*/false), whole)->has_byte_at(0);
    });
    if (!has_text) continue;
    throw Error(
        Problem{.reason = "this file does not show its format, so the new ones might differ",
                .hint = "for Hive's text, give --to hive and --out-delimiter",
                .file = whole});
  }
}

}  // namespace decant
