#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace decant {

constexpr std::string_view kSuccess = "_SUCCESS";

/// What has a name in a folder. Links are not followed.
struct Held {
  enum class Kind : uint8_t { kFile, kFolder, kOther };

  Kind kind = Kind::kFile;
  // With these, a file that is replaced or changed is no longer equal.
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t changed_at = 0;

  bool operator==(const Held&) const = default;
};

/// By their paths from the folder, so that each subfolder comes before what is in it.
using Holdings = std::map<std::string, Held>;

/// Paths are from the folder, and leave out its `_SUCCESS`.
struct FolderChange {
  std::vector<std::string> added;  ///< Files in the stage.
  Holdings removed;                ///< A subfolder stays if anything in it does.
};

/// A folder that output goes to, on disk or in an object store. New files are written to a stage on
/// disk, which goes with this object, and only `commit` touches the folder.
class FolderTarget {
 public:
  using Notify = std::function<void(const std::string&)>;

  /// On disk, this waits for any other writer of the folder, and makes later ones wait.
  static std::unique_ptr<FolderTarget> open(const std::string& path, Notify notify);
  virtual ~FolderTarget() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] virtual const std::string& stage() const = 0;
  /// Empty if there is no folder yet.
  [[nodiscard]] virtual Holdings list(bool with_subfolders) const = 0;

  /// A new hidden path where other machines can write files for `adopt`. `list` leaves it out.
  [[nodiscard]] virtual std::string scratch_path() const = 0;
  /// Takes a file from such a place as if it had been written to `path` in the stage.
  virtual void adopt(const std::string& file, int64_t size, const std::string& path) = 0;

  /// Empties the stage.
  void restart() const;
  /// Ends with `_SUCCESS`. Refuses if a file to remove has changed, and keeps whatever else came.
  void commit(const FolderChange& change);

 protected:
  explicit FolderTarget(std::string name) : name_(std::move(name)) {}

  /// Makes the change in one step, or returns false with nothing changed.
  virtual bool swap_in(const FolderChange& change, const Holdings& held) = 0;

  /// Moves a staged file to a path that is free.
  virtual void put(const std::string& staged, const std::string& path) = 0;
  /// Removes a file, or a folder if it is empty.
  virtual void remove(const std::string& path, Held::Kind kind) = 0;
  /// Returns once all that was put would outlast a power cut.
  virtual void settle() {}
  /// How many files to put or remove at once.
  [[nodiscard]] virtual int width() const { return 1; }

 private:
  void step_in(const FolderChange& change, const Holdings& held);
  /// Removes the companions that go, and returns their copies in the stage, by their paths.
  std::map<std::string, std::string> set_companions_aside(const FolderChange& change);
  void take_back(const std::vector<std::string>& placed, const Holdings& held);

  std::string name_;
};

/// `path` with `tag` before its extensions.
std::string tagged_path(const std::string& path, std::string_view tag);

/// "a/b" for "a/b/c", and nothing for "a".
std::string parent_path(std::string_view path);

/// "c" for "a/b/c".
std::string last_step(std::string_view path);

/// Whether `path` is `folder` or lies in it. Everything lies in the empty one.
bool lies_in(std::string_view path, std::string_view folder);

}  // namespace decant
