#include "formats/parquet/value_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <fmt/format.h>
#include <parquet/encoding.h>
#include <parquet/exception.h>
#include <parquet/schema.h>

#include <algorithm>

#include "core/check.h"
#include "core/offsets.h"
#include "formats/parquet/stored_values.h"
#include "values/coded.h"

namespace decant {
namespace {

[[noreturn]] void refuse_short() { refuse_page("it has fewer values than its header says"); }

template <class Work>
auto by_library(Work work) {
  try {
    return work();
  } catch (const parquet::ParquetException& error) {
    throw Error(fmt::format("the Parquet page here is damaged, or its writer bent its encoding: {}",
                            error.what()),
                "DuckDB does that with PARQUET_VERSION v2 and wide 32-bit numbers; v1 is read");
  }
}

/// The values last until the next call.
template <class Physical>
const Physical::c_type* decode_as(parquet::Decoder& decoder, size_t count) {
  thread_local Buffer<typename Physical::c_type> values;
  const int wanted = static_cast<int>(count);
  auto& typed = dynamic_cast<parquet::TypedDecoder<Physical>&>(decoder);
  if (by_library([&] { return typed.Decode(values.reset(count), wanted); }) != wanted) {
    refuse_short();
  }
  return values.data();
}

}  // namespace

ValueReader::ValueReader(const parquet::ColumnDescriptor& column, TypePtr type)
    : column_(column), type_(std::move(type)), width_(plain_width(column)) {}

ValueReader::~ValueReader() = default;

void ValueReader::start_page(const PageHeader& header, std::string_view bytes, PageBody& body) {
  body_ = &body;
  encoding_ = header.encoding;
  plain_ = bytes;
  entry_bytes_ = bytes.size() / std::max(header.values, 1) + 1;
  const bool is_boolean = column_.physical_type() == parquet::Type::BOOLEAN;
  if (encoding_ != kPlain || is_boolean) body.need_all();
  if (has_codes(encoding_)) {
    if (is_boolean) refuse_page("booleans have no dictionary");
    hybrid_ = bytes.empty() ? HybridReader()
                            : HybridReader(bytes.substr(1), static_cast<uint8_t>(bytes[0]));
  } else if (is_boolean && (encoding_ == kPlain || encoding_ == kRle)) {
    hybrid_ = encoding_ == kPlain
                  ? HybridReader::of_bits(bytes)
                  : HybridReader(bytes.substr(std::min<size_t>(4, bytes.size())), 1);
    encoding_ = kRle;
  } else if (encoding_ != kPlain) {
    if (encoding_ < 0 || encoding_ >= parquet::Encoding::UNDEFINED || encoding_ == kRle) {
      refuse_page("its values have no known encoding");
    }
    library_ = parquet::MakeDecoder(column_.physical_type(),
                                    static_cast<parquet::Encoding::type>(encoding_), &column_,
                                    Allowance::pool());
    if (!bytes.empty()) {
      by_library([&] {
        library_->SetData(header.values, reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
      });
    }
  }
}

DataPtr ValueReader::read_dictionary(const PageHeader& header, std::string_view bytes) {
  if (header.type != kDictionaryPage) refuse_page("its column has no dictionary");
  if (header.encoding != kPlain && header.encoding != kPlainDictionary)
    refuse_page("its dictionary is not PLAIN");
  if (count_ > 0) finished_.push_back(finish_values());
  plain_ = bytes;
  values_ = {};
  values_.room(bytes.size());
  read_plain(header.values);
  count_ = header.values;
  DataPtr dictionary = finish_values();
  // The next buffers are not to be sized by these.
  values_ = {};
  ends_ = {};
  return dictionary;
}

void ValueReader::set_dictionary(DataPtr dictionary) {
  dictionary_ = std::move(dictionary);
  scales_ = CodeScales(*dictionary_);
}

void ValueReader::add_string(const char* bytes, size_t size) {
  values_.append_text({bytes, size});
  ends_.push(static_cast<uint32_t>(values_.size()));
}

void ValueReader::read_plain(size_t count) {
  if (count * (width_ == 0 ? 4 : width_) > plain_.size()) refuse_short();
  if (width_ > 0) {
    values_.append_text(plain_.substr(0, count * width_));
    return plain_.remove_prefix(count * width_);
  }
  if (ends_.empty()) ends_.push(0);
  uint32_t* const ends = ends_.extend(count);
  const char* at = plain_.data();
  const char* const end = at + plain_.size();
  for (size_t i = 0; i < count; ++i) {
    const auto size = load<uint32_t>(at);
    if (int64_t{size} + 4 > end - at) refuse_short();
    copy_with_slack(values_.extend(size), at + 4, size);
    ends[i] = static_cast<uint32_t>(values_.size());
    at += 4 + size;
  }
  plain_ = {at, end};
}

void ValueReader::pick_plain(const Picks& picks) {
  if (picks.length() * (width_ == 0 ? 4 : width_) > plain_.size()) refuse_short();
  if (width_ > 0) {
    if (picks.count() > 0) body_->need(plain_.data() + picks.length() * width_);
    picks.gather(plain_.data(), values_, width_);
    return plain_.remove_prefix(picks.length() * width_);
  }
  constexpr size_t kLongRun = 64;
  if (picks.is_all() && picks.count() >= kLongRun) {
    body_->need_all();
    return read_plain(picks.count());
  }
  if (ends_.empty()) ends_.push(0);
  const char* at = plain_.data();
  const char* const end = at + plain_.size();
  for (size_t done = 0, i = 0, next = picks[0]; done < picks.length(); ++done) {
    body_->need(at + 4);
    const auto size = load<uint32_t>(at);
    if (int64_t{size} + 4 > end - at) refuse_short();
    at += 4 + size;
    if (done < next) continue;
    body_->need(at);
    add_string(at - size, size);
    next = picks[++i];
  }
  plain_ = {at, end};
}

void ValueReader::read_codes(const Picks& picks) {
  const size_t count = picks.count();
  if (count > 0 && count_ > 0) finished_.push_back(finish_values());
  uint32_t* const codes = codes_.extend(count);
  hybrid_.read(codes, picks);
  if (count > 0 && find_extremes<uint32_t>({codes, count}).max >= dictionary_->length) {
    refuse_page("a value is not in the dictionary");
  }
  scales_.spend_on<uint32_t>({codes, count}, codes_.size() - count);
}

void ValueReader::read_by_library(const Picks& picks) {
  if (plain_.empty()) refuse_short();
  const size_t length = picks.length();
  const auto add_numbers = [&](const void* numbers) {
    picks.gather(static_cast<const char*>(numbers), values_, width_);
  };
  switch (column_.physical_type()) {
    case parquet::Type::INT32: return add_numbers(decode_as<parquet::Int32Type>(*library_, length));
    case parquet::Type::INT64: return add_numbers(decode_as<parquet::Int64Type>(*library_, length));
    case parquet::Type::FLOAT: return add_numbers(decode_as<parquet::FloatType>(*library_, length));
    case parquet::Type::DOUBLE:
      return add_numbers(decode_as<parquet::DoubleType>(*library_, length));
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: {
      const auto* const values = decode_as<parquet::FLBAType>(*library_, length);
      for (size_t i = 0; i < picks.count(); ++i) {
        values_.append({reinterpret_cast<const char*>(values[picks[i]].ptr), width_});
      }
      return;
    }
    default: {
      const auto* const values = decode_as<parquet::ByteArrayType>(*library_, length);
      if (ends_.empty()) ends_.push(0);
      for (size_t i = 0; i < picks.count(); ++i) {
        add_string(reinterpret_cast<const char*>(values[picks[i]].ptr), values[picks[i]].len);
      }
    }
  }
}

/// Each value may repeat all of the one before it, and libparquet spells out those of one call.
void ValueReader::read_in_steps(Picks picks) {
  constexpr size_t kMostBytes = size_t{32} << 20;
  const size_t step = kMostBytes / (plain_.size() + 1) + 1;
  while (picks.length() > 0) {
    const size_t before = values_.size();
    read_by_library(picks.take_front(std::min(step, picks.length())));
    if (width_ == 0) Allowance::spend(values_.size() - before);
  }
}

void ValueReader::read(const Picks& picks) {
  if (picks.length() == 0) return;
  if (has_codes(encoding_)) return read_codes(picks);
  if (picks.count() > 0 && !codes_.empty()) finished_.push_back(finish_codes());
  count_ += picks.count();
  if (encoding_ == parquet::Encoding::DELTA_BYTE_ARRAY) return read_in_steps(picks);
  const size_t before = values_.size();
  if (encoding_ == kPlain) {
    // A long batch spans pages, and growing for each would copy it again and again.
    constexpr size_t kShortBatch = 8192;
    constexpr size_t kMostForeseen = size_t{32} << 20;
    if (before == 0 && expected_ > kShortBatch)
      values_.room(std::min(expected_ * entry_bytes_, kMostForeseen));
    pick_plain(picks);
  } else if (encoding_ == kRle) {
    hybrid_.read(reinterpret_cast<uint8_t*>(values_.extend(picks.count())), picks);
  } else {
    read_by_library(picks);
  }
  // Their page was within its own limit, and the leaf has spent on values of a fixed width.
  if (width_ == 0) Allowance::spend(values_.size() - before);
}

DataPtr ValueReader::finish_codes() {
  const int64_t count = std::ssize(codes_);
  return as_coded(arrow::ArrayData(arrow::int32(), count, {nullptr, codes_.finish()}, 0),
                  dictionary_);
}

DataPtr ValueReader::finish_values() {
  arrow::BufferVector buffers{nullptr};
  if (width_ == 0) {
    check_offset(values_.size());
    if (ends_.empty()) ends_.push(0);
    buffers.push_back(ends_.finish());
  }
  buffers.push_back(values_.finish());
  const auto count = static_cast<int64_t>(std::exchange(count_, 0));
  return from_stored(arrow::ArrayData::Make(type_, count, std::move(buffers), 0), width_, column_);
}

DataPtr ValueReader::finish() {
  DataPtr last = codes_.empty() ? finish_values() : finish_codes();
  if (finished_.empty()) return last;
  finished_.push_back(std::move(last));
  arrow::ArrayVector runs;
  for (const DataPtr& run : std::exchange(finished_, {})) {
    runs.push_back(arrow::MakeArray(is_coded(*run) ? decoded(*run) : run));
  }
  return unwrap(arrow::Concatenate(runs))->data();
}

}  // namespace decant
