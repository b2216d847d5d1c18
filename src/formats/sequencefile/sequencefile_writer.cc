#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/hadoop/writable.h"
#include "formats/hive/serde.h"
#include "formats/sequencefile/record_writer.h"
#include "formats/sequencefile/sequencefile.h"
#include "formats/sequencefile/writables.h"
#include "schema/precision.h"

namespace decant::sequencefile {
namespace {

using hadoop::Header;

/// Whether a Writable takes the values as what they are, if in a plainer or a wider form.
bool suits_writable(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::DICTIONARY) {
    return suits_writable(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  return (arrow::is_numeric(id) && id != arrow::Type::UINT64) || arrow::is_base_binary_like(id) ||
         arrow::is_binary_view_like(id) || id == arrow::Type::FIXED_SIZE_BINARY;
}

bool is_pairs(const arrow::Schema& schema) {
  return schema.field_names() == std::vector<std::string>{"key", "value"} &&
         std::ranges::all_of(schema.fields(), [](const FieldPtr& field) {
           return Writable::of(*field) || suits_writable(*field->type());
         });
}

struct Frames final : Chunk {
  Bytes frames;
};

class RecordEncoder : public Encoder {
 public:
  explicit RecordEncoder(const Header& header) : records_(header) {}

  [[nodiscard]] std::optional<int64_t> bytes() const override { return records_.size(); }
  [[nodiscard]] Codes takes_codes() const override { return Codes::kAll; }
  [[nodiscard]] bool is_reusable() const override { return true; }

  std::unique_ptr<Chunk> finish() override {
    auto chunk = std::make_unique<Frames>();
    chunk->frames = records_.finish();
    chunk->bytes = std::ssize(chunk->frames);
    return chunk;
  }

 protected:
  RecordWriter& records() { return records_; }

 private:
  RecordWriter records_;
};

class PairEncoder final : public RecordEncoder {
 public:
  PairEncoder(const Header& header, const Writable& key, const Writable& value)
      : RecordEncoder(header),
        keys_(make_writable_printer(key)),
        values_(make_writable_printer(value)) {}

  void add(const arrow::RecordBatch& batch) override {
    const Pieces keys = print(*keys_, batch, 0);
    const Pieces values = print(*values_, batch, 1);
    for (size_t row = 0; row < keys.spans.size(); ++row) records().add(keys[row], values[row]);
  }

 private:
  static Pieces print(Printer& printer, const arrow::RecordBatch& batch, int column) {
    const DataPtr& data = batch.column_data(column);
    if (data->type->id() != arrow::Type::NA && data->GetNullCount() > 0) {
      int64_t row = 0;
      while (data->IsValid(row)) ++row;
      throw Error(Problem{.reason = "a value is null, and a Writable cannot be",
                          .hint = "--where leaves such rows out; with other names than key and "
                                  "value (--rename), the table is written as Hive's rows",
                          .row = row + 1,
                          .column = batch.column_name(column)});
    }
    return printer.print(Selection::of(*data, 0, data->length));
  }

  PrinterPtr keys_;
  PrinterPtr values_;
};

/// As Hive writes them: a row's text in a Text, after a BytesWritable of no bytes.
class RowEncoder final : public RecordEncoder {
 public:
  RowEncoder(const Header& header, const arrow::Schema& schema, const HiveDialect& dialect)
      : RecordEncoder(header), joiner_(make_hive_joiner(schema, dialect)) {
    hadoop::append_big<int32_t>(0, key_);
  }

  void add(const arrow::RecordBatch& batch) override {
    require_precision(batch);
    // Each row's length goes over the end of the row before it, which is done with by then.
    size_t start = hadoop::kLongestVint;
    text_.reset(start);
    joiner_.append_rows(batch, text_, [&] {
      std::array<char, hadoop::kLongestVint> length{};
      const size_t size =
          hadoop::put_vint(length.data(), static_cast<int64_t>(text_.size() - start)) -
          length.data();
      std::copy_n(length.data(), size, &text_[start - size]);
      records().add(key_.bytes(), text_.bytes().substr(start - size));
      start = text_.size();
    });
  }

 private:
  Joiner joiner_;
  Bytes key_;
  Bytes text_;
};

class SequenceWriter final : public Writer {
 public:
  explicit SequenceWriter(const WriteRequest& request)
      : target_(request.target), schema_(request.stored), header_(blank_header(request)) {
    is_pairs(*request.original) ? plan_pairs() : plan_rows(request);
    // The model's chunks have its sync marker.
    if (request.model != nullptr) {
      header_.marker = static_cast<const SequenceWriter*>(request.model)->header_.marker;
    }
    target_.write(header_.bytes().bytes());
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    if (halves_.empty()) return std::make_unique<RowEncoder>(header_, *schema_, dialect_);
    return std::make_unique<PairEncoder>(header_, halves_[0], halves_[1]);
  }
  void append(Chunk& chunk) override { target_.write(static_cast<Frames&>(chunk).frames.bytes()); }
  void close() override {}

 private:
  static Header blank_header(const WriteRequest& request) {
    const std::string& unit = request.options.compress_by;
    if (!unit.empty() && unit != "block" && unit != "record") {
      throw Error("--compress-by takes block or record, not " + in_quotes(unit));
    }
    Header header =
        Header::make(Header::Kind::kSequenceFile,
                     HadoopCodec::for_writing(request.compression, request.options.compression));
    header.compresses_blocks = header.codec && unit != "record";
    return header;
  }

  void plan_pairs() {
    if (const auto& metadata = schema_->metadata()) {
      for (int64_t i = 0; i < metadata->size(); ++i) {
        header_.metadata[metadata->key(i)] = metadata->value(i);
      }
    }
    for (const FieldPtr& field : schema_->fields()) {
      const Writable& half = halves_.emplace_back(Writable::of(*field).value_or(Writable()));
      if (half.is_map_class()) header_.metadata[map_entry_name(field->name())] = half.description();
    }
    header_.key_class = halves_[0].name;
    header_.value_class = halves_[1].name;
  }

  void plan_rows(const WriteRequest& request) {
    dialect_ = container_dialect(request.options);
    header_.metadata.insert_range(hive_metadata(request, HiveSerde::kText, dialect_));
    header_.key_class = kBytesClass;
    header_.value_class = kTextClass;
  }

  Target& target_;
  SchemaPtr schema_;
  Header header_;
  std::vector<Writable> halves_;  // None for Hive's rows.
  HiveDialect dialect_;
};

}  // namespace

SchemaPtr stored_as(const arrow::Schema& schema) {
  if (!is_pairs(schema)) return carried_schema(schema, hive_holds);
  arrow::FieldVector fields = schema.fields();
  for (FieldPtr& field : fields) {
    if (!Writable::of(*field)) {
      field = field->RemoveMetadata()->WithType(carried_type(field->type(), pair_holds));
    }
  }
  return arrow::schema(std::move(fields), schema.metadata());
}

std::unique_ptr<Writer> create(const WriteRequest& request) {
  return std::make_unique<SequenceWriter>(request);
}

}  // namespace decant::sequencefile
