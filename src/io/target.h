#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "io/descriptor.h"
#include "io/source.h"

namespace decant {

/// Where output goes. A file is written without a name and gets one in `commit`, so that a kill or
/// a failure leaves nothing behind. Standard output ("-"), pipes and devices are written directly.
class Target {
 public:
  /// With `append`, a file that exists becomes `earlier`, and other appends wait for this one.
  Target(const std::string& path, bool overwrite, bool append = false);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  [[nodiscard]] bool can_restart() const { return !destination_.empty(); }
  [[nodiscard]] int64_t size() const { return written_ + std::ssize(pending_); }

  [[nodiscard]] const std::string& name() const { return file_.name(); }

  /// The file to append to, if any. It is never changed: a longer copy takes its place.
  [[nodiscard]] Source* earlier() const { return earlier_.get(); }
  /// Writes the whole of that file, before anything else.
  void write_earlier();

  void write(std::string_view bytes);
  /// Takes back all that was written.
  void restart();
  void commit();

 private:
  Descriptor open(const std::string& path);
  Descriptor open_unnamed(const std::string& path);
  void write_through(std::string_view bytes);
  void flush();
  void give_name();

  std::optional<Descriptor> locked_;
  std::shared_ptr<Source> earlier_;
  bool overwrite_;
  std::filesystem::path destination_;  // Empty when writing directly.
  std::filesystem::path temporary_;    // Set while the file has a name to clean up.
  Descriptor file_;
  Bytes pending_;
  int64_t written_ = 0;
  int64_t syncing_ = 0;
};

/// Whether two paths lead to one place, be there a file or not. An empty one leads nowhere.
bool is_same_path(const std::string& a, const std::string& b);

}  // namespace decant
