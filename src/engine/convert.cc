#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "core/interruption.h"
#include "decant/decant.h"
#include "engine/output/in_place.h"
#include "engine/output/output.h"
#include "engine/pouring.h"
#include "engine/query/query.h"
#include "io/folder.h"
#include "io/folder_target.h"
#include "values/types.h"

namespace decant {
namespace {

/// A map's entries do not count.
bool has_struct(const arrow::DataType& type) {
  const arrow::DataType& outer = type.id() == arrow::Type::MAP ? *type.field(0)->type() : type;
  return type.id() == arrow::Type::STRUCT ||
         std::ranges::any_of(outer.fields(),
                             [](const auto& own) { return has_struct(*own->type()); });
}

/// No inferred type converts to these: base64 would stay as it is, and 0.1 would be a double.
bool needs_own_parser(const arrow::DataType& type) {
  return type.id() == arrow::Type::BINARY || type.id() == arrow::Type::LARGE_BINARY ||
         type.id() == arrow::Type::BINARY_VIEW || type.id() == arrow::Type::FIXED_SIZE_BINARY ||
         type.id() == arrow::Type::FLOAT;
}

/// Text is parsed straight into the demanded types, except where a struct may gain fields.
FindProvenance extensible_columns(const SchemaPtr& demanded) {
  return [demanded](const std::string& name) {
    const std::shared_ptr<arrow::Field> column = demanded->GetFieldByName(name);
    const bool may_grow =
        column && has_struct(*column->type()) && !contains_type(*column->type(), needs_own_parser);
    return Provenance{.path = name, .is_whole = !may_grow};
  };
}

Summary convert_to(Output& output, const Inputs& inputs, const ReadOptions& read,
                   const WriteOptions& write, const RunOptions& run) {
  if (write.in_place) require_in_place_consent(read, write, run, output.format());
  if (const auto* files = output.replaced()) require_redaction_consent(*files, read, run);
  const SchemaPtr demanded = output.demanded();
  Query query(inputs, read, run,
              {.can_restart = output.can_restart(),
               .keep_offsets = output.format().is_text(),
               .demanded = demanded,
               .find_provenance = output.extends_demand() ? extensible_columns(demanded) : nullptr,
               .files = output.replaced()});
  const Summary summary =
      query.under_true_types([&] { return pour_query(query, output, read, write); });
  output.verify();
  check_stop(run.stop);
  const Uninterrupted together;  // The rejects, a companion and the table.
  query.finish();
  output.commit();
  return summary;
}

/// The path to write, which under `--in-place` is the input's.
std::string checked_path(const Inputs& inputs, const std::string& output, const ReadOptions& read,
                         const WriteOptions& write) {
  if (write.in_place && (inputs.size() != 1 || !output.empty())) {
    throw Error("--in-place takes one folder, and no output");
  }
  const std::string& path = write.in_place ? inputs[0] : output;
  if (path.empty()) throw Error("there is no output", "run `decant convert INPUT OUTPUT`");
  if (is_same_path(read.rejects, path)) throw Error("--rejects names the output");
  if (!read.rejects.empty() && lies_in(resolved_path(read.rejects), resolved_path(path))) {
    throw Error("--rejects names a file inside the output");
  }
  if (!read.rejects.empty() && !is_hidden(last_step(read.rejects), false)) {
    refuse_among_inputs("the file for --rejects", read.rejects, read.rejects, inputs);
  }
  return path;
}

}  // namespace

Summary convert(const Inputs& inputs, const std::string& output_path, const ReadOptions& read,
                const WriteOptions& write, const RunOptions& run) {
  return with_own_errors([&] {
    const auto output =
        Output::open(checked_path(inputs, output_path, read, write), inputs, write, run);
    try {
      return convert_to(*output, inputs, output->reading(read), write, run);
    } catch (Error& error) {
      if (read.schema.empty()) output->explain(error.problem());
      throw;
    }
  });
}

Summary write(arrow::RecordBatchReader& batches, const std::string& output_path,
              const WriteOptions& write, const RunOptions& run,
              const std::vector<std::string>& casts) {
  return with_own_errors([&] {
    const auto output = Output::open(checked_path({}, output_path, {}, write), {}, write, run);
    const Summary summary = pour_reader(batches, *output, casts);
    output->verify();
    check_stop(run.stop);
    output->commit();
    return summary;
  });
}

}  // namespace decant
