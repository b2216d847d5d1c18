#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "formats/bloom_option.h"
#include "formats/orc/column_writer.h"
#include "formats/orc/orc.h"
#include "formats/weight.h"

namespace decant::orc {
namespace {

using arrow::Type;

constexpr int64_t kGroupRows = 10'000;
/// Where every writer but Java's starts counting.
constexpr uint32_t kWriterVersion = 6;

Kind kind_of(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::BOOL: return Kind::kBoolean;
    case Type::INT8: return Kind::kByte;
    case Type::INT16: return Kind::kShort;
    case Type::INT32: return Kind::kInt;
    case Type::INT64: return Kind::kLong;
    case Type::FLOAT: return Kind::kFloat;
    case Type::DOUBLE: return Kind::kDouble;
    case Type::STRING: return Kind::kString;
    case Type::BINARY: return Kind::kBinary;
    case Type::DECIMAL128: return Kind::kDecimal;
    case Type::DATE32: return Kind::kDate;
    case Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? Kind::kTimestamp
                                                                               : Kind::kInstant;
    case Type::LIST: return Kind::kList;
    case Type::MAP: return Kind::kMap;
    case Type::SPARSE_UNION: return Kind::kUnion;
    default: return Kind::kStruct;
  }
}

CompressionKind kind_of(Codec codec) {
  switch (codec) {
    case Codec::kGzip: return CompressionKind::kZlib;
    case Codec::kSnappy: return CompressionKind::kSnappy;
    case Codec::kLz4: return CompressionKind::kLz4;
    case Codec::kZstd: return CompressionKind::kZstd;
    default: return CompressionKind::kNone;
  }
}

struct WrittenColumn {
  TypePtr type;
  Message description;
  Statistics statistics;
};

/// Lists a field's column, and then those inside it.
void add_columns(const arrow::Field& field, bool is_member, size_t depth,
                 std::vector<WrittenColumn>& columns) {
  require_depth(depth);
  const size_t id = columns.size();
  const arrow::DataType& type = *field.type();
  const Kind kind = kind_of(type);
  columns.push_back({.type = field.type()});
  std::vector<uint64_t> subtypes;
  for (const auto& inner : subtypes_of(type)) {
    subtypes.push_back(columns.size());
    add_columns(*inner, kind == Kind::kUnion, depth + 1, columns);
  }

  Message& description = columns[id].description;
  description.number(1, kind).packed(2, subtypes);
  for (int i = 0; kind == Kind::kStruct && i < type.num_fields(); ++i) {
    description.text(3, type.field(i)->name());
  }
  if (kind == Kind::kDecimal) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    description.number(5, decimal.precision()).number(6, decimal.scale());
  }
  const auto add_attribute = [&](std::string_view key, std::string_view value) {
    description.nested(7, Message().text(1, key).text(2, value));
  };
  if (!field.nullable()) add_attribute(kNotNullAttribute, "true");
  if (is_member) add_attribute(kMemberAttribute, field.name());
  if (type.id() == Type::TIMESTAMP) {
    add_attribute(kUnitAttribute,
                  kUnitNames[static_cast<const arrow::TimestampType&>(type).unit()]);
  }
  // Spark has no other way to map this type.
  if (kind == Kind::kInstant) add_attribute(kSparkTypeAttribute, "timestamp");
}

class StripeEncoder final : public Encoder {
 public:
  StripeEncoder(TypePtr row, const Blocking& blocking, std::span<const int> bloom_leaves)
      : row_(std::move(row)), blocking_(blocking), root_(make_struct_writer(row_, blocking)) {
    int leaf = 0;
    const auto next_has_filter = [&] { return std::ranges::binary_search(bloom_leaves, leaf++); };
    for (const auto& field : row_->fields()) {
      root_->add_child(make_writer(field->type(), blocking, next_has_filter));
    }
  }

