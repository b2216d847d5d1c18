#include "io/temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <utility>

#include "core/check.h"
#include "io/folder.h"
#include "io/target.h"

namespace decant {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".decant-";
constexpr std::string_view kSuffix = ".tmp";
constexpr size_t kDigits = 16;
// A file, since network file systems do not lock folders.
constexpr std::string_view kLock = "lock";

std::array<const char*, kMostFoldersWithTemporaries> used_folders;
std::atomic<size_t> used_count = 0;

void note_used(const std::string& folder) {
  static std::mutex mutex;
  static std::array<std::string, kMostFoldersWithTemporaries> texts;
  const std::scoped_lock lock(mutex);
  const size_t count = used_count;
  if (count == texts.size() || std::ranges::contains(texts, folder)) return;
  used_folders[count] = (texts[count] = folder).c_str();
  ++used_count;
}

Descriptor open_unfollowed(const std::string& path, int how) {
  return {::open(path.c_str(), how | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666), path};
}

/// NFS locks only what is open for writing, and another user's file may not allow that.
Descriptor open_to_lock(const std::string& path, int how) {
  Descriptor file = open_unfollowed(path, how | O_RDWR);
  if (file.number() >= 0 || errno != EACCES || ::access(path.c_str(), F_OK) != 0) return file;
  return open_unfollowed(path, O_RDONLY);
}

Descriptor open_lock_of(const Descriptor& folder) {
  return open_to_lock(joined_path(folder.path(), kLock), O_CREAT);
}

bool try_to_lock(const Descriptor& file) { return ::flock(file.number(), LOCK_EX | LOCK_NB) == 0; }

/// Whoever had the lock before may have removed the file.
bool has_name(int file, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(file, &held) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         named.st_ino == held.st_ino;
}

/// Goes through the open folder, since others may be able to put a link in its place. The lock goes
/// last, and is closed first, as NFS keeps a name for an open file. False if something is stuck.
bool remove_locked(const Descriptor& folder, std::optional<Descriptor>& lock) {
  std::error_code error;
  for (fs::directory_iterator entry(folder.path(), error), end; !error && entry != end;) {
    if (entry->path().filename() != kLock) fs::remove_all(*entry, error);
    if (!error) entry.increment(error);
  }
  if (!error) fs::remove(joined_path(folder.path(), kLock), error);
  lock.reset();
  if (!error) fs::remove(folder.name(), error);
  errno = error.value();
  // These come of others who have opened the folder meanwhile.
  return !error || errno == ENOTEMPTY || errno == ENOENT || errno == EBUSY;
}

}  // namespace

std::string temporary_name(std::string_view digits) {
  return std::string(kPrefix).append(digits).append(kSuffix);
}

bool is_temporary(std::string_view name) {
  return name.starts_with(kPrefix) &&
         name.find_first_not_of("0123456789abcdef", kPrefix.size()) == kPrefix.size() + kDigits &&
         name.substr(kPrefix.size() + kDigits) == kSuffix;
}

std::string temporary_path(const std::string& folder) {
  note_used(folder);
  return joined_path(folder, temporary_name(random_name()));
}

int create_temporary_file(const std::string& folder, mode_t mode, std::string& path) {
  for (;;) {
    std::string tried = temporary_path(folder);
    const int file = ::open(tried.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (file < 0) return file;
    ::flock(file, LOCK_EX);
    if (has_name(file, tried)) {
      path = std::move(tried);
      return file;
    }
    ::close(file);
  }
}

TemporaryFolder::TemporaryFolder(std::string path, const std::string& name,
                                 const std::function<void()>& on_wait, mode_t mode)
    : path_(std::move(path)) {
  const std::string around = fs::path(path_).parent_path();
  clear_abandoned(around);
  note_used(around);
  while (!try_to_take(name, on_wait, mode)) {
  }
}

TemporaryFolder TemporaryFolder::in(const std::string& folder, const std::string& name,
                                    mode_t mode) {
  return {temporary_path(folder), name, [] {}, mode};
}

TemporaryFolder::~TemporaryFolder() {
  if (folder_) remove_locked(*folder_, lock_);
}

std::string TemporaryFolder::lock_path() const { return joined_path(path_, kLock); }

bool TemporaryFolder::try_to_take(const std::string& name, const std::function<void()>& on_wait,
                                  mode_t mode) {
  lock_.reset();
  const bool is_new = ::mkdir(path_.c_str(), mode) == 0;
  if (!is_new && errno != EEXIST) fail_system("cannot create", name);
  const Descriptor& folder = folder_.emplace(open_unfollowed(path_, O_RDONLY | O_DIRECTORY));
  if (folder.number() < 0 && errno == ENOENT) return false;
  if (folder.number() < 0) fail_system("cannot open", path_);
  const Descriptor& lock = lock_.emplace(open_lock_of(folder));
  if (lock.number() < 0) {
    const int cause = errno;
    if (!has_name(folder.number(), path_)) return false;
    ::rmdir(path_.c_str());
    errno = cause;
    fail_system("cannot write", name);
  }

  bool is_ours = try_to_lock(lock);
  if (!is_ours && errno == EWOULDBLOCK) {
    on_wait();
    is_ours = ::flock(lock.number(), LOCK_EX) == 0;
  } else if (!is_ours) {
    is_ours = is_new;  // The file system has no locks.
  }
  if (!is_ours) {
    throw Error(Problem{.reason = "another decant is writing this folder, or was killed doing so",
                        .hint = "if none is running, remove " + path_,
                        .file = name});
  }
  if (!has_name(lock.number(), lock_path())) return false;
  if (!is_new && !remove_locked(folder, lock_)) fail_system("cannot remove", path_);
  return is_new;
}

std::string TemporaryFolder::keep() {
  folder_.reset();
  const std::string kept =
      fs::path(path_).replace_filename(std::string(kPrefix) + random_name() + ".kept");
  return ::rename(path_.c_str(), kept.c_str()) == 0 ? kept : path_;
}

bool clear_if_abandoned(const std::string& path) {
  struct stat status{};
  if (!is_temporary(fs::path(path).filename().native()) || ::lstat(path.c_str(), &status) != 0) {
    return false;
  }
  if (S_ISREG(status.st_mode)) {
    const Descriptor file = open_to_lock(path, 0);
    return try_to_lock(file) && ::unlink(path.c_str()) == 0;
  }
  const Descriptor folder = open_unfollowed(path, O_RDONLY | O_DIRECTORY);
  if (folder.number() < 0) return false;
  std::optional<Descriptor> lock = open_lock_of(folder);
  return try_to_lock(*lock) && has_name(lock->number(), joined_path(path, kLock)) &&
         remove_locked(folder, lock);
}

void clear_abandoned(const std::string& folder) {
  // Names alone, since the folder may hold a million files.
  const std::unique_ptr<DIR, int (*)(DIR*)> names(::opendir(folder.c_str()), ::closedir);
  while (const dirent* entry = names ? ::readdir(names.get()) : nullptr) {
    if (is_temporary(entry->d_name)) clear_if_abandoned(joined_path(folder, entry->d_name));
  }
}

std::span<const char* const> folders_with_temporaries() {
  return std::span(used_folders).first(used_count);
}

std::string spool_folder() {
  const char* const named = std::getenv("TMPDIR");
  return named != nullptr && *named != 0 ? named : "/tmp";
}

}  // namespace decant
