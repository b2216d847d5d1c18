#include "values/spread.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "core/buffer.h"
#include "core/offsets.h"
#include "decant/error.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

template <class Bit>
std::shared_ptr<arrow::Buffer> spread_bits(std::span<const int32_t> slots, int32_t length,
                                           Bit bit) {
  Buffer<uint64_t> words;
  words.fill(static_cast<size_t>(length) / 64 + 1, 0);
  // The word is kept in a register: reading it back from memory each time would be a long chain.
  uint64_t word = 0;
  uint32_t index = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    const auto slot = static_cast<uint32_t>(slots[i]);
    word = (word & -uint64_t{slot / 64 == index}) | uint64_t{bit(i)} << (slot % 64);
    index = slot / 64;
    words[index] = word;
  }
  return words.finish();
}

std::shared_ptr<arrow::Buffer> spread_bitmap(const arrow::Buffer& bitmap,
                                             std::span<const int32_t> slots, int32_t length) {
  return spread_bits(slots, length,
                     [bits = bitmap.data()](size_t i) { return arrow::bit_util::GetBit(bits, i); });
}

template <class Width>
std::shared_ptr<arrow::Buffer> spread_fixed(const uint8_t* values, Width width,
                                            std::span<const int32_t> slots, size_t length) {
  Bytes bytes;
  bytes.fill(length * width, 0);
  char* const out = bytes.data();
  for (size_t i = 0; i < slots.size(); ++i) {
    std::memcpy(out + slots[i] * width, values + i * width, width);
  }
  return bytes.finish();
}

}  // namespace

PackedFlags pack_flags(std::span<const uint8_t> flags) {
  Buffer<uint64_t> words;
  const size_t set = mark_equal(flags, 1, words.extend((flags.size() + 63) / 64));
  return {.bitmap = words.finish(), .set = static_cast<int64_t>(set)};
}

std::shared_ptr<arrow::Buffer> sum_sizes(Bytes& slots, size_t length, size_t total) {
  check_offset(total);
  auto* const offsets = reinterpret_cast<uint32_t*>(slots.data());
  uint32_t end = 0;
  if (total > 0) {
    for (size_t i = 1; i <= length; ++i) offsets[i] = end += offsets[i];
  }
  slots.truncate(4 * (length + 1));
  return slots.finish();
}

std::shared_ptr<arrow::Buffer> spread_validity(std::span<const int32_t> slots, int32_t length) {
  if (std::ssize(slots) == length) return nullptr;
  return spread_bits(slots, length, [](size_t) { return true; });
}

std::shared_ptr<arrow::Buffer> spread_offsets(const int32_t* ends, std::span<const int32_t> slots,
                                              int32_t length) {
  Buffer<int32_t> offsets;
  int32_t* const out = offsets.extend(length + 1);
  int32_t filled = 0;
  int32_t offset = 0;
  const auto fill_to = [&](int32_t last) {
    // Writing into the slack keeps short gaps of any size to one turn of the loop.
    constexpr int32_t kStep = 16;
    for (; filled <= last; filled += kStep) std::fill_n(out + filled, kStep, offset);
    filled = last + 1;
  };
  for (size_t i = 0; i < slots.size(); ++i) {
    fill_to(slots[i]);
    offset = ends[i];
  }
  fill_to(length);
  return offsets.finish();
}

void spread_values(arrow::ArrayData& values, std::span<const int32_t> slots, int32_t length) {
  values.length = length;
  auto& buffer = values.buffers[1];
  const auto width = static_cast<size_t>(values.type->byte_width());
  if (values.type->id() == arrow::Type::BOOL) {
    buffer = spread_bitmap(*buffer, slots, length);
  } else if (values.buffers.size() == 3) {
    buffer = spread_offsets(buffer->data_as<int32_t>() + 1, slots, length);
  } else if (width == 8) {
    buffer = spread_fixed(buffer->data(), std::integral_constant<size_t, 8>(), slots, length);
  } else if (width == 4) {
    buffer = spread_fixed(buffer->data(), std::integral_constant<size_t, 4>(), slots, length);
  } else if (width == 1) {
    buffer = spread_fixed(buffer->data(), std::integral_constant<size_t, 1>(), slots, length);
  } else {
    buffer = spread_fixed(buffer->data(), width, slots, length);
  }
}

std::shared_ptr<arrow::ArrayData> spread(std::shared_ptr<arrow::ArrayData> values,
                                         std::span<const int32_t> slots, int32_t length) {
  if (values->length == length) return values;
  values->null_count += length - values->length;
  values->length = length;
  if (values->type->id() == arrow::Type::NA) return values;
  auto& validity = values->buffers[0];
  validity = validity ? spread_bitmap(*validity, slots, length) : spread_validity(slots, length);
  spread_values(*values, slots, length);
  return values;
}

}  // namespace decant
