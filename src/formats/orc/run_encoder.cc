#include "formats/orc/run_encoder.h"

#include <cstdlib>

#include "formats/orc/bit_packing.h"
#include "formats/orc/kernels.h"

namespace decant::orc {
namespace {

using Values = std::span<const int64_t>;
using Run = std::array<int64_t, kLongestRun>;

constexpr size_t kShortestRepeat = 3;
constexpr size_t kLongestShortRepeat = 10;
/// A run has room for 31, and long gaps between them can take two.
constexpr size_t kMostPatches = 29;
/// Java misreads a base of eight bytes, and differences must not overflow.
constexpr int64_t kBaseLimit = int64_t{1} << 55;

int bits_of(uint64_t value) { return std::bit_width(value); }

void append_big_endian(uint64_t value, int bytes, Bytes& out) {
  store(out.extend(bytes), std::byteswap(value << (64 - 8 * bytes)));
}

class RunWriter {
 public:
  RunWriter(bool is_signed, Bytes& out) : is_signed_(is_signed), out_(out) {}

  void add(Values values) {
    const IntegerShape shape = shape_of(values);
    if (shape.changes == 0 && values.size() >= kShortestRepeat) {
      return repeat(values[0], values.size());
    }
    const int direct_code = width_code(bits_of(stored(shape.min) | stored(shape.max)));
    if (values.size() < kShortestRepeat || (!is_signed_ && shape.min < 0) ||
        !is_moderate(shape, INT64_MAX / 2)) {
      return direct(values, direct_code);
    }
    if (shape.min_step == shape.max_step) return delta_header(values, 0, shape.min_step);

    constexpr size_t kNever = SIZE_MAX;
    const size_t base_size = kWidths[direct_code] / 8 + 1;
    const size_t direct_size = packed_size(values.size(), direct_code);
    const size_t repeats_size = (shape.changes + 1) * (base_size + 3);
    // The first step gives the direction. Code 0 would mean that all steps are equal.
    const bool is_sorted = shape.min_step >= 0 || (shape.max_step <= 0 && values[1] < values[0]);
    const int delta_code =
        std::max(width_code(bits_of(std::max(shape.max_step, -shape.min_step))), 1);
    const size_t delta_size =
        is_sorted ? base_size + 2 + packed_size(values.size(), delta_code) : kNever;
    const bool may_patch = !is_sorted && is_moderate(shape, kBaseLimit);
    const Patching patching = may_patch ? plan_patches(values, shape) : Patching{};
    const size_t patched_size = may_patch ? base_size + 3 + patching.size : kNever;

    const size_t least = std::min({direct_size, repeats_size, delta_size, patched_size});
    if (least == direct_size) return direct(values, direct_code);
    if (least == delta_size) return delta(values, delta_code);
    if (least == patched_size) return patched(values, shape, patching);
    repeats(values, direct_code);
  }

 private:
  struct Patching {
    int code = 0;
    size_t size = 0;
    Outliers outliers{};
  };

  static bool is_moderate(const IntegerShape& shape, int64_t limit) {
    return shape.min > -limit && shape.max < limit;
  }

  [[nodiscard]] uint64_t stored(int64_t value) const {
    return is_signed_ ? to_zigzag(value) : static_cast<uint64_t>(value);
  }

  void header(RunKind kind, int code, size_t count) {
    append_big_endian(static_cast<size_t>(kind) << 14 | code << 9 | (count - 1), 2, out_);
  }

  void delta_header(Values values, int code, int64_t first_step) {
    header(RunKind::kDelta, code, values.size());
    append_varint(stored(values[0]), out_);
    append_varint(to_zigzag(first_step), out_);
  }

  void repeat(const int64_t& first, size_t count) {
    if (count > kLongestShortRepeat) return delta_header({&first, count}, 0, 0);
    const int bytes = std::max((bits_of(stored(first)) + 7) / 8, 1);
    out_.push(static_cast<char>((bytes - 1) << 3 | (count - kShortestRepeat)));
    append_big_endian(stored(first), bytes, out_);
  }

  void direct(Values values, int code) {
    if (values.empty()) return;
    header(RunKind::kDirect, code, values.size());
    if (!is_signed_) return pack(values, 0, code, out_);
    Run zigzag;
    std::ranges::transform(values, zigzag.begin(), to_zigzag);
    pack({zigzag.data(), values.size()}, 0, code, out_);
  }

  void repeats(Values values, int direct_code) {
    size_t done = 0;
    for (size_t first = 0, end = 0; first < values.size(); first = end) {
      while (end < values.size() && values[end] == values[first]) ++end;
      if (end - first < kShortestRepeat) continue;
      direct(values.subspan(done, first - done), direct_code);
      repeat(values[first], end - first);
      done = end;
    }
    direct(values.subspan(done), direct_code);
  }

