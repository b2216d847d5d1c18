#include "io/target.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>

#include "core/check.h"
#include "core/strings.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/temporary.h"
#include "io/terminal_text.h"
#include "io/unchanged.h"
#include "io/upload.h"

namespace decant {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPendingSize = size_t{256} << 10;
constexpr int64_t kSyncStep = int64_t{4} << 20;

[[noreturn]] void refuse_existing(const std::string& path) {
  throw Error(Problem{.reason = "the file already exists",
                      .hint = "--overwrite replaces it",
                      .file = path,
                      .cause = std::errc::file_exists});
}

/// Each store has two schemes, and the SDKs take `..` in a key as a step up.
std::string usual_url(const std::string& url) {
  const size_t colon = url.find(':');
  std::string scheme = lower(url.substr(0, colon));
  if (scheme == "s3a" || scheme == "abfss") scheme.pop_back();
  if (scheme == "gcs") scheme = "gs";
  return scheme + "://" + fs::path(url.substr(colon + 3)).lexically_normal().native();
}

/// The lock is on the file, not the name, so it is taken anew if the holder replaced the file.
std::optional<Descriptor> lock_existing(const std::string& path) {
  if (is_url(path)) {
    throw Error("an object cannot be appended to", "end the URL with a slash to add to a folder");
  }
  for (;;) {
    struct stat named{};
    if (path != "-" && ::stat(path.c_str(), &named) != 0) return std::nullopt;
    if (!S_ISREG(named.st_mode)) throw Error("--append needs a file, not a pipe or a device");
    Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC), path);
    struct stat held{};
    if (file.number() < 0 || ::flock(file.number(), LOCK_EX) != 0 ||
        ::fstat(file.number(), &held) != 0) {
      fail_system("cannot append to", path);
    }
    if (::stat(path.c_str(), &named) == 0 && named.st_ino == held.st_ino) return file;
  }
}

}  // namespace

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void copy_permissions(const std::string& model, const std::string& file) {
  struct stat status{};
  if (::stat(model.c_str(), &status) != 0) return;
  // Only root may keep the owner; anyone may keep a group that they belong to.
  std::ignore = ::chown(file.c_str(), status.st_uid, status.st_gid) == 0 ||
                ::chown(file.c_str(), -1, status.st_gid) == 0;
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    std::array<char, 4096> list;
    const ssize_t size = ::getxattr(model.c_str(), name, list.data(), list.size());
    if (size > 0) ::setxattr(file.c_str(), name, list.data(), size, 0);
  }
  ::chmod(file.c_str(), status.st_mode & ALLPERMS);
}

