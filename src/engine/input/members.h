#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/input/input.h"
#include "engine/input/listing.h"
#include "formats/table_log.h"
#include "formats/text/text_inputs.h"

namespace decant {

/// A reader, and the file or object under it, which `require_unchanged` can be asked about.
struct OpenMember {
  std::shared_ptr<Reader> reader;
  std::shared_ptr<Source> stored;
};

/// One file of a table.
struct Member {
  [[nodiscard]] bool is_known() const { return format != nullptr; }
  [[nodiscard]] bool is_text() const { return format != nullptr && format->is_text(); }

  const FoundFile* file;
  int32_t place;  ///< In the listing.
  std::string name;
  bool is_skipped = false;  ///< The filter keeps none of its rows.

  const Format* format = nullptr;
  /// Kept for text, for a pipe, and where the files are few.
  std::shared_ptr<Reader> reader;
  std::shared_ptr<Source> stored;  ///< Kept with the reader.
  /// Files that are alike share both.
  SchemaPtr schema;
  SchemaPtr batch_schema;
  std::optional<int64_t> row_count;
};

/// Files that are alike, as another machine can be told of them.
struct MemberKind {
  std::string name;  ///< Of the first.
  const Format* format = nullptr;
  std::string family;  ///< Of text, whose Typing has the schemas.
  SchemaPtr schema;
  SchemaPtr batch_schema;
};

/// A table's files, of which only a few are open at a time. The arguments outlive it.
class Members {
 public:
  /// `opened` is the one input, if the caller has looked into it.
  Members(std::span<const FoundFile> files, const ReadOptions& options, const RunOptions& run,
          const ColumnChoice& choice, TextInputs& text_inputs, const Input* opened);

  std::span<Member> all() { return members_; }
  [[nodiscard]] std::span<const Member> all() const { return members_; }
  Tally& tally() { return tally_; }
  /// In all passes. Counted only for `--explain`.
  [[nodiscard]] int64_t bytes_read() const { return bytes_read_; }

  /// Whether the name or `--from` says that the file has a schema.
  [[nodiscard]] bool seems_typed(const Member& member) const;
  /// The schema of the first file that opens, unless it is text.
  SchemaPtr first_schema();
  /// Makes those known that are not, side by side.
  void look_at(std::vector<Member*> members);
  /// Takes the schemas of the text files as they are now.
  void update_texts();

  /// The first known member with each schema, after those that stand for adopted kinds.
  [[nodiscard]] std::vector<const Member*> kinds() const;
  /// Whether there is text beside typed files, or text of several families.
  [[nodiscard]] bool mix_text() const;
  [[nodiscard]] std::vector<MemberKind> describe_kinds() const;
  /// Counts such files among the table's, though they are read elsewhere.
  void adopt(const MemberKind& kind);
  /// The same for a file that has a log, which makes it known.
  void adopt_logged(Member& member);
  void forget_adopted() { adopted_.clear(); }

  /// What the file says of its columns' types: see `TextInputs::proven_schema`.
  [[nodiscard]] SchemaPtr proven_schema(const Member& member) const {
    return text_inputs_.proven_schema(member.schema);
  }

  /// The kept reader, or a new one. Safe for several threads.
  OpenMember reader_of(const Member& member);

 private:
  struct Logged {
    std::unique_ptr<LoggedTable::Scan> scan;
    std::pair<SchemaPtr, SchemaPtr> schemas;
  };
  struct Adopted {
    Member member;
    std::string family;
  };

  /// Takes what the log says. False if the file must be opened for its count of rows.
  bool look_in_log(Member& member);
  Input open(const Member& member);
  std::shared_ptr<Reader> read(const Input& input);
  std::pair<SchemaPtr, SchemaPtr> shared(const SchemaPtr& schema, const SchemaPtr& batch_schema);

  const ReadOptions& options_;
  const RunOptions& run_;
  const ColumnChoice& choice_;
  TextInputs& text_inputs_;
  std::optional<Input> opened_;
  Tally tally_;
  std::atomic<int64_t> bytes_read_ = 0;
  std::map<const LoggedTable*, Logged> logged_;
  std::vector<Member> members_;
  std::vector<Adopted> adopted_;
  std::unordered_multimap<size_t, std::pair<SchemaPtr, SchemaPtr>> schemas_;
};

/// Whether a plan that was made for these schemas serves the reader too.
bool has_layout(const Reader& reader, const arrow::Schema& schema,
                const arrow::Schema& batch_schema);

}  // namespace decant
