#pragma once

// What Protobuf and Thrift each supply: how to measure a record, and how to decode one.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "core/limits.h"
#include "formats/records/column.h"

namespace decant {
class ColumnChoice;
class TextInputs;
}  // namespace decant

namespace decant::records {

constexpr size_t kBatchRows = 4096;

/// Counts the values that were passed over because the schema lacks their field.
class UnknownFields {
 public:
  /// `path` is that of the message or struct, such as "actor.address", and empty for the record.
  void add(std::string_view path, int32_t number, int64_t count = 1);
  void add(const UnknownFields& more);
  [[nodiscard]] bool empty() const { return counts_.empty(); }
  /// For the notice at the end. Call it as a part is committed.
  void report(TextInputs& inputs) const;

 private:
  std::map<std::string, std::map<int32_t, int64_t>, std::less<>> counts_;
  size_t size_ = 0;
};

/// Turns records into columns. Serves one thread, and is of no use after an error. All bytes need a
/// Buffer's slack.
class Decoder {
 public:
  /// `fields` are the wanted ones, perhaps without some of the fields inside them.
  explicit Decoder(const arrow::FieldVector& fields, size_t most_rows = kBatchRows);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// One record with nothing around it, such as a SequenceFile's value. It must not be full.
  void add(std::string_view record);
  /// Decodes from the front of a stream's whole records, until they end or it is full. `records` is
  /// then what remains, and after an error starts with the record at fault.
  void add_stream(std::string_view& records);
  [[nodiscard]] bool is_empty() const { return rows_ == 0; }
  [[nodiscard]] bool is_full() const;
  /// The records so far, as a struct array. Some checks are made only now.
  DataPtr finish();

  /// Lets enums at the top level be coded: see values/coded.h.
  void allow_codes();
  UnknownFields& unknown_fields() { return unknown_; }
  /// Whether a column is `json`, of a message or a struct inside itself.
  [[nodiscard]] bool is_recursive() const { return is_recursive_; }
  /// A record of up to this size is within the limits on memory.
  [[nodiscard]] size_t safe_size() const;

 protected:
  /// Puts the record at `at` in this slot of `row()`'s children, and returns its end. Throws rather
  /// than going past `end`.
  virtual const char* decode(const char* at, const char* end, size_t slot) = 0;
  /// The same, for a record with whatever a stream has around it.
  virtual const char* decode_framed(const char* at, const char* end, size_t slot) {
    return decode(at, end, slot);
  }
  /// Its columns never move.
  Column& row() { return row_; }
  /// For the decoder of one more level of a column that `outer` is finishing. Each level holds a
  /// copy of all those below it, so this throws if they come to too much.
  void lie_inside(const Decoder& outer);
  /// For the text of such a column.
  static void require_short_json(size_t size);

 private:
  void begin_batch();
  /// Returns the size of the record that `decode_one(slot)` finds the end of.
  template <class DecodeOne>
  size_t add_record(const char* at, DecodeOne decode_one);

  Column row_;
  UnknownFields unknown_;
  bool is_recursive_;
  size_t row_bytes_;
  size_t most_rows_ = 1;
  size_t most_bytes_ = 1;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  // The memory that a record's items may take, and what remains of it.
  size_t most_item_bytes_ = kLongestRecord;
  size_t allowance_ = 0;
  // The memory of the batch, and of those of the levels between it and the table.
  size_t weight_ = 0;
  size_t most_weight_ = SIZE_MAX;
  std::optional<size_t> outer_weight_;
};

/// A definition and an encoding. Safe for several threads.
class Protocol {
 public:
  virtual ~Protocol() = default;

  /// The size in a stream of the record that `bytes` start with. If that is more than they have,
  /// it need only be a lower bound. They are not empty, and have a Buffer's slack.
  [[nodiscard]] virtual size_t measure(std::string_view bytes) const = 0;
  /// For some of `stored`'s fields. It may refer to the protocol.
  [[nodiscard]] virtual std::unique_ptr<Decoder> make_decoder(
      const arrow::FieldVector& fields) const = 0;
  /// A hint for a file that is no stream of such records, given all of it.
  [[nodiscard]] virtual std::string diagnose(std::string_view /*file*/) const { return {}; }

  SchemaPtr stored;  ///< What records decode to: the definition's columns, `with_noted_types`.
  SchemaPtr schema;  ///< The same, `with_restored_types`.
};

/// The columns that are wanted of a protocol's records. Safe for several threads.
class Reading {
 public:
  /// Of all columns, unless there is a `choice`.
  explicit Reading(std::shared_ptr<const Protocol> protocol, const ColumnChoice* choice = nullptr);

  [[nodiscard]] const Protocol& protocol() const { return *protocol_; }
  [[nodiscard]] const SchemaPtr& batch_schema() const { return batch_schema_; }
  [[nodiscard]] std::unique_ptr<Decoder> make_decoder() const;
  /// The decoder's records under `batch_schema`. A column may be coded.
  [[nodiscard]] BatchPtr finish(Decoder& decoder) const;

 private:
  std::shared_ptr<const Protocol> protocol_;
  arrow::FieldVector decoded_fields_;
  SchemaPtr batch_schema_;
};

}  // namespace decant::records
