#include "io/logged_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ranges>
#include <set>

#include "core/check.h"
#include "io/folder.h"
#include "io/folder_target.h"
#include "io/store.h"
#include "io/target.h"

namespace decant {
namespace {

namespace fs = std::filesystem;

Descriptor open_file(const std::string& path, int how, const std::string& name = {}) {
  return {::open(path.c_str(), how | O_CLOEXEC | O_NOFOLLOW, 0666), name};
}

nlink_t link_count(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.number(), &status) == 0 ? status.st_nlink : 0;
}

void sync(const std::string& path, int (*call)(int), const std::string& name) {
  const Descriptor file = open_file(path, O_RDONLY);
  if (file.number() >= 0 && call(file.number()) != 0 && errno != EINVAL) {
    fail_system("cannot write", name);
  }
}

/// A folder that is yet to be made has its stage beside it, so that a kill leaves none.
std::string place_for_stage(const std::string& root, const std::string& name) {
  if (is_url(name)) {
    throw Error(Problem{
        .reason = "a commit needs put-if-absent, which decant does not have in an object store, "
                  "so two writers could lose each other's rows",
        .hint = "write the table to a folder on disk",
        .file = name});
  }
  std::string outer = fs::path(root).parent_path();
  const std::optional<Entry> entry = find_entry(root);
  if (!entry) return outer;
  if (!entry->is_folder) {
    throw Error(
        Problem{.reason = "this is a file, and the output is to be a folder", .file = name});
  }
  clear_abandoned(outer);
  return root;
}

}  // namespace

LoggedFolder::LoggedFolder(std::string path, std::string log)
    : name_(std::move(path)),
      log_(std::move(log)),
      root_(resolved_path(name_)),
      work_(TemporaryFolder::in(place_for_stage(root_, name_), name_)),
      stage_(joined_path(work_.path(), "files")) {
  if (::link(work_.lock_path().c_str(), joined_path(work_.path(), "link").c_str()) != 0) {
    if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) fail_system("cannot write", name_);
    throw Error(Problem{.reason = "a commit needs put-if-absent, and this file system has no "
                                  "hard links, so two writers could lose each other's rows",
                        .hint = "write the table to another file system",
                        .file = name_});
  }
  if (::mkdir(stage_.c_str(), 0777) != 0) fail_system("cannot create", name_);
}

LoggedFolder::~LoggedFolder() {
  // A folder that another writer has begun to use is not empty, and stays.
  for (const std::string& path : std::views::reverse(made_)) std::remove(path.c_str());
}

bool LoggedFolder::is_empty() const {
  return !find_entry(root_) || std::ranges::all_of(list_folder(root_, /*with_subfolders=*/false),
                                                   is_temporary, &Entry::path);
}

bool LoggedFolder::has_log() const { return find_entry(joined_path(root_, log_)).has_value(); }

void LoggedFolder::restart() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(stage_)) fs::remove_all(entry);
}

void LoggedFolder::make_folders(const std::string& path) {
  if (!path.empty()) make_folders(parent_path(path));
  const std::string whole = path.empty() ? root_ : joined_path(root_, path);
  if (::mkdir(whole.c_str(), 0777) == 0) {
    made_.push_back(whole);
  } else if (errno != EEXIST && errno != ENOENT) {
    fail_system("cannot create", joined_path(name_, path));
  }
}

template <class Create>
bool LoggedFolder::create_in_folders(const std::string& path, Create create) {
  // A writer that fails takes back its empty folders, which may be just the ones needed here.
  constexpr int kAttempts = 8;
  const std::string whole = joined_path(root_, path);
  for (int attempt = 1; !create(whole); ++attempt) {
    if (errno != ENOENT || attempt == kAttempts) return false;
    make_folders(parent_path(path));
  }
  return true;
}

void LoggedFolder::place(std::span<const std::string> paths) {
  // With this first, no kill leaves files that would be read as a plain data set.
  make_folders(log_);
  std::set<std::string> changed{std::string()};
  for (std::string path : paths) {
    const std::string staged = joined_path(stage_, path);
    const auto move = [&](const std::string& to) {
      return ::rename(staged.c_str(), to.c_str()) == 0;
    };
    if (!create_in_folders(path, move)) fail_system("cannot create", joined_path(name_, path));
    made_.push_back(joined_path(root_, path));
    for (; !path.empty(); path = parent_path(path)) changed.insert(path);
  }
  // Syncing thousands of files one by one would take far longer than writing them.
  constexpr size_t kFew = 32;
  if (paths.size() > kFew) return sync(root_, ::syncfs, name_);
  for (const std::string& path : std::views::reverse(changed)) {
    sync(joined_path(root_, path), ::fsync, name_);
  }
  if (!lies_in(work_.path(), root_)) sync(fs::path(root_).parent_path(), ::fsync, name_);
}

bool LoggedFolder::put_if_absent(const std::string& entry, std::string_view text) {
  const std::string path = joined_path(log_, entry);
  const std::string name = joined_path(name_, path);
  const std::string staged = joined_path(work_.path(), entry);
  const Descriptor file = open_file(staged, O_WRONLY | O_CREAT | O_EXCL, name);
  if (file.number() < 0) fail_system("cannot write", name);
  file.write(text);
  if (::fsync(file.number()) != 0) fail_system("cannot write", name);

  const bool is_linked = create_in_folders(path, [&](const std::string& to) {
    if (::link(staged.c_str(), to.c_str()) == 0) return true;
    // Over a network, a link that was made is reported as failed if its answer was lost.
    const int reason = errno;
    const bool is_there = link_count(file) > 1;
    errno = reason;
    return is_there;
  });
  if (!is_linked && errno != EEXIST) fail_system("cannot create", name);
  if (!is_linked) return false;
  made_.clear();
  // Others may have read the entry already, so an error now must not say that it failed.
  ::fsync(open_file(joined_path(root_, log_), O_RDONLY).number());
  return true;
}

}  // namespace decant
