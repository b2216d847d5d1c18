#include "io/upload.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>

#include "core/buffer.h"
#include "core/check.h"
#include "core/interruption.h"
#include "io/store.h"
#include "io/target.h"
#include "io/temporary.h"

namespace decant {
namespace {

constexpr size_t kStep = size_t{1} << 20;
/// Arrow sends parts in the background, and holds any number of them meanwhile.
constexpr int64_t kBytesInFlight = int64_t{40} << 20;

void send(Source& bytes, arrow::fs::FileSystem& store, const std::string& path) {
  const auto stream = unwrap(store.OpenOutputStream(path));
  try {
    Bytes piece;
    for (int64_t sent = 0; sent < bytes.size().value_or(0);) {
      // A marker or a schema is one piece, and must go up even when a change is taken back.
      if (sent > 0) check_interruption();
      const size_t size = bytes.read_at(sent, {piece.reset(kStep), kStep});
      check(stream->Write(piece.data(), static_cast<int64_t>(size)));
      sent += static_cast<int64_t>(size);
      if (sent % kBytesInFlight == 0) check(stream->Flush());
    }
    // A stream that fails while closing can no longer be aborted.
    check(stream->Flush());
    check(stream->Close());
  } catch (const std::exception&) {
    // Its destructor would complete the upload, even after an abort that the store denies.
    if (!stream->Abort().ok())
      std::ignore = std::make_unique<std::shared_ptr<void>>(stream).release();
    throw;
  }
}

/// Azure empties a blob as soon as it is opened, so the bytes go under a hidden name first.
void send_and_copy(Source& bytes, arrow::fs::FileSystem& store, const std::string& path) {
  const std::string hidden = path.substr(0, path.rfind('/')) + "/" + temporary_name(random_name());
  try {
    send(bytes, store, hidden);
    check(store.CopyFile(hidden, path));
  } catch (const std::exception&) {
    std::ignore = store.DeleteFile(hidden);
    throw;
  }
  check(store.DeleteFile(hidden));
}

}  // namespace

void upload(Source& bytes, const std::string& url) {
  const StorePath place(url);
  const bool is_azure = place.store->type_name() == "abfs";
  in_file(url, [&] { (is_azure ? send_and_copy : send)(bytes, *place.store, place.path); });
}

}  // namespace decant
