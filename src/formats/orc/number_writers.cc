#include <arrow/type.h>

#include "formats/orc/column_writer.h"
#include "values/type_text.h"

namespace decant::orc {
namespace {

using arrow::Type;

/// The values side by side as `Wide`, until this thread's next call.
template <class Wide, class T>
std::span<const Wide> gather(const Selection& values) {
  const T* const all = values.array->GetValues<T>(1, 0);
  if constexpr (std::is_same_v<Wide, T>) {
    if (values.positions == nullptr) return {all + values.offset, values.count};
  }
  thread_local Buffer<Wide> gathered;
  values.for_each([all, out = gathered.reset(values.count)](size_t i, int64_t at) {
    out[i] = load<T>(all + at);
  });
  return gathered;
}

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class BooleanWriter final : public ColumnWriter {
 public:
  using ColumnWriter::ColumnWriter;

 private:
  void add_values(const Selection& values) override {
    const uint64_t* const words = gather_bits(values.array->buffers[1]->data(), values);
    data_.add(words, values.count);
    size_t trues = 0;
    for (size_t i = 0; i < values.count; i += 64) {
      trues += std::popcount(words[i / 64] & low_bits(values.count - i));
    }
    auto& [statistics, filter] = groups.back();
    statistics.add_to_sum(trues);
    if (filter && trues > 0) filter->add_integer(1);
    if (filter && trues < values.count) filter->add_integer(0);
  }

  BitStream& data_ = open<BitStream>(StreamKind::kData);
};

template <class T>
class IntegerWriter final : public ColumnWriter {
 public:
  using ColumnWriter::ColumnWriter;

 private:
  void add_values(const Selection& values) override {
    const std::span<const int64_t> numbers = gather<int64_t, T>(values);
    if constexpr (sizeof(T) == 1) {
      data_.add(bytes_of(gather<T, T>(values)));
    } else {
      data_.add(numbers);
    }
    auto& [statistics, filter] = groups.back();
    statistics.add_integers(numbers);
    for (size_t i = 0; filter && i < numbers.size(); ++i) filter->add_integer(numbers[i]);
  }

  auto& open_data() {
    if constexpr (sizeof(T) == 1) {
      return open<ByteStream>(StreamKind::kData);
    } else {
      return open<IntegerStream>(StreamKind::kData, /*is_signed=*/true);
    }
  }

  std::conditional_t<sizeof(T) == 1, ByteStream, IntegerStream>& data_ = open_data();
};

template <class T>
class RealWriter final : public ColumnWriter {
 public:
  using ColumnWriter::ColumnWriter;

 private:
  void add_values(const Selection& values) override {
    const std::span<const double> numbers = gather<double, T>(values);
    data_.pending().append_text(sizeof(T) == 8 ? bytes_of(numbers)
                                               : bytes_of(gather<T, T>(values)));
    data_.drain();
    auto& [statistics, filter] = groups.back();
    statistics.add_reals(numbers);
    for (size_t i = 0; filter && i < numbers.size(); ++i) filter->add_real(numbers[i]);
  }

  OutputStream& data_ = open<OutputStream>(StreamKind::kData);
};

class DecimalWriter final : public ColumnWriter {
 public:
  using ColumnWriter::ColumnWriter;

 private:
  void add_values(const Selection& values) override {
    using Unsigned = unsigned __int128;
    constexpr size_t kLongestVarint = 19;
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    Int128 limit = 1;
    for (int i = 0; i < decimal.precision(); ++i) limit *= 10;
    const char* const all = values.array->GetValues<char>(1, 0);
    Group& group = groups.back();
    char* out = data_.pending().room(values.count * kLongestVarint);
    values.for_each([&](size_t /*i*/, int64_t at) {
      const auto value = load<Int128>(all + sizeof(Int128) * at);
      // Arrow lets that pass, and Java would read a null.
      if (value >= limit || value <= -limit) {
        throw Error(Problem{.reason = "a value has more digits than " + type_text(decimal),
                            .hint = "--cast chooses a wider type",
                            .text = decimal_text(value, decimal.scale())});
      }
      Unsigned rest = static_cast<Unsigned>(value) << 1 ^ static_cast<Unsigned>(value >> 127);
      for (; rest >= 0x80; rest >>= 7) *out++ = static_cast<char>(rest | 0x80);
      *out++ = static_cast<char>(rest);
      group.statistics.add_decimal(value);
      if (group.bloom_filter) group.bloom_filter->add_bytes(decimal_text(value, decimal.scale()));
    });
    data_.pending().end_at(out);
    data_.drain();
    Buffer<int64_t> scales;
    scales.fill(values.count, decimal.scale());
    scales_.add(scales);
  }

