#include "io/work_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace decant {
namespace {

namespace fs = std::filesystem;

/// STATX_ATTR_MOUNT_ROOT, which older headers lack. Only it shows a bind mount.
constexpr uint64_t kMountRoot = 0x2000;

std::string work_path(const fs::path& destination) {
  const fs::path parent = destination.parent_path();
  struct statx own{};
  const bool exists = ::statx(AT_FDCWD, destination.c_str(), 0, 0, &own) == 0;
  struct statx outer{};
  ::statx(AT_FDCWD, parent.c_str(), 0, 0, &outer);
  const bool is_mounted = (own.stx_attributes & kMountRoot) != 0 ||
                          own.stx_dev_major != outer.stx_dev_major ||
                          own.stx_dev_minor != outer.stx_dev_minor;
  const bool is_inside = exists && (is_mounted || ::access(parent.c_str(), W_OK) != 0);
  const std::string name = is_inside ? "" : destination.filename();
  return (is_inside ? destination : parent) /
         temporary_name(fmt::format(
             "{:016x}",
             crc64_ecma_refl(0, reinterpret_cast<const uint8_t*>(name.data()), name.size())));
}

}  // namespace

TemporaryFolder work_folder(const std::string& destination, const std::string& name,
                            const FolderTarget::Notify& notify) {
  return {work_path(destination), name,
          [&] { notify(name + ": waiting for another decant, which is writing this folder"); }};
}

}  // namespace decant
