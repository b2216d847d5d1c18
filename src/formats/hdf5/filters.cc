#include "formats/hdf5/filters.h"

#include <blosc.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "decant/error.h"
#include "formats/hdf5/fletcher.h"
#include "formats/hdf5/library.h"
#include "formats/hdf5/shuffle.h"
#include "formats/weight.h"
#include "io/lzo.h"

namespace decant::hdf5 {
namespace {

constexpr H5Z_filter_t kLzo = 305;
constexpr H5Z_filter_t kBzip2 = 307;
constexpr H5Z_filter_t kLzf = 32000;
constexpr H5Z_filter_t kBlosc = 32001;
constexpr H5Z_filter_t kLz4 = 32004;
constexpr H5Z_filter_t kZstd = 32015;

void require(bool condition, std::string_view codec) {
  if (!condition) throw Error(fmt::format("the {} data is damaged", codec));
}

void strip_checksum(Bytes& chunk) {
  if (chunk.size() < 4) throw Error("a chunk is too short for its checksum");
  const auto stored = load<uint32_t>(chunk.end() - 4);
  chunk.truncate(chunk.size() - 4);
  const uint32_t sum = fletcher32(chunk.bytes());
  // Before release 1.6.3, the bytes of each half were the other way round.
  if (stored != sum && stored != std::rotl(std::byteswap(sum), 16)) {
    throw Error("a chunk's checksum does not match");
  }
}

/// A code below 32 comes before literals. Any other has a length and the top of a distance.
void decompress_lzf(std::string_view input, size_t most, Bytes& out) {
  size_t at = 0;
  const auto next = [&]() -> size_t {
    require(at < input.size(), "lzf");
    return static_cast<uint8_t>(input[at++]);
  };
  while (at < input.size()) {
    const size_t code = next();
    if (code < 32) {
      require(code < input.size() - at, "lzf");
      copy_with_slack(out.extend(code + 1), &input[at], code + 1);
      at += code + 1;
    } else {
      const size_t length = (code >> 5) + (code >> 5 == 7 ? next() : 0) + 2;
      const size_t distance = ((code & 31) << 8 | next()) + 1;
      require(distance <= out.size(), "lzf");
      char* const to = out.extend(length);
      const char* const from = to - distance;
      if (distance >= 8) {
        for (size_t i = 0; i < length; i += 8) store(to + i, load<uint64_t>(from + i));
      } else {
        for (size_t i = 0; i < length; ++i) to[i] = from[i];
      }
    }
    require(out.size() <= most, "lzf");
  }
}

void decompress_blosc(std::string_view input, size_t most, Bytes& out) {
  size_t size = 0;
  require(blosc_cbuffer_validate(input.data(), input.size(), &size) == 0 && size <= most, "Blosc");
  require(std::cmp_equal(blosc_decompress_ctx(input.data(), out.extend(size), size, 1), size),
          "Blosc");
}

/// The size, the size of a block, and then blocks, each after its stored size.
void decompress_lz4(std::string_view input, size_t most, Bytes& out) {
  const auto take = [&](size_t size) {
    require(size <= input.size(), "lz4");
    return std::exchange(input, input.substr(size)).substr(0, size);
  };
  const uint64_t size = std::byteswap(load<uint64_t>(take(8).data()));
  const uint32_t block_size = std::byteswap(load<uint32_t>(take(4).data()));
  require(size <= most, "lz4");
  while (out.size() < size) {
    const size_t wanted = std::min<size_t>(block_size, size - out.size());
    const std::string_view block = take(std::byteswap(load<uint32_t>(take(4).data())));
    decompress(block.size() == wanted ? Codec::kNone : Codec::kLz4, Framing::kBare, block, wanted,
               out);
  }
}

/// The szip library trusts them, and divides by them.
void require_szip_parameters(const ChunkFilter& filter) {
  const auto [options, block_pixels, pixel_bits, line_pixels] = filter.parameters;
  require(block_pixels >= 2 && block_pixels <= 32 && pixel_bits >= 1 && pixel_bits <= 64 &&
              line_pixels >= 1 && line_pixels <= 4096,
          "szip");
}

template <Codec kCodec>
void decompress_whole(std::string_view input, size_t most, Bytes& out) {
  decompress(kCodec, Framing::kFile, input, most, out);
}

struct Known {
  H5Z_filter_t id;
  std::string_view name;
  /// The input has a Buffer's slack, and the output is empty.
  void (*decompress)(std::string_view input, size_t most, Bytes& out) = nullptr;
};

constexpr std::array<Known, 16> kKnown{{
    {H5Z_FILTER_DEFLATE, "gzip", decompress_whole<Codec::kGzip>},
    {H5Z_FILTER_SHUFFLE, "shuffle"},
    {H5Z_FILTER_FLETCHER32, "fletcher32"},
    {H5Z_FILTER_SZIP, "szip"},
    {H5Z_FILTER_NBIT, "n-bit"},
    {H5Z_FILTER_SCALEOFFSET, "scale-offset"},
    {kLzo, "lzo", decompress_lzo},
    {kBzip2, "bzip2", decompress_whole<Codec::kBzip2>},
    {kLzf, "lzf", decompress_lzf},
    {kBlosc, "blosc", decompress_blosc},
    {kLz4, "lz4", decompress_lz4},
    {kZstd, "zstd", decompress_whole<Codec::kZstd>},
    {32008, "bitshuffle"},
    {32013, "zfp"},
    {32017, "sz"},
    {32026, "blosc2"},
}};

Known known(H5Z_filter_t id) {
  const auto* const found = std::ranges::find(kKnown, id, &Known::id);
  return found == kKnown.end() ? Known{} : *found;
}

template <H5Z_filter_t kId>
void lend_filter() {
  const auto undo = [](unsigned flags, size_t, const unsigned*, size_t size, size_t* capacity,
                       void** buffer) {
    return shielded(size_t{0}, [&]() -> size_t {
      if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
      Bytes input;
      Bytes output;
      input.append({static_cast<const char*>(*buffer), size});
      known(kId).decompress(input.bytes(), INT32_MAX, output);
      void* const memory = H5allocate_memory(output.size(), false);
      if (memory == nullptr) return 0;
      std::ranges::copy(output, static_cast<char*>(memory));
      H5free_memory(std::exchange(*buffer, memory));
      return *capacity = output.size();
    });
  };
  const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                            .id = kId,
                            .decoder_present = 1,
                            .name = known(kId).name.data(),
                            .filter = undo};
  // One that the program has already may encode too.
  if (H5Zfilter_avail(kId) <= 0) H5Zregister(&filter);
}

}  // namespace