  OutputStream& data_ = open<OutputStream>(StreamKind::kData);
  IntegerStream& scales_ = open<IntegerStream>(StreamKind::kSecondary, /*is_signed=*/true);
};

template <int64_t kTicks>
class TimestampWriter final : public ColumnWriter {
 public:
  using ColumnWriter::ColumnWriter;

 private:
  static constexpr int64_t kTicksPerMilli = kTicks / 1000;

  void add_values(const Selection& values) override {
    const std::span<const int64_t> times = gather<int64_t, int64_t>(values);
    thread_local Buffer<int64_t> seconds;
    thread_local Buffer<int64_t> fractions;
    if (split(times, seconds.reset(times.size()), fractions.reset(times.size()))) {
      shorten(fractions);
    }
    seconds_.add(seconds);
    nanos_.add(fractions);
    auto& [statistics, filter] = groups.back();
    statistics.add_integers(times);
    for (size_t i = 0; filter && i < times.size(); ++i) {
      filter->add_integer(floor_divide(times[i], kTicksPerMilli));
    }
  }

  /// Before 1970, readers take a second off where the fraction has a millisecond. That leaves the
  /// last second no form but a negative fraction. Returns whether there is any fraction.
  static bool split(std::span<const int64_t> times, int64_t* seconds, int64_t* fractions) {
    int64_t any = 0;
    for (size_t i = 0; i < times.size(); ++i) {
      int64_t second = times[i] / kTicks;
      int64_t fraction = times[i] % kTicks;
      if (fraction < 0 && fraction + kTicks < kTicksPerMilli) [[unlikely]] {
        fraction += kTicks;
        --second;
      } else if (fraction < 0 && second < 0) [[unlikely]] {
        fraction += kTicks;
      }
      seconds[i] = second - kEpoch;
      any |= fractions[i] = fraction;
    }
    return any != 0;
  }

  /// The low three bits tell how many zeros are left off the nanoseconds. One count for all values
  /// packs as tightly as the most for each.
  static void shorten(std::span<int64_t> fractions) {
    const auto without_zeros = [&]<int64_t kDivisor>(int zeros) {
      const auto divides = [](int64_t fraction) { return fraction % kDivisor == 0; };
      if (!std::ranges::all_of(fractions, divides)) return false;
      for (int64_t& fraction : fractions)
        fraction = fraction / kDivisor * 8 + std::max(zeros - 1, 0);
      return true;
    };
    if (without_zeros.template operator()<kTicksPerMilli>(6)) return;
    if (without_zeros.template operator()<std::max<int64_t>(kTicksPerMilli / 1000, 1)>(3)) return;
    without_zeros.template operator()<1>(0);
  }

  IntegerStream& seconds_ = open<IntegerStream>(StreamKind::kData, /*is_signed=*/true);
  IntegerStream& nanos_ = open<IntegerStream>(StreamKind::kSecondary, /*is_signed=*/false);
};

}  // namespace

std::unique_ptr<ColumnWriter> make_number_writer(const TypePtr& type,
                                                 const ColumnOptions& options) {
  switch (type->id()) {
    case Type::BOOL: return std::make_unique<BooleanWriter>(type, options);
    case Type::INT8: return std::make_unique<IntegerWriter<int8_t>>(type, options);
    case Type::INT16: return std::make_unique<IntegerWriter<int16_t>>(type, options);
    case Type::INT32:
    case Type::DATE32: return std::make_unique<IntegerWriter<int32_t>>(type, options);
    case Type::INT64: return std::make_unique<IntegerWriter<int64_t>>(type, options);
    case Type::FLOAT: return std::make_unique<RealWriter<float>>(type, options);
    case Type::DOUBLE: return std::make_unique<RealWriter<double>>(type, options);
    case Type::DECIMAL128: return std::make_unique<DecimalWriter>(type, options);
    default: break;
  }
  switch (static_cast<const arrow::TimestampType&>(*type).unit()) {
    case arrow::TimeUnit::MILLI: return std::make_unique<TimestampWriter<1'000>>(type, options);
    case arrow::TimeUnit::MICRO: return std::make_unique<TimestampWriter<1'000'000>>(type, options);
    default: return std::make_unique<TimestampWriter<kNanosPerSecond>>(type, options);
  }
}

}  // namespace decant::orc
