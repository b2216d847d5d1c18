#include <arrow/io/interfaces.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>

#include <map>

#include "core/check.h"
#include "formats/feather/feather.h"
#include "formats/feather/growing_dictionaries.h"
#include "formats/feather/lz4_codec.h"
#include "formats/weight.h"
#include "values/take.h"

namespace decant {
namespace {

using arrow::ipc::IpcPayload;
using arrow::ipc::IpcWriteOptions;

class TargetStream final : public arrow::io::OutputStream {
 public:
  explicit TargetStream(Target& target) : target_(target) {}

  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return target_.size(); }
  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* bytes, int64_t size) override {
    target_.write({static_cast<const char*>(bytes), static_cast<size_t>(size)});
    return {};
  }

 private:
  Target& target_;
};

bool schema_has(const arrow::Schema& schema, bool (*test)(arrow::Type::type)) {
  return contains_type(*arrow::struct_(schema.fields()),
                       [&](const arrow::DataType& type) { return test(type.id()); });
}

IpcWriteOptions write_options(const Compression& compression) {
  IpcWriteOptions options;
  options.use_threads = false;
  if (compression.codec == Codec::kLz4 && compression.level.value_or(1) == 1) {
    options.codec = make_lz4_codec();
  } else if (compression.codec != Codec::kNone) {
    options.codec = unwrap(arrow::util::Codec::Create(
        compression.codec == Codec::kLz4 ? arrow::Compression::LZ4_FRAME : arrow::Compression::ZSTD,
        compression.level.value_or(arrow::util::kUseDefaultCompressionLevel)));
  }
  return options;
}

/// `batch` is `values`, or is renumbered from them and has stale dictionaries.
IpcPayload payload_of(const arrow::RecordBatch& batch, const arrow::RecordBatch& values,
                      const IpcWriteOptions& options) {
  IpcPayload payload;
  check(arrow::ipc::GetRecordBatchPayload(batch, options, &payload));
  require_readable_size(payload.raw_body_length, payload.body_length);
  HeaviestRow heaviest;
  heaviest.add(values);
  heaviest.require_readable(payload.body_length);
  return payload;
}

void require_depth(const TypePtr& type, int depth) {
  if (depth > arrow::ipc::kMaxNestingDepth) {
    throw Error(
        "its type nests over 63 levels deep, where a map counts as two, and Arrow's readers take "
        "no more",
        "--cast COLUMN=json makes it one value");
  }
  for (const auto& field : storage_type(type)->fields()) require_depth(field->type(), depth + 1);
}

TypePtr without_views(const TypePtr& type) {
  if (type->id() == arrow::Type::STRING_VIEW) return arrow::utf8();
  if (type->id() == arrow::Type::BINARY_VIEW) return arrow::binary();
  const bool is_shared = type->id() == arrow::Type::DICTIONARY || arrow::is_union(type->id());
  return is_shared ? type : with_children(type, without_views);
}

/// Batches with dictionaries stay batches until the append, which knows the dictionaries before.
struct Messages final : Chunk {
  std::vector<IpcPayload> payloads;
  arrow::RecordBatchVector batches;
};

class FeatherEncoder final : public Encoder {
 public:
  FeatherEncoder(SchemaPtr schema, const Compression& compression)
      : schema_(std::move(schema)),
        compact_(arrow::schema(without_views(arrow::struct_(schema_->fields()))->fields())),
        options_(write_options(compression)) {}

  void add(const arrow::RecordBatch& batch) override {
    // A slice of string views would be written with the whole of the buffers that it points into.
    batches_.push_back(recast(batch, compact_));
  }

  std::unique_ptr<Chunk> finish() override {
    // Not all batches can be joined: dictionaries and run ends may overflow their integers.
    if (auto joined = arrow::ConcatenateRecordBatches(batches_); joined.ok()) batches_ = {*joined};
    auto chunk = std::make_unique<Messages>();
    for (const BatchPtr& compact : batches_) {
      BatchPtr batch = recast(*compact, schema_);
      if (schema_has(*schema_, arrow::is_dictionary)) {
        chunk->bytes += arrow::util::TotalBufferSize(*batch);
        chunk->batches.push_back(std::move(batch));
      } else {
        chunk->bytes +=
            chunk->payloads.emplace_back(payload_of(*batch, *batch, options_)).body_length;
      }
    }
    return chunk;
  }

 private:
  SchemaPtr schema_;
  SchemaPtr compact_;
  IpcWriteOptions options_;
  arrow::RecordBatchVector batches_;
};

class FeatherWriter final : public Writer {
 public:
  FeatherWriter(const WriteRequest& request, bool as_stream)
      : schema_(request.stored),
        compression_(request.compression),
        as_stream_(as_stream),
        stream_(request.target),
        messages_(unwrap(
            as_stream ? arrow::ipc::internal::MakePayloadStreamWriter(&stream_, options_)
                      : arrow::ipc::internal::MakePayloadFileWriter(&stream_, schema_, options_))) {
    for (const auto& field : schema_->fields())
      in_column(field->name(), [&] { require_depth(field->type(), 1); });
    IpcPayload payload;
    check(arrow::ipc::GetSchemaPayload(*schema_, options_, dictionary_ids_, &payload));
    check(messages_->Start());
    check(messages_->WritePayload(payload));
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<FeatherEncoder>(schema_, compression_);
  }

  void append(Chunk& chunk) override {
    const auto& messages = static_cast<const Messages&>(chunk);
    for (const IpcPayload& payload : messages.payloads) check(messages_->WritePayload(payload));
    for (const BatchPtr& batch : messages.batches) {
      if (as_stream_) write_dictionaries(*batch);
      const BatchPtr written = as_stream_ ? batch : dictionaries_.renumber(*batch);
      check(messages_->WritePayload(payload_of(*written, *batch, options_)));
      // One row will do, and thousands of files may be open.
      last_ = take(*written, std::array{0});
    }
  }

  void close() override {
    if (!as_stream_ && last_) write_dictionaries(*dictionaries_.with_final_dictionaries(*last_));
    check(messages_->Close());
  }

 private:
  void write_dictionaries(const arrow::RecordBatch& batch) {
    for (const auto& [id, dictionary] :
         unwrap(arrow::ipc::CollectDictionaries(batch, dictionary_ids_))) {
      // One with dictionaries of its own is written again, since those may have been replaced.
      auto& written = written_[id];
      if (written == dictionary->data() && dictionary->num_fields() == 0) continue;
      written = dictionary->data();
      IpcPayload payload;
      check(arrow::ipc::GetDictionaryPayload(id, dictionary, options_, &payload));
      check(messages_->WritePayload(payload));
    }
  }

  SchemaPtr schema_;
  Compression compression_;
  bool as_stream_;
  IpcWriteOptions options_ = write_options(compression_);
  arrow::ipc::DictionaryFieldMapper dictionary_ids_{*schema_};
  TargetStream stream_;
  std::unique_ptr<arrow::ipc::internal::IpcPayloadWriter> messages_;
  GrowingDictionaries dictionaries_;
  std::map<int64_t, std::shared_ptr<arrow::ArrayData>> written_;
  BatchPtr last_;
};

}  // namespace

std::unique_ptr<Writer> create_feather(const WriteRequest& request, bool as_stream) {
  return std::make_unique<FeatherWriter>(request, as_stream);
}

}  // namespace decant
