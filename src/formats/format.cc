#include "formats/format.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/strings.h"
#include "formats/avro/avro.h"
#include "formats/csv/csv.h"
#include "formats/delta/delta.h"
#include "formats/feather/feather.h"
#include "formats/fixed_width/fixed_width.h"
#include "formats/har/har.h"
#include "formats/hdf4/hdf4.h"
#include "formats/hdf5/hdf5.h"
#include "formats/hive/hive.h"
#include "formats/ion/ion.h"
#include "formats/json/json.h"
#include "formats/lines/lines.h"
#include "formats/orc/orc.h"
#include "formats/parquet/parquet.h"
#include "formats/pickle/pickle.h"
#include "formats/protobuf/protobuf.h"
#include "formats/rcfile/rcfile.h"
#include "formats/sequencefile/sequencefile.h"
#include "formats/thrift/thrift.h"
#include "formats/xml/xml.h"
#include "io/wrapping.h"

namespace decant {

std::span<const Format> formats() {
  // clang-format off
  static const std::array kFormats{
      csv_format(),
      tsv_format(),
      txt_format(),
      lines_format(),
      jsonl_format(),
      json_format(),
      parquet_format(),
      orc_format(),
      avro_format(),
      feather_format(),
      arrow_stream_format(),
      pickle_format(),
      hdf5_format(),
      hdf4_format(),
      ion_format(),
      ion_binary_format(),
      xml_format(),
      har_format(),
      fixed_width_format(),
      hive_format(),
      sequencefile_format(),
      rcfile_format(),
      protobuf_format(),
      thrift_binary_format(),
      thrift_compact_format(),
      delta_format(),
  };
  // clang-format on
  return kFormats;
}

std::shared_ptr<Source> format_source(const Format& format, std::shared_ptr<Source> file) {
  if (format.is_wrapped()) file = decompressed(std::move(file));
  return format.is_read_in_order() ? file : make_seekable(std::move(file));
}

const Format& format_named(std::string_view name) {
  const std::string wanted = lower(name);
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    if (format.name == wanted || std::ranges::contains(format.extensions, wanted)) return format;
    names.emplace_back(format.name);
  }
  throw Error("unknown format " + in_quotes(name), "use one of " + join(names, ", "));
}

FileName::FileName(const std::string& path) {
  std::filesystem::path name = lower(path);
  const auto take_extension = [&] {
    const std::string dotted = name.extension();
    name = name.stem();
    return dotted.empty() ? dotted : dotted.substr(1);
  };
  extension = take_extension();
  codec = codec_of_suffix(extension);
  if (codec || is_read_only_suffix(extension)) extension = take_extension();
  for (const Format& candidate : formats()) {
    if (std::ranges::contains(candidate.extensions, extension)) format = &candidate;
  }
}

}  // namespace decant
