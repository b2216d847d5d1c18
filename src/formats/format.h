#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/reader.h"
#include "formats/traits.h"
#include "formats/writer.h"
#include "schema/carry.h"

namespace decant {

struct FileLayout;
struct TableLog;

/// A schema that lies beside a file whose format has no room for one.
struct Companion {
  std::string suffix;  ///< Without its dot.
  std::string text;
};

/// Everything about one format. Help, `decant formats` and the round-trip tests come from these.
struct Format {
  enum class Types : uint8_t {
    kStored,    ///< The file has a schema.
    kInferred,  ///< It is text, typed by its values or by `--schema`.
    kOneString,
    kRequests,  ///< Every file has the same columns, those of web requests.
  };

  std::string_view name;
  std::string_view description;
  std::vector<std::string_view> extensions;
  Types types = Types::kStored;
  /// Of text: `1` may be a string as well as a number, as it cannot in JSON.
  bool has_cells = false;
  std::optional<char> delimiter;           ///< Of delimited text: the one that is written.
  std::vector<Codec> codecs;               ///< The first is the default.
  bool compresses_whole = false;           ///< As text is, though it has types: "a.pkl.gz".
  int64_t chunk_bytes = int64_t{4} << 20;  ///< A chunk ends at about this size.

  /// Input is cut so that a chunk has no more values than this, nulls included.
  int64_t chunk_slots = int64_t{1} << 19;

  /// The options that its writer takes and most do not, such as `--append` and `--bloom`.
  std::vector<std::string_view> own_options;
  /// Its reader is `Divisible`, so that several machines can share one file.
  bool reader_divides = false;
  Traits traits;
  /// What other writers' files hold besides the table, if anything.
  std::string_view rewriting_drops;
  /// What is read with the table only while no `--schema` is given.
  std::string_view schema_drops;

  /// Whether the bytes are this format's, by its magic. Null for text.
  bool (*recognizes)(Source&) = nullptr;
  Holds holds = nullptr;
  std::unique_ptr<Reader> (*open)(const ReadRequest&) = nullptr;
  std::unique_ptr<Writer> (*create)(const WriteRequest&) = nullptr;
  /// What the file's own metadata says, for `inspect`. Null if it has none.
  FileLayout (*describe)(const std::shared_ptr<Source>&, const ReadOptions&) = nullptr;
  /// What in the file has checksums, such as "pages", if anything. Null if no file has any.
  std::string_view (*checksummed)(const std::shared_ptr<Source>&) = nullptr;

  /// Where a schema of the format's own can say more than `holds`: the types to store a table as.
  SchemaPtr (*stored_as)(const arrow::Schema&) = nullptr;
  /// The columns that the options or the file to append to dictate, or null.
  SchemaPtr (*demands)(const WriteOptions&, const Target&) = nullptr;
  /// What a reader of the file that this request makes will need, unless the user has it.
  std::optional<Companion> (*companion)(const WriteRequest&) = nullptr;
  /// Set where a table is a folder, and a log says which of its files count.
  const TableLog* log = nullptr;

  [[nodiscard]] SchemaPtr stored_schema(const arrow::Schema& schema) const {
    return stored_as != nullptr ? stored_as(schema) : carried_schema(schema, holds);
  }
  [[nodiscard]] bool is_text() const {
    return types == Types::kInferred || types == Types::kOneString;
  }
  /// Such a file has no metadata to seek to.
  [[nodiscard]] bool is_read_in_order() const { return is_text() || companion != nullptr; }
  /// Whether a file can be entered in the middle, unless it is compressed whole.
  [[nodiscard]] bool is_divisible() const { return is_text() || reader_divides; }
  /// Whether compression lies around the file, and shows in its name.
  [[nodiscard]] bool is_wrapped() const { return is_text() || compresses_whole; }
};

std::span<const Format> formats();

/// What the format's reader takes of a file that its writer made.
std::shared_ptr<Source> format_source(const Format& format, std::shared_ptr<Source> file);

/// Throws if there is none of that name.
const Format& format_named(std::string_view name);

/// What a file's name says, in any letter case: "trips.CSV.gz" is CSV in gzip.
struct FileName {
  explicit FileName(const std::string& path);

  const Format* format = nullptr;
  std::optional<Codec> codec;
  std::string extension;
};

}  // namespace decant
