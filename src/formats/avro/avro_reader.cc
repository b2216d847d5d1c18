#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "formats/avro/avro.h"
#include "formats/avro/binary.h"
#include "formats/avro/container.h"
#include "formats/avro/decoder.h"
#include "formats/pieces.h"
#include "formats/portion.h"
#include "schema/avro_types.h"

namespace decant::avro {
namespace {

constexpr size_t kBatchRows = 4096;
constexpr int64_t kReadSize = int64_t{256} << 10;

TypePtr with_uuids_as_text(const TypePtr& type) {
  return is_uuid(*type) ? arrow::utf8() : with_children(type, with_uuids_as_text);
}

/// Some writers mark any string as a UUID, and a user who asks for strings gets them as they are.
bool wants_uuids_as_text(const ColumnChoice& choice, const std::string& name) {
  const TypePtr wanted = choice.type_of(name);
  const auto is_string = [](const arrow::DataType& type) {
    return type.id() == arrow::Type::STRING;
  };
  return wanted && contains_type(*wanted, is_string) && !contains_type(*wanted, is_uuid);
}

class AvroReader final : public Reader, public Divisible {
 public:
  explicit AvroReader(const ReadRequest& request)
      : source_(request.source),
        header_(Header::read(*source_)),
        members_(avro_columns(header_.schema)),
        decoded_fields_(arrow_schema_of(header_.schema)->fields()),
        schema_(header_.table_schema()),
        rows_are_empty_(is_empty(header_.schema.root())) {
    arrow::FieldVector wanted;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      auto field = schema_->field(i);
      auto& decoded = decoded_fields_[i];
      if (!request.columns.wants(field->name())) {
        decoded = nullptr;
        continue;
      }
      if (field->Equals(decoded)) field = decoded = field->WithType(request.columns.pruned(*field));
      if (field->Equals(decoded) && wants_uuids_as_text(request.columns, field->name())) {
        field = decoded = field->WithType(with_uuids_as_text(field->type()));
      }
      if (request.columns.wants_bytes(*field) &&
          AvroChoices(*members_[i].type).values[0]->kind == AvroType::Kind::kString) {
        field = decoded = field->WithType(arrow::binary());
      }
      wanted.push_back(field);
    }
    batch_schema_ = arrow::schema(std::move(wanted));
    rebasings_ = header_.calendar().rebasings(*batch_schema_);
  }

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }

  bool divide(Portion& portion) override {
    portion_ = &portion;
    return true;
  }

  void start(const PartSize& size) override {
    size_ = size;
    walk_.emplace(*source_, header_);
    if (portion_ != nullptr) walk_->keep_between(portion_->begin, portion_->end);
    problem_.reset();
  }

  std::unique_ptr<Part> next_part() override {
    if (problem_) throw Error(*problem_);
    // A short file is cut finer, to keep the threads busy.
    const int64_t share = source_->size().value_or(0) / (2 * int64_t{size_.threads});
    const int64_t most_bytes = std::min(size_.bytes / 2, std::max(share, int64_t{4} << 20));
    auto part = std::make_unique<Blocks>(*this);
    try {
      for (int64_t bytes = 0; walk_ && part->rows < size_.rows && bytes < most_bytes;) {
        const std::optional<Block> block = walk_->next();
        if (!block) break;
        part->blocks.push_back(*block);
        part->rows += block->rows;
        part->fraction = walk_->fraction();
        bytes += block->data_size + int64_t{sizeof(Block)};
      }
    } catch (const Error& error) {
      // The rows before the damage come first: they may be all that is asked for.
      if (part->blocks.empty()) throw;
      problem_ = error.problem();
    }
    return part->blocks.empty() ? nullptr : std::move(part);
  }

 private:
  struct Blocks final : Part {
    explicit Blocks(const AvroReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override { reader.decode(blocks, sink); }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    [[nodiscard]] std::optional<double> reach() const override { return fraction; }

    const AvroReader& reader;
    std::vector<Block> blocks;
    int64_t rows = 0;
    double fraction = 0;
  };

  /// Calls `on_batch(decoder, last_block)` when a batch is full, and for the rest.
  template <class OnBatch>
  void decode_blocks(std::span<const Block> blocks, OnBatch on_batch) const {
    // The decoder clears a whole batch's slots, which would be most of the work on a few rows.
    size_t most_rows = 1;
    for (const Block& block : blocks) most_rows += std::min<size_t>(block.rows, kBatchRows);
    const int64_t stored = blocks.back().data_offset + blocks.back().data_size - blocks[0].offset;
    Decoder decoder(members_, decoded_fields_, std::min(most_rows, kBatchRows), stored);
    Bytes window;
    Bytes storage;
    int64_t window_offset = 0;
    for (const Block& block : blocks) {
      if (block.data_offset + block.data_size >= window_offset + std::ssize(window)) {
        window_offset = block.data_offset;
        window.reset(std::max(block.data_size, kReadSize));
        window.truncate(source_->read_at(window_offset, window));
        if (std::ssize(window) < block.data_size) throw Error("the file was cut while it was read");
      }
      int64_t rows = block.rows;
      std::string_view bytes = at_byte(block.offset, [&] {
        if (rows_are_empty_ && rows > kMostEmptyValues)
          refuse_damaged(fmt::format("it claims {} rows", rows));
        return open_block(header_.codec,
                          window.bytes().substr(block.data_offset - window_offset, block.data_size),
                          storage);
      });
      do {
        at_byte(block.offset, [&] {
          decoder.add(bytes, rows);
          if (rows == 0 && !bytes.empty()) {
            refuse_damaged(
                fmt::format("its {} rows leave {} bytes over", block.rows, bytes.size()));
          }
        });
        if (decoder.is_full()) on_batch(decoder, &block);
      } while (rows > 0);
    }
    if (!decoder.is_empty()) on_batch(decoder, &blocks.back());
  }

  /// Values are checked a batch at a time, so finding the block of a bad one takes a second look.
  void blame_a_block(std::span<const Block> blocks) const {
    for (const Block& block : blocks) {
      at_byte(block.offset, [&] {
        decode_blocks({&block, 1}, [](Decoder& decoder, const Block*) { decoder.finish(); });
      });
    }
  }

  void decode(std::span<const Block> blocks, const BatchSink& sink) const {
    const Block* first = blocks.data();
    decode_blocks(blocks, [&](Decoder& decoder, const Block* last) {
      DataPtr rows;
      try {
        rows = decoder.finish();
      } catch (const Error&) {
        blame_a_block({first, last + 1});
        throw;
      }
      first = last;
      const BatchPtr batch =
          arrow::RecordBatch::Make(batch_schema_, rows->length, rows->child_data);
      hand_on_recast(batch, batch_schema_, Codes::kNone, [&](const BatchPtr& restored) {
        // An enum's symbols may be of any length.
        hand_on_weighed(rebased(restored, rebasings_), source_->size().value_or(0), sink);
      });
    });
  }

  std::shared_ptr<Source> source_;
  Header header_;
  std::vector<AvroType::Field> members_;
  arrow::FieldVector decoded_fields_;  // Null for the columns that are skipped.
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::vector<Rebasing> rebasings_;
  bool rows_are_empty_;
  const Portion* portion_ = nullptr;
  PartSize size_{};
  std::optional<BlockWalk> walk_;
  std::optional<Problem> problem_;
};

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return std::make_unique<AvroReader>(request);
}

}  // namespace decant::avro
