#pragma once

// The terms on which libhdf5 is called: one thread at a time, no plug-ins, and nothing printed.

#include <hdf5.h>

#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

namespace decant::hdf5 {

/// Held around every use of the library. A thread may hold several. The terms end with it, since
/// the program may have other users of the library, such as h5py.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  H5E_auto2_t report_error_ = nullptr;
  void* report_data_ = nullptr;
  unsigned plug_ins_ = 0;
};

/// What our callbacks know about the call that is under way.
struct Clues {
  std::exception_ptr cause;
  int64_t last_read = -1;
};
Clues& clues();

/// Throws the cause of the call that just failed.
[[noreturn]] void fail_call();

template <class Result>
Result checked(Result result) {
  if (result < 0) fail_call();
  clues() = {};
  return result;
}

/// For callbacks, which must not throw through C.
template <class Result, class Work>
Result shielded(Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception&) {
    clues().cause = std::current_exception();
    return failure;
  }
}

/// An open file, object, type or property list.
class Id {
 public:
  Id() = default;
  /// Throws if it is the result of a call that failed.
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(const Id& other);
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

}  // namespace decant::hdf5
