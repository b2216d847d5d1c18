#include "formats/xml/xml.h"

#include "formats/text/text_writer.h"
#include "formats/xml/head.h"
#include "formats/xml/xml_file.h"
#include "formats/xml/xml_writer.h"

namespace decant {

Format xml_format() {
  using enum Codec;
  return {
      .name = "xml",
      .description = "XML, an element for each row",
      .extensions = {"xml"},
      .types = Format::Types::kInferred,
      .has_cells = true,
      .codecs = text_codecs(),
      .own_options = {"--out-row"},
      .traits = {.evolves = true,
                 .is_readable = true,
                 .read_by = {{.engine = Engine::kSpark, .codecs = {kNone, kGzip, kZstd, kBzip2}},
                             {.engine = Engine::kPandas,
                              .codecs = {kNone, kGzip, kZstd, kBzip2, kXz},
                              .reads_nested = false}}},
      .rewriting_drops = "comments, and whatever lies outside the rows",
      .recognizes = xml::has_declaration,
      .holds = holds_as_text,
      .open = xml::open,
      .create = xml::create,
  };
}

}  // namespace decant
