#include "formats/delta/delta.h"

#include "formats/delta/delta_table.h"
#include "formats/delta/stored_columns.h"
#include "formats/parquet/parquet.h"

namespace decant {
namespace {

std::unique_ptr<Reader> refuse_file(const ReadRequest& /*request*/) {
  throw Error("this is a file, and a Delta Lake table is a folder",
              "--from names the format of a file");
}

}  // namespace

Format delta_format() {
  static constexpr TableLog kLog{.folder = delta::kLogFolder,
                                 .title = "a Delta Lake table",
                                 .open = delta::DeltaTable::open,
                                 .open_excerpt = delta::DeltaTable::open_excerpt};
  return {.name = "delta",
          .description = "Delta Lake table",
          .extensions = {"delta"},
          .codecs = {Codec::kZstd, Codec::kSnappy, Codec::kLz4, Codec::kGzip, Codec::kNone},
          .own_options = {"--append", "--bloom", "--merge-schema"},
          .holds = delta::holds,
          .open = refuse_file,
          .create = create_parquet,  // Its data files: see engine/output/delta_output.h.
          .stored_as = delta::stored_schema,
          .log = &kLog};
}

}  // namespace decant
