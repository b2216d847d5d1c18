// A change to a folder is one rename. It happens at the deepest path that covers all of the change.
// If nothing is there yet, the staged file or folder takes that name. Otherwise all that is to stay
// there is hard-linked into the stage, and the two are exchanged.

#include "io/disk_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ranges>
#include <set>

#include "core/check.h"
#include "io/folder.h"
#include "io/target.h"
#include "io/work_folder.h"

namespace decant {
namespace {

namespace fs = std::filesystem;
using Kind = Held::Kind;

std::optional<Held> held_at(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISDIR(status.st_mode)) return Held{.kind = Kind::kFolder};
  return Held{.kind = S_ISREG(status.st_mode) ? Kind::kFile : Kind::kOther,
              .inode = status.st_ino,
              .size = status.st_size,
              .changed_at = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

/// Adds what is in `root`'s subfolder `inner`, apart from the paths that start as `skipped`.
void add_holdings(const std::string& root, const std::string& inner, bool with_subfolders,
                  const std::string& skipped, Holdings& held) {
  std::error_code error;
  const fs::directory_iterator entries(joined_path(root, inner), error);
  if (errno = error.value(); error && errno != ENOENT && errno != ENOTDIR) {
    fail_system("cannot list", joined_path(root, inner));
  }
  for (const fs::directory_entry& entry : entries) {
    // A writer of one partition works inside the data set.
    if (clear_if_abandoned(entry.path())) continue;
    const std::optional<Held> found = held_at(entry.path());
    if (!found || (!skipped.empty() && entry.path().native().starts_with(skipped))) continue;
    const std::string path = joined_path(inner, entry.path().filename().native());
    held[path] = *found;
    if (with_subfolders && found->kind == Kind::kFolder)
      add_holdings(root, path, true, skipped, held);
  }
}

std::string covering_path(const FolderChange& change) {
  std::string top = change.added.empty() ? "" : change.added[0];
  const auto cover = [&](const std::string& path) {
    while (!lies_in(path, top)) top = parent_path(top);
  };
  std::ranges::for_each(change.added, cover);
  std::ranges::for_each(std::views::keys(change.removed), cover);
  return top;
}

class DiskFolder final : public FolderTarget {
 public:
  DiskFolder(const std::string& path, Notify notify)
      : FolderTarget(path),
        notify_(std::move(notify)),
        root_(resolved_path(path)),
        work_(work_folder(root_, path, notify_)),
        stage_(joined_path(work_.path(), "stage")) {
    if (held_at(root_)) require_writable({});
    if (::mkdir(stage_.c_str(), 0777) != 0) fail_system("cannot create", path);
    copy_permissions(root_, stage_);
  }

  [[nodiscard]] const std::string& stage() const override { return stage_; }

  [[nodiscard]] Holdings list(bool with_subfolders) const override {
    Holdings held;
    add_holdings(root_, {}, with_subfolders, work_.path(), held);
    return held;
  }

  [[nodiscard]] std::string scratch_path() const override {
    return work_.path() + "-" + random_name();
  }

  void adopt(const std::string& file, int64_t size, const std::string& path) override {
    if (held_at(file).value_or(Held{.size = -1}).size != size) {
      throw Error(Problem{.reason = "another machine wrote this file, and it is missing or cut",
                          .hint = "all machines must see the output's folder at the same path",
                          .file = file});
    }
    move(file, stage_, path);
  }

 private:
  [[nodiscard]] std::string live(const std::string& path) const { return joined_path(root_, path); }
  [[nodiscard]] std::string staged(const std::string& path) const {
    return joined_path(stage_, path);
  }

  void move(const std::string& from, const std::string& top, const std::string& path) const {
    std::error_code error;
    fs::create_directories(joined_path(top, parent_path(path)), error);
    if (errno = error.value(); error || !rename_to_free(from, joined_path(top, path))) {
      fail_system("cannot create", joined_path(name(), path));
    }
  }

  void require_writable(const std::string& folder) const {
    if (::access(live(folder).c_str(), W_OK) != 0) {
      fail_system("cannot write", joined_path(name(), folder));
    }
  }

  /// The folders on the way to each change must be folders, not links, and open to writing.
  void require_open_way(const FolderChange& change, const Holdings& held) const {
    std::set<std::string> folders;
    for (const std::string& path : std::views::keys(change.removed))
      folders.insert(parent_path(path));
    for (std::string path : change.added) {
      while (!path.empty()) folders.insert(path = parent_path(path));
    }
    for (const std::string& folder : folders) {
      const auto found = held.find(folder);
      if (found == held.end()) continue;
      if (found->second.kind != Kind::kFolder) {
        throw Error(Problem{.reason = "a link or a file has the name of a partition's folder",
                            .file = joined_path(name(), folder)});
      }
      require_writable(folder);
    }
  }

  /// New files are no more open than those that they replace.
  void inherit_permissions(const FolderChange& change) const {
    for (const auto& [path, was] : change.removed) {
      if (was.kind != Kind::kFile || is_hidden(path_steps(path).back(), false)) continue;
      for (const std::string& added : change.added) copy_permissions(live(path), staged(added));
      return;
    }
  }

  /// Syncing thousands of files one by one would take far longer than writing them, but syncing the
  /// whole file system waits for other programs' files too.
  void sync_stage(const FolderChange& change, bool has_links) const {
    constexpr size_t kFew = 32;
    if (has_links || change.added.size() > kFew) return sync(stage_, ::syncfs);
    std::set<std::string> paths{std::string(), std::string(kSuccess)};
    for (std::string path : change.added) {
      for (; !path.empty(); path = parent_path(path)) paths.insert(path);
    }
    for (const std::string& path : std::views::reverse(paths)) sync(staged(path), ::fsync);
  }

  void sync(const std::string& path, int (*call)(int)) const {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC), {});
    if (file.number() >= 0 && call(file.number()) != 0 && errno != EINVAL) {
      fail_system("cannot write", name());
    }
  }