std::string resolved_path(const std::string& path) {
  std::string resolved;
  if (is_url(path)) {
    resolved = usual_url(path);
  } else {
    std::error_code error;
    const fs::path absolute = fs::absolute(path.empty() ? "." : path, error);
    resolved = fs::weakly_canonical(absolute, error);
    if (error) resolved = absolute.lexically_normal();
  }
  while (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
  return resolved;
}

bool is_same_path(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && resolved_path(a) == resolved_path(b);
}

Target::Target(const std::string& path, bool overwrite, bool append)
    : locked_(append ? lock_existing(path) : std::nullopt),
      earlier_(locked_ && fs::file_size(path) > 0 ? open_source(path, /*single_pass=*/false)
                                                  : nullptr),
      overwrite_(append ? locked_.has_value() : overwrite),
      file_(open(path)) {}

Target::Target(std::string name, Sink sink)
    : overwrite_(false),
      sink_(sink ? std::move(sink) : [](std::string_view) {}),
      file_(-1, std::move(name)) {}

Target::~Target() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

Descriptor Target::open(const std::string& path) {
  if (leads_to_terminal(path)) {
    sink_ = [this](std::string_view bytes) { file_.write(terminal_text(bytes)); };
  }
  if (path == "-") return {::dup(STDOUT_FILENO), "standard output"};
  if (is_url(path)) return open_spool(path);

  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    Descriptor direct(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
    if (direct.number() < 0) fail_system("cannot write", path);
    return direct;
  }
  if (exists && !overwrite_) refuse_existing(path);
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_system("cannot replace", path);

  // Resolved, so that a symbolic link stays one and its file is replaced.
  destination_ = in_file(path, [&] { return fs::weakly_canonical(fs::absolute(path)); });
  Descriptor file = open_unnamed(path);
  if (exists) copy_permissions(path, file.path());
  return file;
}

Descriptor Target::open_spool(const std::string& url) {
  if (!overwrite_ && find_entry(url)) refuse_existing(url);
  is_object_ = true;
  return {::fcntl(Descriptor::spool().number(), F_DUPFD_CLOEXEC, 0), url};
}

Descriptor Target::open_unnamed(const std::string& path) {
  const fs::path folder = destination_.parent_path();
  clear_abandoned(folder);
  int number = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (number < 0) {  // Network file systems have no unnamed files.
    std::string temporary;
    number = create_temporary_file(folder, 0666, temporary);
    if (number < 0) fail_system("cannot create", path);
    temporary_ = temporary;
  }
  return {number, path};
}

void Target::write_earlier() {
  // File systems that can share blocks between files copy nothing here.
  if (!locked_) return;
  const int64_t size = earlier_->size().value_or(0);
  for (loff_t offset = 0; offset < size;) {
    const ssize_t count =
        ::copy_file_range(locked_->number(), &offset, file_.number(), nullptr, size - offset, 0);
    if (count < 0) fail_system("cannot append to", name());
    if (count == 0) refuse_changed_input(name(), size, offset);
  }
  written_ = size;
}

void Target::write(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kPendingSize) flush();
  if (bytes.size() >= kPendingSize / 4) {
    flush();
    write_through(bytes);
  } else {
    pending_.append_text(bytes);
  }
}

void Target::write_through(std::string_view bytes) {
  if (sink_) {
    sink_(bytes);
  } else {
    file_.write(bytes);
  }
  written_ += std::ssize(bytes);
  if (!destination_.empty() && written_ - syncing_ >= kSyncStep) {
    // The disk works while we do, which leaves little for the final sync.
    ::sync_file_range(file_.number(), syncing_, written_ - syncing_, SYNC_FILE_RANGE_WRITE);
    syncing_ = written_;
  }
}

void Target::flush() {
  if (!pending_.empty()) write_through(pending_.bytes());
  pending_.clear();
}

void Target::rest() {
  flush();
  pending_ = {};
}

std::shared_ptr<Source> Target::read_back() {
  flush();
  return open_source(file_.path(), /*single_pass=*/false);
}

void Target::restart() {
  pending_.clear();
  if (written_ == 0) return;
  if (::ftruncate(file_.number(), 0) != 0 || ::lseek(file_.number(), 0, SEEK_SET) != 0) {
    fail_system("cannot start again", file_.name());
  }
  written_ = syncing_ = 0;
}

void Target::commit() {
  flush();
  if (is_object_) {
    if (!overwrite_ && find_entry(name())) refuse_existing(name());
    upload(*read_back(), name());
  }
  if (destination_.empty()) return;
  if (::fsync(file_.number()) != 0) fail_system("cannot write", file_.name());
  // Other programs take no lock, and a read shows whether one has changed the file.
  if (earlier_) earlier_->read_text(0, 1);
  give_name();
  const Descriptor folder(::open(destination_.parent_path().c_str(), O_RDONLY | O_CLOEXEC), {});
  ::fsync(folder.number());
}

void Target::give_name() {
  if (temporary_.empty()) {
    const std::string self = file_.path();
    const auto link_as = [&](const fs::path& name) {
      return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(destination_)) return;
    if (errno != EEXIST) fail_system("cannot create", file_.name());
    ::flock(file_.number(), LOCK_EX);
    const fs::path temporary = temporary_path(destination_.parent_path());
    if (!link_as(temporary)) fail_system("cannot create", file_.name());
    temporary_ = temporary;
  }
  if (!overwrite_ && fs::exists(destination_)) refuse_existing(file_.name());
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    fail_system("cannot replace", file_.name());
  }
  temporary_.clear();
}

}  // namespace decant
