#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>

#include <parquet/properties.h>

#include "core/check.h"
#include "formats/bloom_option.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/shredder.h"
#include "formats/weight.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

using arrow::Type;

struct RowGroup final : Chunk {
  int64_t rows = 0;
  std::vector<ColumnChunk> columns;
  std::vector<bool> has_nulls;  // For each top-level column.
};

class RowGroupEncoder final : public Encoder {
 public:
  RowGroupEncoder(const arrow::Schema& schema, const parquet::SchemaDescriptor& layout,
                  const Compression& compression, std::span<const int> bloom_leaves)
      : shredder_(schema, layout, compression) {
    for (const int leaf : bloom_leaves) {
      shredder_.leaves()[leaf].add_bloom_filter(*layout.Column(leaf));
    }
    group_->has_nulls.resize(schema.num_fields());
  }

  void add(const arrow::RecordBatch& batch) override {
    heaviest_.add(batch);
    shredder_.add(batch);
    group_->rows += batch.num_rows();
    for (int i = 0; i < batch.num_columns(); ++i) {
      if (batch.column_data()[i]->GetNullCount() > 0) group_->has_nulls[i] = true;
    }
    count_bytes();
  }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return group_->bytes; }
  /// Numbers are hashed about as fast as their codes could be translated.
  [[nodiscard]] Codes takes_codes() const override { return Codes::kOfStrings; }

  std::unique_ptr<Chunk> finish() override {
    for (ColumnWriter& leaf : shredder_.leaves()) group_->columns.push_back(leaf.finish());
    count_bytes();
    heaviest_.require_readable(group_->bytes);
    return std::move(group_);
  }

 private:
  void count_bytes() {
    group_->bytes = 0;
    for (const ColumnWriter& leaf : shredder_.leaves()) group_->bytes += leaf.bytes();
  }

  Shredder shredder_;
  HeaviestRow heaviest_;
  std::unique_ptr<RowGroup> group_ = std::make_unique<RowGroup>();
};

/// The types that Arrow's readers rebuild by themselves from the schema that Arrow's writers store.
bool arrow_restores(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
    case Type::LARGE_LIST:
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW: return true;
    default: return parquet_holds(type);
  }
}

/// For each leaf: how many different values its type can number.
void add_capacities(const arrow::DataType& type, std::vector<int64_t>& capacities) {
  for (const auto& field : type.fields()) add_capacities(*field->type(), capacities);
  if (type.num_fields() > 0) return;
  const bool is_narrow = type.id() == Type::DICTIONARY && type.bit_width() < 32;
  capacities.push_back(is_narrow ? int64_t{1} << (type.bit_width() - 1) : INT64_MAX);
}

/// Arrow rebuilds only the dictionaries that Parquet holds, and fails if their indices overflow.
TypePtr with_readable_dictionaries(const TypePtr& type, bool widen) {
  if (type->id() != Type::DICTIONARY) {
    return with_children(
        type, [widen](const TypePtr& child) { return with_readable_dictionaries(child, widen); });
  }
  TypePtr carried = carried_type(type, parquet_holds);
  if (!widen || carried->id() != Type::DICTIONARY) return carried;
  const auto& dictionary = static_cast<const arrow::DictionaryType&>(*carried);
  return arrow::dictionary(arrow::int32(), dictionary.value_type(), dictionary.ordered());
}

std::shared_ptr<parquet::SchemaDescriptor> layout_of(const arrow::Schema& schema) {
  std::shared_ptr<parquet::SchemaDescriptor> layout;
  check(parquet::arrow::ToParquetSchema(&schema, *writer_properties(), &layout));
  return layout;
}

/// libparquet maps the types; the pages, the page index and the row groups' metadata are ours.
class ParquetWriter final : public Writer {
 public:
  explicit ParquetWriter(const WriteRequest& request)
      : request_(request),
        model_(static_cast<const ParquetWriter*>(request.model)),
        layout_(model_ != nullptr ? model_->layout_ : layout_of(*request.stored)),
        footer_(*layout_, request.compression.codec),
        bloom_leaves_(bloom_leaves(request.options.bloom, *request.stored)),
        has_nulls_(request.stored->num_fields()) {
    for (const auto& field : request.stored->fields()) add_capacities(*field->type(), capacities_);
    request_.target.write("PAR1");
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<RowGroupEncoder>(*request_.stored, *layout_, request_.compression,
                                             bloom_leaves_);
  }

  void append(Chunk& chunk) override {
    const auto& group = static_cast<const RowGroup&>(chunk);
    footer_.add_row_group(group.rows, request_.target.size(), group.columns);
    for (size_t leaf = 0; const ColumnChunk& column : group.columns) {
      indices_overflow_ |= column.most_distinct > capacities_[leaf++];
      request_.target.write(column.dictionary_page.bytes());
      for (const DataPage& page : column.pages) request_.target.write(page.bytes.bytes());
    }
    for (const int leaf : bloom_leaves_) {
      request_.target.write(group.columns[leaf].bloom_filter.bytes());
    }
    for (size_t i = 0; i < has_nulls_.size(); ++i)
      has_nulls_[i] = has_nulls_[i] || group.has_nulls[i];
  }

  void close() override {
    // Making the frame takes longer than encoding a few hundred rows.
    frame_ = model_ != nullptr && !values_change_schema() ? model_->frame_ : make_frame();
    footer_.write(*frame_, request_.target);
  }

 private:
  [[nodiscard]] std::shared_ptr<const FooterFrame> make_frame() const {
    auto metadata = request_.stored->metadata()->Copy();
    check(metadata->Set("ARROW:schema", encode_schema(*schema_for_arrow())));
    return std::make_shared<FooterFrame>(*layout_, metadata);
  }

  /// Whether `schema_for_arrow` may differ from that of a file without rows.
  [[nodiscard]] bool values_change_schema() const {
    for (size_t i = 0; const auto& field : request_.original->fields()) {
      if (has_nulls_[i++] && contains_type(*field->type(), [](const arrow::DataType& type) {
            return type.id() == Type::FIXED_SIZE_LIST;
          })) {
        return true;
      }
    }
    return indices_overflow_;
  }

  [[nodiscard]] SchemaPtr schema_for_arrow() const {
    const auto carry = [](const TypePtr& type) { return carried_type(type, arrow_restores); };
    arrow::FieldVector fields;
    for (const auto& field : request_.original->fields()) {
      const TypePtr type = with_readable_dictionaries(field->type(), indices_overflow_);
      // Arrow cannot read a fixed-size list that has a null row.
      const bool stays_fixed = type->id() == Type::FIXED_SIZE_LIST && !has_nulls_[fields.size()];
      fields.push_back(field->WithType(stays_fixed ? with_children(type, carry) : carry(type)));
    }
    return arrow::schema(std::move(fields), request_.stored->metadata());
  }

  WriteRequest request_;
  const ParquetWriter* model_;
  std::shared_ptr<parquet::SchemaDescriptor> layout_;
  std::shared_ptr<const FooterFrame> frame_;
  Footer footer_;
  std::vector<int> bloom_leaves_;
  std::vector<bool> has_nulls_;
  std::vector<int64_t> capacities_;
  bool indices_overflow_ = false;
};

}  // namespace

std::unique_ptr<Writer> create_parquet(const WriteRequest& request) {
  return std::make_unique<ParquetWriter>(request);
}

}  // namespace decant
