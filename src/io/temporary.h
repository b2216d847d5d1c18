#pragma once

// Temporary files and folders that need a name. Each is called `.decant-HEX.tmp` and is locked for
// as long as its maker lives, so whoever can lock one may clear it away.

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/descriptor.h"

namespace decant {

/// `digits` are sixteen hex digits.
std::string temporary_name(std::string_view digits);
bool is_temporary(std::string_view name);

/// A path that nobody has, for a file that is locked before it takes that name.
std::string temporary_path(const std::string& folder);

/// Makes and locks a file, and sets `path`. Returns its number, or -1 with `errno` set.
int create_temporary_file(const std::string& folder, mode_t mode, std::string& path);

/// Goes with this object.
class TemporaryFolder {
 public:
  /// Takes a path that others may want too, and calls `on_wait` if one of them has it now. `name`
  /// is what the user knows the work by.
  TemporaryFolder(std::string path, const std::string& name, const std::function<void()>& on_wait,
                  mode_t mode = 0777);
  /// Takes a new path in `folder`.
  static TemporaryFolder in(const std::string& folder, const std::string& name, mode_t mode = 0777);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The one file that it has from the start.
  [[nodiscard]] std::string lock_path() const;
  /// Puts it out of reach of any clearing, and returns its new path.
  std::string keep();

 private:
  bool try_to_take(const std::string& name, const std::function<void()>& on_wait, mode_t mode);

  std::string path_;
  std::optional<Descriptor> folder_;
  std::optional<Descriptor> lock_;
};

/// Removes a temporary file or folder whose maker is dead, and says whether it did.
bool clear_if_abandoned(const std::string& path);
/// The same for each one that lies directly in `folder`.
void clear_abandoned(const std::string& folder);

/// The first few folders in which this process has made any. Safe in a signal handler.
std::span<const char* const> folders_with_temporaries();
constexpr size_t kMostFoldersWithTemporaries = 16;

/// TMPDIR.
std::string spool_folder();

}  // namespace decant
