#include "io/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/check.h"
#include "core/input_note.h"
#include "io/temporary.h"

namespace decant {
namespace {

template <class Call>
size_t transfer(std::string_view action, const std::string& name, Call call) {
  note_progress();
  for (;;) {
    const ssize_t done = call();
    if (done >= 0) return static_cast<size_t>(done);
    if (errno != EINTR) fail_system(action, name);
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor Descriptor::spool() {
  const std::string folder = spool_folder();
  int number = ::open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  if (number < 0) {  // Network file systems have no unnamed files.
    clear_abandoned(folder);
    std::string path;
    number = create_temporary_file(folder, 0600, path);
    if (number < 0) fail_system("cannot create a spool file (TMPDIR moves it)", folder);
    ::unlink(path.c_str());
  }
  return {number, "the spool file in " + folder};
}

size_t Descriptor::read_some(std::span<char> out) const {
  return transfer("cannot read", name_, [&] { return ::read(number_, out.data(), out.size()); });
}

size_t Descriptor::read_at(int64_t offset, std::span<char> out) const {
  size_t total = 0;
  while (total < out.size()) {
    const size_t done = transfer("cannot read", name_, [&] {
      return ::pread(number_, &out[total], out.size() - total, offset + static_cast<off_t>(total));
    });
    if (done == 0) break;
    total += done;
  }
  return total;
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(transfer("cannot write", name_,
                                 [&] { return ::write(number_, bytes.data(), bytes.size()); }));
  }
}

}  // namespace decant
