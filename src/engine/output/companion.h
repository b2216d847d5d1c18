#pragma once

// Saving a schema beside the data: see `Format::companion`. Numbers that are read under the wrong
// schema give wrong values without any error, so whatever happens, a file never lies beside a
// companion that is not its own.

#include <optional>
#include <string>

#include "engine/output/data_set.h"
#include "engine/output/encoding.h"
#include "io/folder_target.h"

namespace decant {

/// The companion that the format would save for this table.
Companion companion_for(const Format& format, const SchemaPtr& schema);
std::string companion_suffix(const Format& format);

/// For one file. The references outlive it.
class FileCompanion {
 public:
  /// Refuses a target that has no beside, unless the user has the schema.
  FileCompanion(const FileKind& kind, Target& data, bool overwrite);

  /// Takes what is to be saved, if anything. Refuses if another schema is in the way.
  void plan(const std::optional<Companion>& companion);
  [[nodiscard]] std::string text() const { return text_.value_or(""); }
  /// Commits the data too.
  void commit();

 private:
  /// What lies at the companion's path and has to go.
  [[nodiscard]] std::optional<std::string> stale_text() const;
  void refuse_if_shared() const;
  void replace(bool has_stale, bool has_fresh);

  const FileKind& kind_;
  Target& data_;
  bool overwrite_;
  std::string path_;  // Empty if there is nothing to do.
  std::optional<std::string> text_;
};

/// For a data set. The references outlive it.
class FolderCompanion {
 public:
  FolderCompanion(const FolderTarget& folder, const DataSet& earlier, const Format& format);

  /// Makes the new files take the schema of those that are there. `some_stay` says whether that is
  /// a must.
  void follow(WriteOptions& options, bool some_stay) const;
  /// Puts it in the stage, and adds it to the change. Refuses a change after which a new file
  /// would be read under another schema than its own.
  void settle(const std::optional<Companion>& companion, const WriteOptions& options,
              FolderChange& change) const;

 private:
  const FolderTarget& folder_;
  const DataSet& earlier_;
  std::string suffix_;
  std::string name_;
};

}  // namespace decant
