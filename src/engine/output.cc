#include "engine/output.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <thread>

#include "core/strings.h"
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
  if (lower(path).ends_with(".zip"))
    throw Error("decant does not write zip archives", "use .gz or .zst");
  if (named && !format.is_text()) {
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
  const std::array<std::pair<std::string_view, bool>, 4> given{{
      {"--append", options.append},
      {"--avro-schema", !options.avro_schema.empty()},
      {"--bloom", !options.bloom.empty()},
      {"--stripe-size", options.stripe_size.has_value()},
  }};
  for (const auto& [option, is_given] : given) {
    if (is_given && !std::ranges::contains(format.own_options, option)) {
      throw Error(fmt::format("{} does not apply to {}", option, format.name));
    }
  }
  if (options.row_group_size.value_or(1) < 1) throw Error("--row-group-size must be at least 1");
  if (options.stripe_size.value_or(1) < 1) throw Error("--stripe-size must be at least 1");
  return format;
}

/// After how many rows to end a chunk of this part. A part that is only somewhat too long stays
/// whole.
int64_t rows_per_chunk(const Part& part, int64_t wanted) {
  const std::optional<int64_t> rows = part.row_count();
  if (!rows) return wanted + wanted / 2;
  return *rows / std::max<int64_t>((*rows + wanted / 2) / wanted, 1) + 1;
}

/// Keeps the encoders that can be used again, with their buffers and what they know of
/// dictionaries.
class Encoders {
 public:
  explicit Encoders(const Writer& writer) : writer_(writer) {}

  /// The one that this thread gave back, whose memory is in its cache; or a new one.
  std::unique_ptr<Encoder> take() {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Encoder> own = std::move(idle_[std::this_thread::get_id()]);
    lock.unlock();
    return own ? std::move(own) : writer_.make_encoder();
  }

  void give_back(std::unique_ptr<Encoder> encoder) {
    if (!encoder->is_reusable()) return;
    const std::scoped_lock lock(mutex_);
    idle_[std::this_thread::get_id()] = std::move(encoder);
  }

 private:
  const Writer& writer_;
  std::mutex mutex_;
  std::map<std::thread::id, std::unique_ptr<Encoder>> idle_;
};

void encode(Part& part, Encoders& encoders, const SchemaPtr& stored, const PartSize& size,
            const OrderedWork::Emit& emit) {
  const int64_t most_rows = rows_per_chunk(part, size.rows);
  std::unique_ptr<Encoder> encoder;
  int64_t rows = 0;
  int64_t batch_bytes = 0;
  const auto end_chunk = [&] {
    batch_bytes = 0;
    std::unique_ptr<Chunk> chunk = encoder->finish();
    encoders.give_back(std::exchange(encoder, nullptr));
    const int64_t bytes = chunk->bytes;
    emit({.chunk = std::move(chunk), .rows = std::exchange(rows, 0), .bytes = bytes});
  };
  part.decode([&](const BatchPtr& batch) {
    for_each_slice(batch, [&](const Product& slice) {
      if (rows > 0 && (rows >= most_rows || encoder->bytes().value_or(batch_bytes) >= size.bytes))
        end_chunk();
      if (!encoder) encoder = encoders.take();
      encoder->add(*recast(*slice.batch, stored, encoder->takes_codes()));
      rows += slice.rows;
      batch_bytes += slice.bytes;
      if (encoder->is_ready()) end_chunk();
    });
  });
  if (rows > 0) end_chunk();
}

}  // namespace

Output::Output(const std::string& path, const WriteOptions& options, const RunOptions& run)
    : options_(options),
      budget_(run),
      format_(checked_format(path, options)),
      compression_(choose_compression(path, format_, options)),
      target_(path, run.overwrite, options.append),
      demanded_(format_.demands != nullptr ? format_.demands(options, target_) : nullptr) {}

PartSize Output::chunk_size() const {
  return {.rows = options_.row_group_size.value_or(options_.stripe_size ? INT32_MAX : kChunkRows),
          .bytes = options_.stripe_size.value_or(options_.row_group_size ? INT64_MAX
                                                                         : format_.chunk_bytes),
          .slots = format_.chunk_slots,
          .threads = budget_.threads};
}

Summary Output::pour(const SchemaPtr& schema, const SchemaPtr& stored,
                     OrderedWork::NextPart parts) {
  const SchemaPtr described = format_.is_text() ? stored : with_stored_types(*stored, *schema);
  const std::unique_ptr<Writer> writer = format_.create({.target = target_,
                                                         .stored = described,
                                                         .original = schema,
                                                         .compression = compression_,
                                                         .options = options_});
  Summary summary{.columns = schema->num_fields()};
  Encoders encoders(*writer);
  OrderedWork work(
      std::move(parts),
      [&](Part& part, const OrderedWork::Emit& emit) {
        encode(part, encoders, stored, chunk_size(), emit);
      },
      budget_);
  while (const std::optional<Product> product = work.next()) {
    writer->append(*product->chunk);
    summary.rows += product->rows;
  }
  writer->close();
  summary.bytes_written = target_.size();
  return summary;
}

Summary Output::pour_batches(const SchemaPtr& schema, const SchemaPtr& stored, NextBatch batches) {
  return pour(schema, stored, regroup(std::move(batches), chunk_size()));
}

}  // namespace decant
