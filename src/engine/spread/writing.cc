// Rows from Spark. No process lives from the beginning to the commit, so the folder is looked at in
// both, and must have stayed such that the files suit it.

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <filesystem>
#include <tuple>
#include <utility>

#include "core/check.h"
#include "engine/pouring.h"
#include "engine/spread/share_output.h"
#include "engine/spread/spread.h"
#include "engine/spread/task.h"
#include "io/store.h"

namespace decant::cluster {
namespace {

/// Has the folder make all that the rows' files do not: their names, a companion, an empty file.
void pour_columns(FolderOutput& folder, const SchemaPtr& schema,
                  const std::vector<std::string>& casts) {
  pour_reader(*unwrap(arrow::RecordBatchReader::Make({}, schema)), folder, casts);
}

const Destination& destination_in(const Job& job) {
  if (!job.destination) throw Error("this job writes nothing");
  return *job.destination;
}

bool are_alike(const Destination& a, const Destination& b) {
  const auto are_same = [](const SchemaPtr& x, const SchemaPtr& y) {
    return x && y ? x->Equals(*y) : x == y;
  };
  return std::tie(a.to, a.serde, a.schema, a.earlier.header) ==
             std::tie(b.to, b.serde, b.schema, b.earlier.header) &&
         are_same(a.earlier.schema, b.earlier.schema);
}

}  // namespace

std::string Writing::begin(const std::string& output, SchemaPtr schema) const {
  return with_own_errors([&] {
    const std::string path =
        is_url(output) || output.empty() ? output : std::filesystem::absolute(output).native();
    const std::unique_ptr<FolderOutput> folder = open_folder(path, {}, write, run);
    pour_columns(*folder, schema, casts);
    Destination destination = destination_of(*folder, path);
    open_scratch(destination.scratch = folder->scratch_path(), path);
    return packed(Job{.directory = std::filesystem::current_path(),
                      .destination = std::move(destination),
                      .schema = std::move(schema)});
  });
}

std::string Writing::write_share(std::string_view job, arrow::RecordBatchReader& batches) const {
  return with_own_errors([&] {
    const auto own = unpacked<Job>(job);
    ShareOutput output(own, write, run);
    pour_reader(batches, output, casts);
    output.commit();
    return packed(Answer{.written = output.written()});
  });
}

void Writing::commit(std::string_view job, std::span<const std::string> answers) const {
  with_own_errors([&] {
    const auto own = unpacked<Job>(job);
    const Destination& destination = destination_in(own);
    const ScratchCloser closer(destination.scratch, run);
    const std::unique_ptr<FolderOutput> folder = open_folder(destination.name, {}, write, run);
    if (!are_alike(destination, destination_of(*folder, destination.name))) {
      throw Error(
          Problem{.reason = "something else changed the data set's columns while the job ran",
                  .hint = "nothing was written; run the job again",
                  .file = destination.name});
    }
    std::vector<DataFile> files;
    for (const std::string& answer : answers) {
      files.append_range(unpacked<Answer>(answer).written.value_or(Written()).files);
    }
    folder->adopt(std::move(files));
    pour_columns(*folder, own.schema, casts);
    folder->commit();
  });
}

void Writing::abort(std::string_view job) const {
  with_own_errors([&] { close_scratch(destination_in(unpacked<Job>(job)).scratch, run); });
}

}  // namespace decant::cluster
