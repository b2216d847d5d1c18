#include "formats/orc/bit_packing.h"

#include <utility>

namespace decant::orc {
namespace {

// Eight numbers take as many bytes as one has bits. With a loop for each width, every shift is by a
// constant.

template <int kWidth>
struct Packer {
  static void run(const int64_t* values, size_t groups, uint64_t base, char* out) {
    for (; groups > 0; --groups, values += 8, out += kWidth) {
      std::array<uint64_t, kWidth / 8 + 2> words{};
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        const uint64_t value = (values[i] - base) << (64 - kWidth);
        const int bit = i * kWidth % 64;
        words[i * kWidth / 64] |= value >> bit;
        words[i * kWidth / 64 + 1] |= value << 1 << (63 - bit);
      }
#pragma GCC unroll 8
      for (int i = 0; 8 * i < kWidth; ++i) store(out + 8 * i, std::byteswap(words[i]));
    }
  }
};

template <int kWidth, class Finish>
void unpack_groups(const char* packed, size_t count, int64_t* __restrict out, Finish finish) {
  for (size_t done = 0; done < count; done += 8, packed += kWidth) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int byte = kWidth <= 8 ? 0 : i * kWidth / 8;
      const uint64_t word = std::byteswap(load<uint64_t>(packed + byte));
      out[done + i] = finish(word << (i * kWidth - 8 * byte) >> (64 - kWidth));
    }
  }
}

template <int kWidth>
struct Unpacker {
  static void run(const char* packed, size_t count, uint64_t base, int64_t* out) {
    unpack_groups<kWidth>(packed, count, out, [base](uint64_t value) { return value + base; });
  }
};

template <int kWidth>
struct SignedUnpacker {
  static void run(const char* packed, size_t count, int64_t* out) {
    unpack_groups<kWidth>(packed, count, out, [](uint64_t value) { return from_zigzag(value); });
  }
};

template <template <int> class Loop>
constexpr auto kByCode = []<size_t... kCode>(std::index_sequence<kCode...>) {
  return std::array{&Loop<kWidths[kCode]>::run...};
}(std::make_index_sequence<kWidths.size()>());

}  // namespace

void pack(std::span<const int64_t> values, int64_t base, int code, Bytes& out) {
  char* const packed = out.extend(packed_size(values.size(), code));
  const size_t groups = values.size() / 8;
  kByCode<Packer>[code](values.data(), groups, base, packed);
  if (values.size() % 8 == 0) return;
  std::array<int64_t, 8> last;
  last.fill(base);
  std::ranges::copy(values.subspan(8 * groups), last.begin());
  kByCode<Packer>[code](last.data(), 1, base, packed + groups * kWidths[code]);
}

void unpack(const char* packed, size_t count, int code, int64_t base, int64_t* out) {
  kByCode<Unpacker>[code](packed, count, base, out);
}

void unpack_signed(const char* packed, size_t count, int code, int64_t* out) {
  kByCode<SignedUnpacker>[code](packed, count, out);
}

}  // namespace decant::orc
