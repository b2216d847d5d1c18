#include "engine/output/encoding.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "engine/batches.h"
#include "engine/output/sound_values.h"
#include "io/wrapping.h"
#include "schema/enum_names.h"
#include "schema/precision.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

constexpr int64_t kChunkRows = int64_t{128} << 10;

const Format& choose_format(const std::string& path, const WriteOptions& options) {
  if (!options.to.empty()) return format_named(options.to);
  if (const Format* format = FileName(path).format) return *format;
  throw Error(Problem{.reason = "the name does not say which format to write",
                      .hint = "--to names it, and `decant formats` lists them",
                      .file = path == "-" ? "standard output" : path});
}

Compression choose_compression(const std::string& path, const Format& format,
                               const WriteOptions& options) {
  const std::optional<Codec> named = FileName(path).codec;
  const Compression compression = options.compression.empty()
                                      ? Compression{.codec = named.value_or(format.codecs[0])}
                                      : parse_compression(options.compression);
  if (const std::string suffix = last_suffix(path); is_read_only_suffix(suffix)) {
    throw Error(fmt::format("decant reads .{} files, and does not write them", suffix),
                format.is_wrapped() ? "use .gz or .zst" : "drop the last suffix from the name");
  }
  if (named && !format.is_wrapped()) {
    throw Error(fmt::format("{} is compressed inside the file", format.name),
                "drop the last suffix from the name, and use --compression");
  }
  if (named && *named != compression.codec) {
    throw Error(fmt::format("the name says {}, and --compression says {}", codec_name(*named),
                            codec_name(compression.codec)));
  }
  if (!std::ranges::contains(format.codecs, compression.codec)) {
    std::vector<std::string> names;
    for (const Codec codec : format.codecs) names.emplace_back(codec_name(codec));
    throw Error(
        fmt::format("{} cannot be compressed with {}", format.name, codec_name(compression.codec)),
        "use one of " + join(names, ", "));
  }
  return compression;
}

const Format& checked_format(const std::string& path, const WriteOptions& options) {
  const Format& format = choose_format(path, options);
  if (format.create == nullptr)
    throw Error(fmt::format("decant does not write {}", format.name),
                "`decant formats` lists what it writes");
  const std::array<std::pair<std::string_view, bool>, 12> given{{
      {"--append", options.append},
      {"--avro-schema", !options.avro_schema.empty()},
      {"--bloom", !options.bloom.empty()},
      {"--compress-by", !options.compress_by.empty()},
      {"--merge-schema", options.merge_schema},
      {"--out-escape", options.escape.has_value()},
      {"--out-message", !options.message.empty()},
      {"--out-row", !options.row.empty()},
      {"--out-schema", !options.schema.empty()},
      {"--out-serde", !options.serde.empty()},
      {"--out-table", !options.table.empty()},
      {"--stripe-size", options.stripe_size.has_value()},
  }};
  for (const auto& [option, is_given] : given) {
    if (is_given && !std::ranges::contains(format.own_options, option)) {
      throw Error(fmt::format("{} does not apply to {}", option, format.name));
    }
  }
  if (options.row_group_size.value_or(1) < 1) throw Error("--row-group-size must be at least 1");
  if (options.stripe_size.value_or(1) < 1) throw Error("--stripe-size must be at least 1");
  if (options.verify) require_verifiable(options);
  return format;
}

/// After how many rows to end a chunk of this part. A part that is only somewhat too long stays
/// whole.
int64_t rows_per_chunk(const Part& part, int64_t wanted) {
  const std::optional<int64_t> rows = part.row_count();
  if (!rows) return wanted + wanted / 2;
  return *rows / std::max<int64_t>((*rows + wanted / 2) / wanted, 1) + 1;
}

}  // namespace

FileKind::FileKind(const std::string& path, WriteOptions write)
    : options(std::move(write)),
      format(checked_format(path, options)),
      compression(choose_compression(path, format, options)),
      extension(format.extensions[0]) {}

PartSize FileKind::chunk_size(const Budget& budget) const {
  return {.rows = options.row_group_size.value_or(options.stripe_size ? INT32_MAX : kChunkRows),
          .bytes =
              options.stripe_size.value_or(options.row_group_size ? INT64_MAX : format.chunk_bytes),
          .slots = format.chunk_slots,
          .threads = budget.threads};
}

SchemaPtr FileKind::demanded(const Target& target) const {
  return format.demands != nullptr ? format.demands(options, target) : nullptr;
}

