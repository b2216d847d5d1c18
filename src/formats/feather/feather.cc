#include "formats/feather/feather.h"

#include <arrow/buffer.h>
#include <arrow/ipc/message.h>

#include "formats/feather/describe.h"

namespace decant {
namespace {

using namespace std::string_view_literals;

bool is_file(Source& source) {
  const std::string head = source.read_text(0, 8);
  if (head == "ARROW1\0\0"sv) return true;
  const int64_t size = source.size().value_or(0);
  return head == "FEA1\0\0\0\0"sv ||
         (head.starts_with("FEA1") && size >= 12 && source.read_text(size - 4, 4) == "FEA1");
}

/// A stream has no magic. It starts with the length of its schema message, after a marker unless it
/// is from before Arrow 0.15.
bool is_stream(Source& source) {
  const std::string head = source.read_text(0, 8);
  if (head.size() < 8) return false;
  if (head.starts_with("\xFF\xFF\xFF\xFF")) return true;
  const auto length = load<uint32_t>(head.data());
  if (length == 0 || length >= 1 << 24) return false;
  return arrow::ipc::Message::Open(arrow::Buffer::FromString(source.read_text(4, length)), nullptr)
      .ok();
}

Traits file_traits() {
  const std::vector all{Codec::kNone, Codec::kLz4, Codec::kZstd};
  return {.tried = all, .splits = true, .read_by = {{Engine::kPandas, all}}};
}

template <bool kStream>
Format ipc(std::string_view name, std::string_view description,
           const std::vector<std::string_view>& extensions) {
  return {
      .name = name,
      .description = description,
      .extensions = extensions,
      .codecs = {Codec::kLz4, Codec::kZstd, Codec::kNone},
      .chunk_bytes = int64_t{16} << 20,
      .chunk_slots = int64_t{3} << 20,
      .reader_divides = !kStream,
      .traits = kStream ? Traits() : file_traits(),
      .recognizes = kStream ? is_stream : is_file,
      .holds = [](const arrow::DataType&) { return true; },
      .open = open_feather,
      .create = [](const WriteRequest& request) { return create_feather(request, kStream); },
      .describe = describe_feather,
  };
}

}  // namespace

Format feather_format() {
  return ipc<false>("feather", "Arrow IPC file; reads Feather V1 too", {"feather", "arrow", "ipc"});
}

Format arrow_stream_format() { return ipc<true>("arrow-stream", "Arrow IPC stream", {"arrows"}); }

}  // namespace decant