  void delta(Values values, int code) {
    delta_header(values, code, values[1] - values[0]);
    Run steps;
    for (size_t i = 2; i < values.size(); ++i) steps[i - 2] = std::abs(values[i] - values[i - 1]);
    pack({steps.data(), values.size() - 2}, 0, code, out_);
  }

  /// The narrowest width that leaves few enough values to patch, if that saves anything.
  static Patching plan_patches(Values values, const IntegerShape& shape) {
    const int range_bits = bits_of(shape.max - shape.min);
    const int full_code = width_code(range_bits);
    Patching best{.code = full_code, .size = packed_size(values.size(), full_code)};
    // Evenly spread values show at once, two widths down.
    for (int low = 0, high = full_code, code = std::max(high - 2, 0); low < high;
         code = (low + high) / 2) {
      const Outliers outliers =
          find_outliers(values, shape.min + static_cast<int64_t>(low_bits(kWidths[code])));
      if (outliers.count > kMostPatches) {
        low = code + 1;
        continue;
      }
      high = code;
      const size_t size = packed_size(values.size(), code) +
                          packed_size(outliers.count, width_code(8 + range_bits - kWidths[code]));
      if (size < best.size) best = {.code = code, .size = size, .outliers = outliers};
    }
    return best;
  }

  void patched(Values values, const IntegerShape& shape, const Patching& patching) {
    constexpr int kGapBits = 8;
    constexpr uint64_t kLongestGap = 255;
    const int width = kWidths[patching.code];
    const int patch_code = width_code(bits_of((shape.max - shape.min) >> width));
    std::array<int64_t, kMostPatches + 2> patches{};
    size_t count = 0;
    const auto add_patch = [&](uint64_t gap, uint64_t high_bits) {
      patches[count++] = static_cast<int64_t>(gap << kWidths[patch_code] | high_bits);
    };
    for (size_t word = 0, last = 0; word < patching.outliers.bits.size(); ++word) {
      for_each_bit(patching.outliers.bits[word], [&](size_t bit) {
        const size_t i = 64 * word + bit;
        for (; i - last > kLongestGap; last += kLongestGap) add_patch(kLongestGap, 0);
        add_patch(i - std::exchange(last, i), (values[i] - shape.min) >> width);
      });
    }
    // Readers want at least one patch. This one changes nothing.
    if (count == 0) add_patch(0, 0);

    const uint64_t magnitude = std::abs(shape.min);
    const int base_bytes = bits_of(magnitude) / 8 + 1;
    header(RunKind::kPatchedBase, patching.code, values.size());
    out_.push(static_cast<char>((base_bytes - 1) << 5 | patch_code));
    out_.push(static_cast<char>((kGapBits - 1) << 5 | count));
    append_big_endian(magnitude | uint64_t{shape.min < 0} << (8 * base_bytes - 1), base_bytes,
                      out_);
    pack(values, shape.min, patching.code, out_);
    pack({patches.data(), count}, 0, width_code(kGapBits + kWidths[patch_code]), out_);
  }

  bool is_signed_;
  Bytes& out_;
};

}  // namespace

void append_byte_runs(std::string_view bytes, Bytes& out) {
  constexpr size_t kMostLiterals = 128;
  constexpr size_t kMostRepeats = 130;
  const auto append_literals = [&](size_t first, size_t end) {
    for (; first < end; first += kMostLiterals) {
      const size_t count = std::min(end - first, kMostLiterals);
      out.push(static_cast<char>(-count));
      out.append_text(bytes.substr(first, count));
    }
  };
  // A repeat is sought only where it fills a word: shorter ones save little, and slow readers down.
  size_t done = 0;
  for (size_t i = 0; i + 8 <= bytes.size();) {
    const auto word = load<uint64_t>(&bytes[i]);
    if (word != std::rotl(word, 8)) {
      i += 4;
      continue;
    }
    const size_t limit = std::min(bytes.size(), i + kMostRepeats);
    size_t end = i + 8;
    while (end + 8 <= limit && load<uint64_t>(&bytes[end]) == word) end += 8;
    while (end < limit && bytes[end] == bytes[i]) ++end;
    append_literals(done, i);
    out.push(static_cast<char>(end - i - kShortestRepeat));
    out.push(bytes[i]);
    done = i = end;
  }
  append_literals(done, bytes.size());
}

void append_integer_runs(Values values, bool is_signed, Bytes& out) {
  RunWriter(is_signed, out).add(values);
}

}  // namespace decant::orc
