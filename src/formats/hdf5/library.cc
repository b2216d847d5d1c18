#include "formats/hdf5/library.h"

#include <string>

#include "decant/error.h"
#include "formats/hdf5/filters.h"

namespace decant::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

/// The deepest entry of the error stack is the most exact.
std::string deepest_message() {
  std::string message = "libhdf5 gives no reason";
  const auto take = [](unsigned, const H5E_error2_t* error, void* out) {
    return shielded(-1, [&] {
      if (error->desc == nullptr) return 0;
      *static_cast<std::string*>(out) = error->desc;
      return 1;
    });
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take, &message);
  return message;
}

}  // namespace

Turn::Turn() : lock_(library_mutex()) {
  static bool is_set_up = false;
  // At exit, the library would print complaints about what a damaged file left open.
  if (!is_set_up) H5dont_atexit();
  H5Eget_auto2(H5E_DEFAULT, &report_error_, &report_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLget_loading_state(&plug_ins_);
  H5PLset_loading_state(0);
  if (!std::exchange(is_set_up, true)) lend_filters();
}

Turn::~Turn() {
  H5PLset_loading_state(plug_ins_);
  H5Eset_auto2(H5E_DEFAULT, report_error_, report_data_);
}

Clues& clues() {
  static Clues current;
  return current;
}

void fail_call() {
  const Clues known = std::exchange(clues(), {});
  if (known.cause) std::rethrow_exception(known.cause);
  const std::string message = deepest_message();
  if (message.contains("signature not found")) throw Error("this is not an HDF5 file");
  if (message.contains("no write intent")) {
    throw Error(
        "a data set has unwritten chunks and a fill value of variable length, which libhdf5 "
        "cannot fill in without changing the file",
        "--select can leave the column out");
  }
  Problem problem{.reason = "the file is damaged: " + message};
  if (message.starts_with("truncated file")) {
    problem.reason = "the file is cut";
  } else if (known.last_read >= 0) {
    problem.offset = known.last_read;
  }
  throw Error(std::move(problem));
}

Id::Id(const Id& other) : id_(other.id_) {
  if (id_ < 0) return;
  const Turn turn;
  H5Iinc_ref(id_);
}

Id::~Id() {
  if (id_ < 0) return;
  const Turn turn;
  H5Idec_ref(id_);
}

}  // namespace decant::hdf5
