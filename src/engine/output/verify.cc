#include "engine/output/verify.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include "core/check.h"
#include "core/strings.h"
#include "engine/query/pass.h"
#include "io/codec.h"
#include "values/value_hash.h"

namespace decant {
namespace {

/// A column's digest is the polynomial of its hashes at this point, so digests can be joined.
constexpr uint64_t kPoint = 0xA0761D6478BD642D;

constexpr uint64_t power(int64_t exponent) {
  uint64_t result = 1;
  for (uint64_t square = kPoint; exponent > 0; exponent /= 2, square *= square) {
    if (exponent % 2 == 1) result *= square;
  }
  return result;
}

uint64_t extended(uint64_t digest, std::span<const uint64_t> hashes) {
  constexpr uint64_t kSquare = power(2);
  // Two at a time, since each step waits for the one before.
  for (; hashes.size() >= 2; hashes = hashes.subspan(2)) {
    digest = digest * kSquare + (hashes[0] * kPoint + hashes[1]);
  }
  return hashes.empty() ? digest : digest * kPoint + hashes[0];
}

bool is_unencoded(const arrow::DataType& type) {
  return type.id() != arrow::Type::DICTIONARY && type.id() != arrow::Type::RUN_END_ENCODED;
}

Digest read_back(const WrittenFile& file, const std::shared_ptr<Source>& source,
                 const RunOptions& run) {
  const bool is_text = file.format.is_text();
  const SchemaPtr readable = readable_schema(*file.schema);
  ReadOptions options;
  describe_written(file.format, file.options, options);
  if (file.format.types == Format::Types::kRequests) options.select = readable->field_names();
  const Input input{.name = file.name,
                    .source = format_source(file.format, source),
                    .is_file = true,
                    .format = &file.format,
                    .companion = file.companion};
  Query query({file.name}, options, run, {.demanded = is_text ? readable : nullptr}, &input);
  if (query.schema()->field_names() != readable->field_names()) {
    throw Error("its columns are " + listed(query.schema()->field_names()));
  }
  arrow::FieldVector fields = readable->fields();
  for (int i = 0; i < std::ssize(fields); ++i) {
    const auto& own = query.schema()->field(i);
    if (own->type()->Equals(file.schema->field(i)->type())) fields[i] = own;
  }
  const SchemaPtr hashed = arrow::schema(std::move(fields));
  Pass<Digest> pass(query, std::nullopt, run, [&](const BatchPtr& batch) {
    Digest own;
    own.add(*recast(*batch, hashed, Codes::kAll));
    return own;
  });
  Digest digest;
  while (const std::optional<Digest> next = pass.next()) digest.append(*next);
  return digest;
}

void compare(const WrittenFile& file, const Digest& written, const RunOptions& run) {
  Digest expected = file.earlier ? read_back(file, file.earlier, run) : Digest();
  expected.append(written);
  const Digest found = read_back(file, file.source, run);
  if (found.rows() != expected.rows()) {
    throw Error(fmt::format("it has {}, not {}", counted(found.rows(), "row"), expected.rows()));
  }
  for (int i = 0; i < std::ssize(expected.columns()); ++i) {
    if (found.columns()[i] == expected.columns()[i]) continue;
    throw Error(
        Problem{.reason = "this column has other values", .column = file.schema->field(i)->name()});
  }
}

}  // namespace

void Digest::add(const arrow::RecordBatch& batch) {
  if (batch.num_rows() == 0) return;
  columns_.resize(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    columns_[i] = extended(columns_[i], hash_values(batch.column_data(i)));
  }
  rows_ += batch.num_rows();
}

void Digest::append(const Digest& later) {
  if (later.rows_ == 0) return;
  columns_.resize(later.columns_.size());
  const uint64_t shift = power(later.rows_);
  for (size_t i = 0; i < columns_.size(); ++i)
    columns_[i] = columns_[i] * shift + later.columns_[i];
  rows_ += later.rows_;
}

SchemaPtr readable_schema(const arrow::Schema& schema) {
  arrow::FieldVector fields;
  for (const auto& field : schema.fields()) {
    const TypePtr plain = with_plain_forms(carried_type(field->type(), is_unencoded));
    fields.push_back(arrow::field(field->name(), dates_as_timestamps(plain)));
  }
  return arrow::schema(std::move(fields));
}

void describe_written(const Format& format, const WriteOptions& written, ReadOptions& read) {
  read.keep_secrets = true;
  if (!written.schema.empty()) {
    read.schema = written.schema;
    read.message = written.message;
  }
  const bool has_hive_text = std::ranges::contains(format.own_options, "--out-escape");
  if (!format.is_text() || (!format.delimiter && !has_hive_text)) return;
  read.delimiter = written.delimiter ? written.delimiter : format.delimiter;
  read.escape = written.escape;
  read.header = written.header && !has_hive_text;
  read.skip_rows = 0;
  read.decimal = '.';
  if (!written.null.empty()) read.nulls = {written.null};
}

void require_verifiable(const WriteOptions& options) {
  if (!options.escape_formulas) return;
  throw Error("--escape-formulas alters values, so the output cannot be verified",
              "leave out one or the other");
}

void verify(const WrittenFile& file, const Digest& written, const RunOptions& run) {
  require_verifiable(file.options);
  try {
    in_file(file.name, [&] {
      compare(file, written, {.threads = run.threads, .memory = run.memory, .stop = run.stop});
    });
  } catch (Error& error) {
    Problem& problem = error.problem();
    problem.reason = "the output does not read back as it was written: " + problem.reason;
    problem.hint.clear();  // It would be about options for reading.
    throw;
  }
}

}  // namespace decant
