#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <parquet/schema.h>

#include <optional>

#include "decant/error.h"
#include "formats/parquet/dictionary_encoder.h"
#include "values/number.h"
#include "values/type_text.h"

namespace decant {
namespace {

template <class T>
Bound bound_of(T value) {
  return {.value = std::string(reinterpret_cast<const char*>(&value), sizeof(T))};
}

/// Numbers by their bits, so that NaNs and the two zeros keep theirs.
template <class Bits>
class NumberDictionary {
 public:
  [[nodiscard]] size_t size() const { return entries_.empty() ? 0 : entries_.size() - 1; }
  [[nodiscard]] const Bits* values() const { return entries_.data() + 1; }

  void drop(size_t keep) {
    table_ = {};
    if (keep == 0) entries_ = {};
  }

  bool look_up(const char* values, size_t count, size_t most_entries, uint16_t* indices) {
    if (entries_.empty()) {
      // An empty slot leads to entry 0, a copy of the first value. That value has a slot of its
      // own, so nothing matches there, and a probe needs no test for emptiness.
      entries_.push(load<Bits>(values));
      table_.make_room(0, std::identity());
      insert(entries_[0]);
    }
    if constexpr (sizeof(Bits) == 8) {
      // Comparing with a few entries in vectors beats hashing. The table takes each new value.
      constexpr size_t kFew = 12;
      constexpr size_t kRun = 64;
      while (size() <= kFew && count > kRun) {
        size_t done = match_few(values, count, {this->values(), size()}, indices);
        const size_t hashed = std::min(kRun, count - done);
        hash_each(values + done * 8, hashed, most_entries, indices + done);
        done += hashed;
        values += done * 8;
        indices += done;
        count -= done;
      }
    }
    return hash_each(values, count, most_entries, indices);
  }

 private:
  struct Probe {
    const char* values;
    const Bits* entries;

    [[nodiscard]] Bits value(size_t i) const { return load<Bits>(values + i * sizeof(Bits)); }
    [[nodiscard]] uint64_t hash(size_t i) const { return NumberDictionary::hash(value(i)); }
    void prefetch(uint16_t entry) const { __builtin_prefetch(entries + entry); }
    [[nodiscard]] bool is(uint16_t entry, size_t i) const { return entries[entry] == value(i); }
  };

  bool hash_each(const char* values, size_t count, size_t most_entries, uint16_t* indices) {
    const auto probe = [&] { return Probe{values, entries_.data()}; };
    return table_.look_up(count, indices, probe, [&](size_t i) -> uint16_t {
      return size() < most_entries ? insert(probe().value(i)) : 0;
    });
  }

  static uint64_t hash(Bits value) { return value * uint64_t{0x9E3779B97F4A7C15}; }

  uint16_t insert(Bits value) {
    uint16_t& slot =
        table_.find(hash(value), [&](uint16_t entry) { return entries_[entry] == value; });
    if (slot != 0) return slot;
    const auto entry = slot = static_cast<uint16_t>(entries_.size());
    entries_.push(value);
    table_.make_room(size(), [&](size_t other) { return hash(entries_[other]); });
    return entry;
  }

  Buffer<Bits> entries_;
  SlotTable table_;
};

/// T is the stored type, unsigned where the column's order is.
template <class T>
class NumberEncoder final : public DictionaryEncoder {
 public:
  using Gather = const T* (*)(const Selection&, Buffer<T>&);
  explicit NumberEncoder(Gather gather) : gather_(gather) {}

  void add(const Selection& selection) override {
    thread_local Buffer<T> gathered;
    const T* const values = gather_(selection, gathered);
    const Extremes<T> run = find_extremes<T>({values, selection.count});
    const Extremes<T> page = extremes_.value_or(run);
    extremes_ = {.min = std::min(page.min, run.min),
                 .max = std::max(page.max, run.max),
                 .has_nan = page.has_nan || run.has_nan};

    const char* const bytes = reinterpret_cast<const char*>(values);
    add_values(
        selection.count,
        [&](size_t first, size_t count, uint16_t* indices) {
          return dictionary_.look_up(bytes + first * sizeof(T), count, kMostEntries, indices);
        },
        [&](size_t first, size_t count, Bytes& plain) {
          plain.append({bytes + first * sizeof(T), count * sizeof(T)});
        });
  }