  bool swap_in(const FolderChange& change, const Holdings& held) override {
    require_open_way(change, held);
    inherit_permissions(change);
    std::string top = covering_path(change);
    while (!top.empty() && !held_at(live(parent_path(top)))) top = parent_path(top);

    if (!held_at(live(top))) {
      sync_stage(change, /*has_links=*/false);
      if (!rename_to_free(staged(top), live(top))) {
        fail_system("cannot create", joined_path(name(), top));
      }
      sync(parent_path(live(top)), ::fsync);
    } else if (!exchange(top, change, held)) {
      sync_stage(change, /*has_links=*/false);
      return false;
    }
    if (top.empty()) return true;
    const std::string marker(kSuccess);
    if (::rename(staged(marker).c_str(), live(marker).c_str()) != 0) {
      fail_system("cannot create", joined_path(name(), marker));
    }
    sync(root_, ::fsync);
    return true;
  }

  bool exchange(const std::string& top, const FolderChange& change, const Holdings& held) {
    if (lies_in(work_.path(), live(top))) return false;
    std::error_code ignored;
    const bool holds_shell = lies_in(fs::current_path(ignored).native(), live(top));
    const std::optional<size_t> links = link_what_stays(top, change, held);
    if (!links) return false;
    sync_stage(change, *links > 0);
    if (::renameat2(AT_FDCWD, staged(top).c_str(), AT_FDCWD, live(top).c_str(), RENAME_EXCHANGE) !=
        0) {
      return false;
    }
    try {
      sync(parent_path(live(top)), ::fsync);
      clear_old(top, change, held);
    } catch (const std::exception&) {
      throw Error(
          Problem{.reason = "the new files are in place, but the old ones were not cleared: " +
                            current_error().problem().describe(),
                  .hint = "they are in " + work_.keep(),
                  .file = name()});
    }
    if (holds_shell) notify_("the working folder was replaced; `cd \"$PWD\"` enters the new one");
    return true;
  }

  /// Returns how many files stay, or nothing if they cannot be linked.
  [[nodiscard]] std::optional<size_t> link_what_stays(const std::string& top,
                                                      const FolderChange& change,
                                                      const Holdings& held) const {
    size_t links = 0;
    for (const auto& [path, found] : held) {
      if (!lies_in(path, top) || path == kSuccess || change.removed.contains(path)) continue;
      std::error_code error;
      if (found.kind == Kind::kFolder) {
        if (::access(live(path).c_str(), W_OK) != 0) return std::nullopt;
        fs::create_directories(staged(path), error);
      } else {
        if (change.removed.contains(parent_path(path))) {
          fs::create_directories(staged(parent_path(path)), error);
        }
        fs::create_hard_link(live(path), staged(path), error);
        ++links;
      }
      if (error) return std::nullopt;
    }
    for (const auto& [path, found] : held) {
      if (found.kind == Kind::kFolder && lies_in(path, top)) {
        copy_permissions(live(path), staged(path));
      }
    }
    return links;
  }

  /// Empties the old tree, which is now in the stage. What came into it since `held` moves over.
  void clear_old(const std::string& top, const FolderChange& change, const Holdings& held) {
    while (const std::optional<Held> whole = held_at(staged(top))) {
      Holdings old{{top, *whole}};
      add_holdings(stage_, top, /*with_subfolders=*/true, {}, old);
      for (const auto& [path, found] : std::views::reverse(old)) {
        const auto was = held.find(path);
        const bool is_known =
            was != held.end() && (change.removed.contains(path) ? was->second == found
                                                                : was->second.inode == found.inode);
        if (found.kind != Kind::kFolder && !is_known && path != kSuccess) {
          put(staged(path), held_at(live(path)) ? tagged_path(path, random_name()) : path);
        } else if (std::remove(staged(path).c_str()) != 0 && errno != ENOTEMPTY &&
                   errno != ENOENT) {
          fail_system("cannot remove", path);
        }
      }
    }
  }

  void put(const std::string& from, const std::string& path) override { move(from, root_, path); }

  void remove(const std::string& path, Kind kind) override {
    if (std::remove(live(path).c_str()) != 0 && kind != Kind::kFolder && errno != ENOENT) {
      fail_system("cannot remove", joined_path(name(), path));
    }
  }

  void settle() override { sync(root_, ::syncfs); }

  Notify notify_;
  std::string root_;
  TemporaryFolder work_;
  std::string stage_;
};

}  // namespace

bool rename_to_free(const std::string& from, const std::string& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL && errno != ENOSYS) return false;
  const bool is_taken = held_at(to).has_value();
  errno = EEXIST;
  return !is_taken && ::rename(from.c_str(), to.c_str()) == 0;
}

std::unique_ptr<FolderTarget> open_disk_folder(const std::string& path,
                                               FolderTarget::Notify notify) {
  return std::make_unique<DiskFolder>(path, std::move(notify));
}

}  // namespace decant
