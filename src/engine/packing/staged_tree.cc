#include "engine/packing/staged_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ranges>

#include "core/check.h"
#include "core/interruption.h"
#include "io/disk_folder.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/target.h"

namespace decant {
namespace {

/// Merging holds two folders open for each level.
constexpr int kMostSteps = 200;

[[noreturn]] void refuse_name(std::string reason, std::string_view name) {
  throw Error(Problem{.reason = std::move(reason),
                      .hint = "--where leaves such records out",
                      .text = std::string(name)});
}

void require_inside(std::string_view name) {
  if (name.empty()) refuse_name("the name is empty", name);
  if (name.contains('\0')) refuse_name("the name has a NUL", name);
  if (name.starts_with('/')) refuse_name("the name is an absolute path", name);
  if (std::ranges::count(name, '/') >= kMostSteps) refuse_name("the name has over 200 steps", name);
  for (const auto range : std::views::split(name, '/')) {
    const std::string_view step(range);
    if (step == "..") refuse_name("the name has '..', which could lead out of the folder", name);
    if (step.empty() || step == ".") refuse_name("the name has a step that is empty or '.'", name);
  }
}

Descriptor open_folder(int parent, const std::string& path, const std::string& shown) {
  Descriptor folder(::openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                    shown);
  if (folder.number() < 0) fail_system("cannot open", shown);
  return folder;
}

std::string checked_root(const std::string& folder) {
  const std::optional<Entry> entry = is_url(folder) ? std::nullopt : find_entry(folder);
  if (is_url(folder) || folder == "-" || folder.empty() || (entry && !entry->is_folder)) {
    throw Error(Problem{.reason = "unpack writes to a folder on disk, and this is not one",
                        .file = folder});
  }
  return resolved_path(folder);
}

Descriptor make_stage(const std::string& path, const std::string& root, const std::string& shown) {
  if (::mkdir(path.c_str(), 0777) != 0) fail_system("cannot create", shown);
  copy_permissions(root, path);  // So that nobody sees the files here who could not there.
  return open_folder(AT_FDCWD, path, shown);
}

void sync_all(const Descriptor& folder) {
  if (::syncfs(folder.number()) != 0) fail_system("cannot write", folder.name());
}

dev_t device_of(const Descriptor& folder) {
  struct stat status{};
  ::fstat(folder.number(), &status);
  return status.st_dev;
}

}  // namespace

StagedTree::StagedTree(const std::string& folder, const RunOptions& run)
    : name_(folder),
      root_(checked_root(folder)),
      overwrite_(run.overwrite),
      work_(work_folder(root_, folder,
                        [&](const std::string& text) {
                          if (run.on_notice) run.on_notice(text);
                        })),
      stage_path_(joined_path(work_.path(), "stage")),
      stage_(make_stage(stage_path_, root_, folder)) {}

void StagedTree::add(std::string_view name, std::string_view contents) {
  require_inside(name);
  if (std::string folder = parent_path(name); folder != last_folder_) {
    make_folders(folder);
    last_folder_ = std::move(folder);
  }
  const std::string path(name);
  const Descriptor file(
      ::openat(stage_.number(), path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
      joined_path(name_, name));
  if (file.number() >= 0) return file.write(contents);
  if (errno == ENOTDIR) refuse_name("an earlier file has the name of one of its folders", name);
  if (errno == EEXIST) refuse_name("an earlier file or folder has this name", name);
  fail_system("cannot create", file.name());
}

/// If a file is in the way, that shows when the new one is made.
void StagedTree::make_folders(const std::string& path) {
  if (path.empty() || ::mkdirat(stage_.number(), path.c_str(), 0777) == 0) return;
  if (errno == EEXIST || errno == ENOTDIR) return;
  if (errno == ENOENT) {
    make_folders(parent_path(path));
    if (::mkdirat(stage_.number(), path.c_str(), 0777) == 0) return;
  }
  fail_system("cannot create", joined_path(name_, path));
}

void StagedTree::commit() {
  sync_all(stage_);
  const Uninterrupted whole;
  if (!find_entry(root_)) {
    if (!rename_to_free(stage_path_, root_)) fail_system("cannot create", name_);
  } else {
    const Descriptor root = open_folder(AT_FDCWD, root_, name_);
    merge(Pass::kCheck, stage_, root, {});
    try {
      merge(Pass::kMove, stage_, root, {});
    } catch (Error& error) {
      error.problem().hint = "the files before it are in place";
      throw;
    }
  }
  sync_all(stage_);
}

void StagedTree::merge(Pass pass, const Descriptor& staged, const Descriptor& live,
                       const std::string& inner) {
  if (::faccessat(live.number(), ".", W_OK, 0) != 0) fail_system("cannot write", live.name());
  if (device_of(live) != device_of(staged)) {
    throw Error(Problem{.reason = "this subfolder is on another file system", .file = live.name()});
  }
  std::vector<Entry> entries = list_folder(staged.path(), /*with_subfolders=*/false);
  std::ranges::sort(entries, {}, &Entry::path);
  for (const Entry& entry : entries) {
    const std::string path = joined_path(inner, entry.path);
    const std::string shown = joined_path(name_, path);
    // Both go through the open folders, whatever has become of their names.
    const std::string from = joined_path(staged.path(), entry.path);
    const std::string to = joined_path(live.path(), entry.path);
    struct stat status{};
    if (::lstat(to.c_str(), &status) != 0) {
      if (errno != ENOENT || (pass == Pass::kMove && !rename_to_free(from, to))) {
        fail_system("cannot create", shown);
      }
      continue;
    }
    require_replaceable(entry.is_folder, status.st_mode, path);
    if (entry.is_folder) {
      merge(pass, open_folder(staged.number(), entry.path, shown),
            open_folder(live.number(), entry.path, shown), path);
    } else if (pass == Pass::kCheck) {
      if (::access(to.c_str(), W_OK) != 0) fail_system("cannot replace", shown);
    } else {
      copy_permissions(to, from);
      // New contents must not inherit the right to run as the file's owner.
      ::chmod(from.c_str(), status.st_mode & ACCESSPERMS);
      if (::rename(from.c_str(), to.c_str()) != 0) fail_system("cannot replace", shown);
    }
  }
}

void StagedTree::require_replaceable(bool is_folder, unsigned live_mode,
                                     const std::string& path) const {
  Problem problem{.file = joined_path(name_, path)};
  if (S_ISLNK(live_mode)) {
    problem.reason = "a link has this name, and unpack neither follows nor replaces links";
  } else if (joined_path(root_, path) == work_.path()) {
    problem.reason = "unpack itself needs this name while it works";
  } else if (is_folder ? !S_ISDIR(live_mode) : !S_ISREG(live_mode)) {
    problem.reason = is_folder ? "a folder is to go here, and something else has its name"
                               : "a file is to go here, and something else has its name";
  } else if (!is_folder && !overwrite_) {
    problem.reason = "the file already exists";
    problem.hint = "--overwrite replaces it";
    problem.cause = std::errc::file_exists;
  } else {
    return;
  }
  throw Error(std::move(problem));
}

}  // namespace decant
