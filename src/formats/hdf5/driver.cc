#include "formats/hdf5/driver.h"

#include <H5FDdevelop.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/buffer.h"
#include "core/check.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/target.h"

namespace decant::hdf5 {
namespace {

constexpr std::string_view kFollowHint = "--follow-links allows that";

/// What the library hands to `open`. For a file that a link names, both pointers are null.
struct Request {
  const Origin* origin = nullptr;
  const std::shared_ptr<Descriptor>* spool = nullptr;
  bool follows_links = false;
};

struct OpenFile : H5FD_t {
  Origin origin;
  std::shared_ptr<Descriptor> spool;
  haddr_t end_of_addresses = 0;
  haddr_t size = 0;
};

OpenFile& own(H5FD_t* file) { return *static_cast<OpenFile*>(file); }
const OpenFile& own(const H5FD_t* file) { return *static_cast<const OpenFile*>(file); }

/// The library tries several places for a linked file, so a missing one is no error here.
H5FD_t* open(const char* name, unsigned /*flags*/, hid_t access, haddr_t /*most*/) {
  return shielded<H5FD_t*>(nullptr, [&]() -> H5FD_t* {
    const auto& request = *static_cast<const Request*>(H5Pget_driver_info(access));
    auto file = std::make_unique<OpenFile>();
    if (request.spool != nullptr) {
      file->spool = *request.spool;
      return file.release();
    }
    if (request.origin != nullptr) {
      file->origin = *request.origin;
    } else {
      if (!request.follows_links) throw unfollowed("a link leads to");
      if (is_url(name) || !find_entry(name).value_or(Entry()).size) return nullptr;
      const std::string path = resolved_path(name);
      file->origin = {path, open_source(path, /*single_pass=*/false), true};
    }
    file->size = file->origin.source->size().value_or(0);
    return file.release();
  });
}

/// The library walks a collection of the global heap by its objects' sizes, and never gets past one
/// that takes no room. Every header is of 16 bytes, and only that of the free space, whose place is
/// 0, counts towards its size.
void require_walkable_heap(Source& file, int64_t offset, std::string_view start) {
  constexpr size_t kHeader = 16;
  if (start.size() < kHeader || !start.starts_with("GCOL\1")) return;
  const std::string heap = file.read_text(offset, load<uint64_t>(&start[8]));
  for (uint64_t at = kHeader; heap.size() >= kHeader && at <= heap.size() - kHeader;) {
    const auto size = load<uint64_t>(&heap[at + 8]);
    const uint64_t room = load<uint16_t>(&heap[at]) == 0 ? size : kHeader + (size + 7) / 8 * 8;
    if (room == 0) {
      throw Error(Problem{.reason = "the file is damaged: an object in its heap takes no room",
                          .offset = offset + static_cast<int64_t>(at)});
    }
    if (room > heap.size() - at) return;
    at += room;
  }
}

herr_t read(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address, size_t size,
            void* buffer) {
  return shielded(-1, [&] {
    const OpenFile& from = own(file);
    const std::span out(static_cast<char*>(buffer), size);
    const auto offset = static_cast<int64_t>(std::min(address, from.size));
    clues().last_read = offset;
    const size_t count =
        from.spool ? from.spool->read_at(offset, out) : from.origin.source->read_at(offset, out);
    std::ranges::fill(out.subspan(count), 0);
    if (!from.spool) require_walkable_heap(*from.origin.source, offset, {out.data(), count});
    return 0;
  });
}

herr_t write(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address, size_t size,
             const void* buffer) {
  return shielded(-1, [&] {
    OpenFile& to = own(file);
    if (!to.spool) return -1;
    ::lseek(to.spool->number(), static_cast<off_t>(address), SEEK_SET);
    to.spool->write({static_cast<const char*>(buffer), size});
    to.size = std::max(to.size, address + size);
    return 0;
  });
}

herr_t truncate(H5FD_t* file, hid_t /*transfer*/, bool /*closing*/) {
  return shielded(-1, [&] {
    OpenFile& to = own(file);
    if (!to.spool) return 0;
    to.size = to.end_of_addresses;
    if (::ftruncate(to.spool->number(), static_cast<off_t>(to.size)) != 0) {
      fail_system("cannot write", to.spool->name());
    }
    return 0;
  });
}

/// For the files that this one links to. The library frees it.
void* inherited_request(H5FD_t* file) {
  auto* const request = static_cast<Request*>(std::malloc(sizeof(Request)));
  if (request != nullptr) *request = {.follows_links = own(file).origin.follows_links};
  return request;
}

hid_t driver() {
  constexpr H5FD_class_value_t kNumberForPrivateUse = 499;
  static const H5FD_class_t kClass{
      .version = H5FD_CLASS_VERSION,
      .value = kNumberForPrivateUse,
      .name = "decant",
      .maxaddr = INT64_MAX,
      .fc_degree = H5F_CLOSE_WEAK,
      .fapl_size = sizeof(Request),
      .fapl_get = inherited_request,
      .open = open,
      .close =
          [](H5FD_t* file) {
            delete &own(file);
            return 0;
          },
      .query =
          [](const H5FD_t*, unsigned long* features) {
            *features = H5FD_FEAT_DATA_SIEVE;
            return 0;
          },
      .get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return own(file).end_of_addresses; },
      .set_eoa =
          [](H5FD_t* file, H5FD_mem_t, haddr_t address) {
            own(file).end_of_addresses = address;
            return 0;
          },
      .get_eof = [](const H5FD_t* file, H5FD_mem_t) { return own(file).size; },
      .get_handle =
          [](H5FD_t* file, hid_t, void** handle) {
            *handle = &own(file).origin;
            return 0;
          },
      .read = read,
      .write = write,
      .truncate = truncate,
      .fl_map = H5FD_FLMAP_DICHOTOMY,
  };
  static const hid_t kDriver = checked(H5FDregister(&kClass));
  return kDriver;
}

Id access_by(const Request& request) {
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_driver(access, driver(), &request));
  return access;
}

}  // namespace

Id open_file(const Origin& origin) {
  const Id access = access_by({.origin = &origin});
  return at_byte(origin.source->size().value_or(0), [&] {
    return Id(H5Fopen(origin.name.empty() ? "-" : origin.name.c_str(), H5F_ACC_RDONLY, access));
  });
}

Id create_file(const std::shared_ptr<Descriptor>& spool) {
  const Id access = access_by({.spool = &spool});
  // From 1.10 on, all metadata has checksums, and attributes may be of any size.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  const Id creation(H5Pcreate(H5P_FILE_CREATE));
  checked(H5Pset_obj_track_times(creation, false));
  return Id(H5Fcreate("spool", H5F_ACC_TRUNC, creation, access));
}

Origin origin_of(hid_t object) {
  const Id file(H5Iget_file_id(object));
  void* origin = nullptr;
  checked(H5Fget_vfd_handle(file, H5P_DEFAULT, &origin));
  return *static_cast<const Origin*>(origin);
}

Error unfollowed(std::string_view what) {
  return Error(std::string(what) + " another file, which decant does not open unasked",
               std::string(kFollowHint));
}

bool is_unfollowed(const Error& error) { return error.problem().hint == kFollowHint; }

}  // namespace decant::hdf5
