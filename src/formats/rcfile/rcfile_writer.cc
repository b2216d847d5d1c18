#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <string>

#include "core/check.h"
#include "core/strings.h"
#include "formats/hive/serde.h"
#include "formats/rcfile/binary_writing.h"
#include "formats/rcfile/container.h"
#include "formats/rcfile/rcfile.h"
#include "formats/weight.h"
#include "schema/precision.h"

namespace decant::rcfile {
namespace {

struct Group final : Chunk {
  Bytes stored;
};

HiveSerde serde_of(const WriteOptions& options) {
  if (options.serde == "text") return HiveSerde::kText;
  if (!options.serde.empty() && options.serde != "binary")
    throw Error("--out-serde takes text or binary, not " + in_quotes(options.serde));
  if (options.delimiter || options.escape || !options.null.empty()) {
    throw Error("--out-delimiter, --out-escape and --out-null do not apply to the binary SerDe",
                "--out-serde text");
  }
  return HiveSerde::kBinary;
}

/// A chunk is one row group.
class GroupEncoder final : public Encoder {
 public:
  GroupEncoder(const hadoop::Header& header, const arrow::Schema& schema, HiveSerde serde,
               const HiveDialect& dialect)
      : header_(header), serde_(serde), columns_(schema.num_fields()) {
    for (const auto& field : schema.fields()) {
      printers_.push_back(in_column(field->name(), [&] {
        return serde == HiveSerde::kText ? make_hive_printer(field->type(), dialect)
                                         : make_binary_printer(field->type());
      }));
    }
  }

  void add(const arrow::RecordBatch& batch) override {
    if (serde_ == HiveSerde::kText) require_precision(batch);
    heaviest_.add(batch);
    for (int i = 0; i < batch.num_columns(); ++i) {
      const arrow::ArrayData& array = *batch.column_data()[i];
      const Pieces cells = in_column(batch.column_name(i), [&] {
        return printers_[i]->print(Selection::of(array, 0, batch.num_rows()));
      });
      const bool is_binary = batch.schema()->field(i)->type()->id() == arrow::Type::BINARY;
      add_cells(cells, is_binary && serde_ == HiveSerde::kBinary ? &array : nullptr, columns_[i]);
      bytes_ += static_cast<int64_t>(cells.bytes);
    }
    rows_ += batch.num_rows();
  }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return bytes_; }
  [[nodiscard]] Codes takes_codes() const override { return Codes::kAll; }
  [[nodiscard]] bool is_reusable() const override { return true; }

  std::unique_ptr<Chunk> finish() override {
    auto group = std::make_unique<Group>();
    if (rows_ > 0) {
      std::exchange(heaviest_, {})
          .require_readable(append_group(header_, rows_, columns_, group->stored));
    }
    group->bytes = std::ssize(group->stored);
    for (WrittenColumn& column : columns_) {
      column.bytes.clear();
      column.cell_sizes.clear();
    }
    rows_ = bytes_ = 0;
    return group;
  }

 private:
  /// `binaries` is the array, where a cell of no bytes may be a value.
  static void add_cells(const Pieces& cells, const arrow::ArrayData* binaries,
                        WrittenColumn& column) {
    char* out = column.bytes.room(cells.bytes);
    for (size_t row = 0; row < cells.spans.size(); ++row) out = put_piece(out, cells[row]);
    column.bytes.end_at(out);
    for (int64_t row = 0; const Span& span : cells.spans) {
      if (binaries != nullptr && span.size == 0 && binaries->IsValid(row)) {
        column.cell_sizes.add_empty_binary();
      } else {
        column.cell_sizes.add(span.size);
      }
      ++row;
    }
  }

  const hadoop::Header& header_;
  HiveSerde serde_;
  std::vector<PrinterPtr> printers_;
  std::vector<WrittenColumn> columns_;
  HeaviestRow heaviest_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

class RcFileWriter final : public Writer {
 public:
  explicit RcFileWriter(const WriteRequest& request)
      : target_(request.target),
        schema_(request.stored),
        serde_(serde_of(request.options)),
        dialect_(container_dialect(request.options)),
        // The model's row groups begin with its sync marker.
        header_(request.model != nullptr ? static_cast<const RcFileWriter*>(request.model)->header_
                                         : make_header(request)) {
    target_.write(header_.bytes().bytes());
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<GroupEncoder>(header_, *schema_, serde_, dialect_);
  }
  void append(Chunk& chunk) override { target_.write(static_cast<Group&>(chunk).stored.bytes()); }
  void close() override {}

 private:
  [[nodiscard]] hadoop::Header make_header(const WriteRequest& request) const {
    if (schema_->num_fields() > kMostColumns)
      throw Error("decant does not write an RCFile of over 100,000 columns");
    hadoop::Header header = hadoop::Header::make(
        hadoop::Header::Kind::kRcFile,
        HadoopCodec::for_writing(request.compression, request.options.compression));
    header.metadata.insert_range(hive_metadata(request, serde_, dialect_));
    header.metadata[kColumnCountKey] = std::to_string(schema_->num_fields());
    return header;
  }

  Target& target_;
  SchemaPtr schema_;
  HiveSerde serde_;
  HiveDialect dialect_;
  hadoop::Header header_;
};

}  // namespace

std::unique_ptr<Writer> create(const WriteRequest& request) {
  return std::make_unique<RcFileWriter>(request);
}

}  // namespace decant::rcfile