  /// ORC has dictionaries for strings only.
  [[nodiscard]] Codes takes_codes() const override { return Codes::kOfStrings; }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return root_->size(); }

  void add(const arrow::RecordBatch& batch) override {
    heaviest_.add(batch);
    const arrow::ArrayData rows(row_, batch.num_rows(), {nullptr}, batch.column_data(), 0);
    for (int64_t done = 0; done < rows.length;) {
      if (rows_ % kGroupRows == 0) root_->start_group();
      const int64_t count = std::min(rows.length - done, kGroupRows - rows_ % kGroupRows);
      root_->add(Selection::of(rows, done, count));
      done += count;
      rows_ += count;
    }
  }

  std::unique_ptr<Chunk> finish() override {
    auto stripe = std::make_unique<Stripe>();
    stripe->rows = rows_;
    root_->finish(*stripe);
    // liborc reads in GMT unless it is told otherwise, and then has nothing to convert.
    stripe->encodings.text(3, "GMT");
    append_blocks(blocking_,
                  stripe->index.descriptions + stripe->data.descriptions +
                      std::string(stripe->encodings.bytes()),
                  stripe->footer);
    stripe->bytes = static_cast<int64_t>(stripe->index.size + stripe->data.size);
    heaviest_.require_readable(stripe->bytes);
    return stripe;
  }

 private:
  TypePtr row_;
  const Blocking& blocking_;
  std::unique_ptr<ColumnWriter> root_;
  HeaviestRow heaviest_;
  int64_t rows_ = 0;
};

class OrcWriter final : public Writer {
 public:
  explicit OrcWriter(const WriteRequest& request)
      : request_(request),
        row_(arrow::struct_(request.stored->fields())),
        bloom_leaves_(bloom_leaves(request.options.bloom, *request.stored)) {
    add_columns(arrow::Field("", row_), /*is_member=*/false, /*depth=*/0, columns_);
    // Writers and readers keep a block for each stream.
    constexpr size_t kManyColumns = 50;
    blocking_ = {.compression = request.compression,
                 .block_size = size_t{columns_.size() > kManyColumns ? 64U : 256U} << 10};
    request_.target.write(kMagic);
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<StripeEncoder>(row_, blocking_, bloom_leaves_);
  }

  void append(Chunk& chunk) override {
    const auto& stripe = static_cast<const Stripe&>(chunk);
    Message information;
    information.number(1, request_.target.size()).number(2, stripe.index.size);
    information.number(3, stripe.data.size).number(4, stripe.footer.size()).number(5, stripe.rows);
    footer_.nested(3, information);
    for (const Stripe::Area* area : {&stripe.index, &stripe.data}) {
      for (const Bytes& stream : area->streams) request_.target.write(stream.bytes());
    }
    request_.target.write(stripe.footer.bytes());

    Message statistics;
    for (size_t i = 0; i < columns_.size(); ++i) {
      statistics.nested(1, stripe.statistics[i].message(*columns_[i].type));
      columns_[i].statistics.merge(stripe.statistics[i]);
    }
    append_blocks(blocking_, Message().nested(1, statistics).bytes(), stripe_statistics_);
    rows_ += stripe.rows;
  }

  void close() override {
    footer_.number(1, kMagic.size()).number(2, request_.target.size());
    for (const WrittenColumn& column : columns_) footer_.nested(4, column.description);
    const arrow::KeyValueMetadata& metadata = *request_.stored->metadata();
    for (int64_t i = 0; i < metadata.size(); ++i) {
      footer_.nested(5, Message().text(1, metadata.key(i)).text(2, metadata.value(i)));
    }
    footer_.number(6, rows_);
    for (const WrittenColumn& column : columns_)
      footer_.nested(7, column.statistics.message(*column.type));
    footer_.number(8, kGroupRows).number(9, kOwnWriter).number(11, Calendar::kGregorian);
    footer_.text(12, "decant " DECANT_VERSION);

    Bytes tail;
    append_blocks(blocking_, footer_.bytes(), tail);
    Message postscript;
    postscript.number(1, tail.size()).number(2, kind_of(blocking_.compression.codec));
    postscript.number(3, blocking_.block_size).packed(4, std::array<uint64_t, 2>{0, 12});
    postscript.number(5, stripe_statistics_.size()).number(6, kWriterVersion).text(8000, kMagic);
    tail.append_text(postscript.bytes());
    tail.push(static_cast<char>(postscript.bytes().size()));
    request_.target.write(stripe_statistics_.bytes());
    request_.target.write(tail.bytes());
  }

 private:
  WriteRequest request_;
  TypePtr row_;
  std::vector<int> bloom_leaves_;
  Blocking blocking_{};
  std::vector<WrittenColumn> columns_;
  Message footer_;
  Bytes stripe_statistics_;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Writer> create_writer(const WriteRequest& request) {
  return std::make_unique<OrcWriter>(request);
}

}  // namespace decant::orc