SchemaPtr storable_schema(const SchemaPtr& schema, const Format& format,
                          const std::function<NextBatch()>& begin_pass) {
  const TypePtr row = arrow::struct_(schema->fields());
  const TypePtr with_times = dates_as_timestamps(row);
  if (format.holds(*arrow::date64()) || with_times->Equals(row)) return schema;

  const SchemaPtr stored = format.stored_schema(*schema);
  const NextBatch next = begin_pass();
  while (const std::optional<Product> product = next()) {
    try {
      recast(*product->batch, stored);
    } catch (const Error&) {
      return arrow::schema(with_times->fields(), schema->metadata());
    }
  }
  return schema;
}

Encoding::Encoding(const FileKind& kind, SchemaPtr schema, const arrow::Schema& storable,
                   Target& target)
    : kind_(kind),
      schema_(std::move(schema)),
      stored_(kind.format.stored_schema(storable)),
      described_(kind.format.is_text() ? stored_ : with_stored_types(*stored_, *schema_)) {
  writer_ = make_writer(target);
}

std::unique_ptr<Writer> Encoding::make_writer(Target& target) const {
  return kind_.format.create({.target = target,
                              .stored = described_,
                              .original = schema_,
                              .compression = kind_.compression,
                              .options = kind_.options,
                              .model = writer_.get()});
}

std::optional<Companion> Encoding::companion() const {
  if (kind_.format.companion == nullptr) return std::nullopt;
  Target nowhere("");
  return kind_.format.companion({.target = nowhere,
                                 .stored = described_,
                                 .original = schema_,
                                 .compression = kind_.compression,
                                 .options = kind_.options});
}

/// The one that this thread gave back, whose memory is in its cache; or a new one.
std::unique_ptr<Encoder> Encoding::take_encoder() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Encoder> own = std::move(idle_[std::this_thread::get_id()]);
  lock.unlock();
  return own ? std::move(own) : writer_->make_encoder();
}

void Encoding::give_back(std::unique_ptr<Encoder> encoder) {
  if (!encoder->is_reusable()) return;
  const std::scoped_lock lock(mutex_);
  idle_[std::this_thread::get_id()] = std::move(encoder);
}

void Encoding::encode(Part& part, const PartSize& size, const EncodedSink& sink) {
  const int64_t most_rows = rows_per_chunk(part, size.rows);
  std::unique_ptr<Encoder> encoder;
  std::unique_ptr<Encoded> encoded;
  int64_t batch_bytes = 0;
  const auto end_chunk = [&] {
    batch_bytes = 0;
    encoded->chunk = encoder->finish();
    encoded->bytes = encoded->chunk->bytes;
    give_back(std::exchange(encoder, nullptr));
    sink(std::exchange(encoded, nullptr));
  };
  part.decode([&](const BatchPtr& batch) {
    for_each_slice(batch, [&](const Product& slice) {
      if (encoded &&
          (encoded->rows >= most_rows || encoder->bytes().value_or(batch_bytes) >= size.bytes)) {
        end_chunk();
      }
      if (!encoded) {
        encoder = take_encoder();
        encoded = std::make_unique<Encoded>();
      }
      if (!kind_.format.is_text()) {
        require_promised_values(*slice.batch);
        require_carried_precision(*slice.batch, *stored_);
      }
      encoder->add(*recast(*slice.batch, stored_, encoder->takes_codes()));
      if (kind_.options.verify) {
        encoded->digest.add(kind_.format.companion != nullptr
                                ? *with_enum_names(*slice.batch, *schema_)
                                : *slice.batch);
      }
      encoded->rows += slice.rows;
      batch_bytes += slice.bytes;
      if (encoder->is_ready()) end_chunk();
    });
  });
  if (encoded) end_chunk();
}

int64_t Encoding::pour(OrderedWork::NextPart parts, const PartSize& size, const Budget& budget,
                       Digest& digest) {
  OrderedWork work(
      std::move(parts),
      [&](Part& part, const OrderedWork::Emit& emit) {
        encode(part, size, [&](auto encoded) { emit(as_product(std::move(encoded))); });
      },
      budget);
  int64_t rows = 0;
  while (const std::optional<Product> product = work.next()) {
    const auto& encoded = static_cast<const Encoded&>(*product->chunk);
    writer_->append(*encoded.chunk);
    digest.append(encoded.digest);
    rows += encoded.rows;
  }
  writer_->close();
  return rows;
}

Product as_product(std::unique_ptr<Encoded> encoded) {
  Product product{.rows = encoded->rows, .bytes = encoded->bytes};
  product.chunk = std::move(encoded);
  return product;
}

}  // namespace decant
