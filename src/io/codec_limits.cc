#include "io/codec_limits.h"

#include <fmt/format.h>
#include <zstd_errors.h>

#include <new>

#include "decant/error.h"

namespace decant {

void refuse_window(std::string_view codec) {
  throw Error(fmt::format("the {} data asks for a window of over 256 MB", codec),
              fmt::format("unless it is damaged, unpack it with the {} tool first", codec));
}

ZstdContext make_zstd_context() {
  ZstdContext context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kLargestWindowBits);
  return context;
}

bool is_zstd_damage(size_t result) {
  const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
  if (code == ZSTD_error_frameParameter_windowTooLarge) refuse_window("zstd");
  if (code == ZSTD_error_memory_allocation) throw std::bad_alloc();
  return code != ZSTD_error_no_error;
}

}  // namespace decant
