#include "engine/spread/messages.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "engine/spread/archive.h"
#include "formats/xml/survey.h"
#include "schema/stored_types.h"

namespace decant::cluster {
namespace {

std::string array_bytes(const ArrayPtr& array) {
  const SchemaPtr schema = arrow::schema({arrow::field("", array->type())});
  const auto out = unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = unwrap(arrow::ipc::MakeStreamWriter(out, schema));
  check(writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema, array->length(), {array})));
  check(writer->Close());
  return unwrap(out->Finish())->ToString();
}

ArrayPtr array_from(const std::string& bytes) {
  const auto in = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(bytes));
  return unwrap(unwrap(arrow::ipc::RecordBatchStreamReader::Open(in))->Next())->column(0);
}

SchemaPtr schema_from(const std::string& text) {
  SchemaPtr schema = decode_entry(text);
  if (!schema) throw Error("the columns are nested too deeply to be sent to other machines");
  return schema;
}

}  // namespace

// Argument-dependent lookup finds these, which it would not in an unnamed namespace.
// NOLINTBEGIN(misc-use-internal-linkage)

void members(Archive& pass, ArrayPtr& array) { pass.as_text(array, array_bytes, array_from); }

void members(Archive& pass, SchemaPtr& schema) {
  pass.as_text(
      schema, [](const SchemaPtr& own) { return encode_entry(own->fields(), own->metadata()); },
      schema_from);
}

void members(Archive& pass, std::shared_ptr<arrow::Field>& field) {
  pass.as_text(
      field, [](const auto& own) { return encode_entry({own}); },
      [](const std::string& text) { return schema_from(text)->field(0); });
}

void members(Archive& pass, const Format*& format) {
  pass.as_text(
      format, [](const Format* own) { return own->name; },
      [](const std::string& name) { return &*std::ranges::find(formats(), name, &Format::name); });
}

void members(Archive& pass, Shape& shape) {
  std::vector<std::string> keys;
  for (int i = 0; i < shape.keys.size(); ++i) keys.push_back(shape.keys.key(i));
  pass(shape.kinds, shape.is_map, shape.facts, shape.most_members, shape.evidence, keys,
       shape.children);
  if (!pass.is_reading()) return;
  for (const std::string& key : keys) shape.keys.add(key);
}

void members(Archive& pass, Typing::Gathered& own) {
  // XML is the one format that arranges its evidence.
  bool is_arranged = own.arrange != nullptr;
  pass(own.shape, own.most_columns, is_arranged, own.metadata, own.optional, own.has_semicolons,
       own.has_rows);
  if (pass.is_reading() && is_arranged) own.arrange = xml::arranged;
}

void members(Archive& pass, MemberKind& own) {
  pass(own.name, own.format, own.family, own.schema, own.batch_schema);
}

void members(Archive& pass, Findings& own) { pass(own.kinds, own.typings, own.far_times); }

void members(Archive& pass, PathColumns::Column& own) {
  pass(own.field, own.is_given, own.is_always_given, own.is_always_null, own.is_filename,
       own.position, own.texts, own.values);
}

void members(Archive& pass, PartitionColumn& own) { pass(own.field, own.position); }

void members(Archive& pass, Destination& own) {
  pass(own.name, own.scratch, own.to, own.compression, own.serde, own.schema, own.codec,
       own.extension, own.earlier.schema, own.earlier.untyped, own.earlier.header,
       own.earlier.partitions);
}

void members(Archive& pass, Job& own) {
  pass(own.step, own.known, own.directory, own.keep_offsets, own.demanded, own.destination,
       own.has_timed_dates, own.schema);
}

void members(Archive& pass, Files::File& own) { pass(own.path, own.size); }

void members(Archive& pass, Files& own) {
  pass(own.files, own.logged_format, own.excerpt, own.listed.is_one_file,
       own.listed.is_one_logged_table, own.listed.path_columns);
}

void members(Archive& pass, Seam& own) {
  pass(own.offset, own.surroundings, own.lines, own.rows, own.has_match);
}

void members(Archive& pass, Portion::Run& own) { pass(own.first, own.last, own.reached_end); }

void members(Archive& pass, Task& own) {
  pass(own.files, own.portion.begin, own.portion.end, own.portion.file_size, own.portion.start,
       own.stamps);
}

void members(Archive& pass, Problem& own) {
  pass(own.reason, own.hint, own.file, own.line, own.row, own.offset, own.column, own.text,
       own.cause);
}

void members(Archive& pass, Remarks& own) {
  pass(own.notices, own.redacted, own.unknown, own.dropped);
}

void members(Archive& pass, DataFile& own) {
  pass(own.partition, own.path, own.rows, own.bytes, own.is_oversized);
}

void members(Archive& pass, Written& own) { pass(own.fingerprint, own.has_timed_dates, own.files); }

void members(Archive& pass, Answer& own) {
  pass(own.problem, own.is_idle, own.run, own.stamps, own.findings, own.remarks, own.written);
}

// NOLINTEND(misc-use-internal-linkage)

constexpr std::string_view kVersion = "decant " DECANT_VERSION "\n";

template <class Message>
std::string packed(const Message& message) {
  Archive pass;
  pass(const_cast<Message&>(message));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  return std::string(kVersion) + pass.take_bytes();
}

template <class Message>
Message unpacked(std::string_view bytes) {
  if (!bytes.starts_with(kVersion)) {
    throw Error("this machine has decant " DECANT_VERSION ", and another of the job has not",
                "install the same version on the driver and on every executor");
  }
  Message message;
  Archive(bytes.substr(kVersion.size()))(message);
  return message;
}

template std::string packed(const Findings&);
template std::string packed(const Job&);
template std::string packed(const Files&);
template std::string packed(const Task&);
template std::string packed(const Answer&);
template Findings unpacked(std::string_view);
template Job unpacked(std::string_view);
template Files unpacked(std::string_view);
template Task unpacked(std::string_view);
template Answer unpacked(std::string_view);

}  // namespace decant::cluster
