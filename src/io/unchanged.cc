#include "io/unchanged.h"

#include "core/check.h"

namespace decant {

FileStatus status_of(const Descriptor& file) {
  FileStatus status{};
  if (::fstat(file.number(), &status) != 0) fail_system("cannot read", file.name());
  return status;
}

void require_as_opened(const Descriptor& file, const FileStatus& opened) {
  FileStatus now = status_of(file);
  if (now.st_size != opened.st_size || now.st_mtim.tv_sec != opened.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened.st_mtim.tv_nsec) {
    refuse_changed_input(file.name(), opened.st_size, now.st_size);
  }
  // A file that was only deleted or renamed is still whole. One that was replaced is too, but no
  // longer goes with what lies beside it, such as its schema.
  if (now.st_nlink < opened.st_nlink && ::stat(file.name().c_str(), &now) == 0 &&
      now.st_ino != opened.st_ino) {
    refuse_replaced_input(file.name());
  }
}

void require_unchanged(Source& stored) {
  if (stored.size()) stored.release(kAllRead);
}

void refuse_changed_input(const std::string& name, int64_t was, int64_t is) {
  const std::string how = is < was ? "shrank" : is > was ? "grew" : "changed";
  throw Error(Problem{.reason = "the file " + how + " while decant read it",
                      .hint = "wait until it is written, or read a copy",
                      .file = name});
}

void refuse_replaced_input(const std::string& name) {
  throw Error(Problem{.reason = "the file was replaced while decant read it", .file = name});
}

}  // namespace decant