std::vector<ChunkFilter> filters_of(hid_t creation) {
  std::vector<ChunkFilter> filters(checked(H5Pget_nfilters(creation)));
  for (unsigned i = 0; ChunkFilter& filter : filters) {
    size_t count = filter.parameters.size();
    filter.id = checked(H5Pget_filter2(creation, i++, nullptr, &count, filter.parameters.data(), 0,
                                       nullptr, nullptr));
    if (filter.id == H5Z_FILTER_SZIP) require_szip_parameters(filter);
  }
  return filters;
}

std::string_view filter_name(H5Z_filter_t id) { return known(id).name; }

bool is_own_filter(H5Z_filter_t id) {
  return id == H5Z_FILTER_SHUFFLE || id == H5Z_FILTER_FLETCHER32 || known(id).decompress != nullptr;
}

void unfilter(std::span<const ChunkFilter> filters, unsigned skipped, size_t size, Bytes& chunk) {
  const size_t most = size + size / 4 + 1024;  // An earlier filter may have added to it.
  for (size_t i = filters.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    if (filters[i].id == H5Z_FILTER_FLETCHER32) {
      strip_checksum(chunk);
      continue;
    }
    Bytes out;
    out.room(std::min(most, size_t{16} << 20) + 1);
    if (filters[i].id == H5Z_FILTER_SHUFFLE) {
      unshuffle(chunk.bytes(), filters[i].parameters[0], out);
    } else {
      known(filters[i].id).decompress(chunk.bytes(), most, out);
    }
    chunk = std::move(out);
  }
  if (chunk.size() != size) {
    throw Error(fmt::format("a chunk has {} bytes, and should have {}", chunk.size(), size));
  }
}

void lend_filters() {
  lend_filter<kLzo>();
  lend_filter<kBzip2>();
  lend_filter<kLzf>();
  lend_filter<kBlosc>();
  lend_filter<kLz4>();
  lend_filter<kZstd>();
}

void Pipeline::declare(hid_t creation) const {
  if (shuffled_size) checked(H5Pset_shuffle(creation));
  if (compression.codec == Codec::kGzip) {
    checked(H5Pset_deflate(creation, compression.level.value_or(1)));
  }
  checked(H5Pset_fletcher32(creation));
}

Bytes Pipeline::apply(std::string_view chunk) const {
  Bytes shuffled;
  if (shuffled_size) {
    shuffle(chunk, *shuffled_size, shuffled);
    chunk = shuffled.bytes();
  }
  Bytes out;
  const bool deflates = compression.codec == Codec::kGzip;
  if (deflates) out.append_text("\x78\x01");  // zlib's header.
  compress(compression, Framing::kBare, chunk, out);
  if (deflates) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(chunk.data());
    store(out.extend(4), std::byteswap(isal_adler32(1, bytes, chunk.size())));
  }
  require_readable_size(chunk.size(), out.size());
  const uint32_t sum = fletcher32(out.bytes());
  store(out.extend(4), sum);
  return out;
}

}  // namespace decant::hdf5