  [[nodiscard]] bool less(std::string_view a, std::string_view b) const override {
    return load<T>(a.data()) < load<T>(b.data());
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

  [[nodiscard]] size_t entry_count() const override { return dictionary_.size(); }
  [[nodiscard]] DictionaryValues entries(size_t count) const override {
    if (count == 0) return {};
    return {.plain = {reinterpret_cast<const char*>(dictionary_.values()), count * sizeof(T)},
            .count = count};
  }
  bool look_up_plain(const Bytes& plain, size_t count, uint16_t* indices) override {
    return dictionary_.look_up(plain.data(), count, kMostEntries, indices);
  }
  void write_entries(std::span<const uint16_t> indices, Bytes& plain) const override {
    char* const out = plain.extend(indices.size() * sizeof(T));
    for (size_t i = 0; i < indices.size(); ++i) {
      store(out + i * sizeof(T), dictionary_.values()[indices[i]]);
    }
  }
  void drop_entries(size_t keep) override { dictionary_.drop(keep); }

  PageValues take_bounds(std::span<const uint16_t> /*indices*/, const Bytes& /*plain*/) override {
    const auto [min, max, has_nan] = std::exchange(extremes_, std::nullopt).value_or(Extremes<T>{});
    // Parquet wants a zero bound to cover both zeros.
    return {.has_bounds = !has_nan,
            .min = bound_of<T>(min == 0 ? -T{0} : min),
            .max = bound_of<T>(max == 0 ? T{0} : max)};
  }

  Gather gather_;
  NumberDictionary<Bits> dictionary_;
  std::optional<Extremes<T>> extremes_;
};

template <class From, class T>
const T* gather(const Selection& selection, Buffer<T>& gathered) {
  const char* const values = selection.array->GetValues<char>(1, selection.offset * sizeof(From));
  const int32_t* const positions = selection.positions;
  if (std::is_same_v<From, T> && positions == nullptr) return reinterpret_cast<const T*>(values);
  T* const out = gathered.reset(selection.count);
  bool fits = true;
  for (size_t i = 0; i < selection.count; ++i) {
    const auto value =
        load<From>(values + (positions == nullptr ? i : positions[i]) * sizeof(From));
    out[i] = static_cast<T>(value);
    if constexpr (sizeof(From) > sizeof(T)) fits &= out[i] == value;
  }
  if (!fits) refuse_wide_decimal(*selection.array->type);
  return out;
}

template <class From, class T = From>
std::unique_ptr<ValueEncoder> encoder() {
  return std::make_unique<NumberEncoder<T>>(gather<From, T>);
}

class BoolEncoder final : public ValueEncoder {
 public:
  void add(const Selection& selection) override {
    const uint8_t* const bits = selection.array->buffers[1]->data();
    for (size_t first = 0; first < selection.count; first += 64) {
      const size_t count = std::min<size_t>(64, selection.count - first);
      uint64_t word = 0;
      for (size_t i = 0; i < count; ++i) {
        word |= uint64_t{arrow::bit_util::GetBit(bits, selection[first + i])} << i;
      }
      values_.append(word, count);
    }
  }
  [[nodiscard]] size_t pending_bytes() const override { return values_.size() / 8; }

  PageValues end_page(Bytes& page, bool /*is_last*/) override {
    const int64_t count = values_.size();
    const int64_t falses = values_.clear_bits();
    page.append({values_.finish()->data_as<char>(), static_cast<size_t>(count + 7) / 8});
    return {.has_bounds = count > 0, .min = bound_of(falses == 0), .max = bound_of(falses < count)};
  }
  [[nodiscard]] bool less(std::string_view a, std::string_view b) const override { return a < b; }

 private:
  BitmapBuilder values_;
};

}  // namespace

void refuse_wide_decimal(const arrow::DataType& type) {
  throw Error("a value has more digits than " + type_text(type) + " allows",
              "--cast to a decimal with more digits");
}

std::unique_ptr<ValueEncoder> make_number_encoder(const arrow::DataType& type,
                                                  const parquet::ColumnDescriptor& column) {
  const bool is_wide = column.physical_type() == parquet::Type::INT64;
  switch (type.id()) {
    case arrow::Type::BOOL: return std::make_unique<BoolEncoder>();
    case arrow::Type::INT8: return encoder<int8_t, int32_t>();
    case arrow::Type::INT16: return encoder<int16_t, int32_t>();
    case arrow::Type::UINT8: return encoder<uint8_t, uint32_t>();
    case arrow::Type::UINT16: return encoder<uint16_t, uint32_t>();
    case arrow::Type::UINT32: return encoder<uint32_t>();
    case arrow::Type::UINT64: return encoder<uint64_t>();
    case arrow::Type::FLOAT: return encoder<float>();
    case arrow::Type::DOUBLE: return encoder<double>();
    case arrow::Type::DECIMAL128:
      return is_wide ? encoder<Int128, int64_t>() : encoder<Int128, int32_t>();
    default: return is_wide ? encoder<int64_t>() : encoder<int32_t>();
  }
}

}  // namespace decant
