#pragma once

#include "formats/format.h"

namespace decant {

Format hive_format();

/// Whether the file is Hive's text though it starts as Avro, a SequenceFile or an RCFile does:
/// their magic is three letters and a Ctrl-A.
bool has_magic_as_first_field(Source& source, const FileName& name);

/// Whether text that has no magic is Hive's, whose files have no extension of their own: by a
/// Ctrl-A in its first line, or because the statement of `--schema` says so.
bool is_hive_text(Source& source, const FileName& name, const ReadOptions& options);

}  // namespace decant
