// `decant._native`. The package's Python modules give it its public form.

#include <arrow/table.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <chrono>
#include <memory>

#include "engine/scan.h"
#include "engine/small_job.h"
#include "native/capsules.h"
#include "native/job.h"
#include "native/keywords.h"
#include "native/relay.h"
#include "native/spread.h"

namespace decant::python {
namespace {

using namespace nb::literals;

std::shared_ptr<Job> job_on(std::string_view command, nb::handle paths, const nb::dict& keywords) {
  auto job = std::make_shared<Job>(command_named(command), keywords);
  job->arguments.paths = paths_from(paths);
  return job;
}

nb::tuple as_tuple(const cli::Report& report) {
  const std::string remark = report.remark.empty() ? "" : with_keywords(report.remark) + "\n";
  return nb::make_tuple(to_python(report.text + remark), to_python(report.json),
                        to_python(report.html), report.is_yes);
}

/// What was found is added to `reports` even if the command then fails.
void run_command(std::string_view name, nb::handle paths, nb::handle output,
                 const nb::dict& keywords, nb::list reports) {
  const cli::Command& command = command_named(name);
  if (command.run == nullptr) throw nb::value_error("there is no such command");
  const std::shared_ptr<Job> job = job_on(name, paths, keywords);
  cli::Arguments& arguments = job->arguments;
  if (!output.is_none()) arguments.output = path_from(output);
  // Here it holds back warnings, and no part of a result.
  arguments.quiet = false;
  std::vector<cli::Report> shown;
  arguments.show = [&](const cli::Report& report) { shown.push_back(report); };
  std::exception_ptr failure;
  try {
    job->run([&] { command.run(arguments); });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  for (const cli::Report& report : shown) reports.append(as_tuple(report));
  if (failure) std::rethrow_exception(failure);
}

nb::tuple write_batches(nb::handle data, nb::handle path, const nb::dict& keywords,
                        std::optional<int64_t> bytes) {
  const auto start = std::chrono::steady_clock::now();
  Job job(command_named("write"), keywords);
  const cli::Arguments& given = job.arguments;
  const std::string output = path_from(path);
  ReaderPtr batches = import_batches(data);
  Summary summary;
  job.run([&] {
    if (bytes && *bytes <= kSmallJobBytes) {
      summary = write(*batches, output, given.write, for_small_job(given.run), given.read.casts);
      return;
    }
    relay(*std::exchange(batches, nullptr), [&](arrow::RecordBatchReader& relayed) {
      summary = write(relayed, output, given.write, given.run, given.read.casts);
    });
  });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return as_tuple(cli::summary_report(summary, output, taken.count()));
}

nb::list check_read(nb::handle paths, const nb::dict& keywords) {
  const std::shared_ptr<Job> job = job_on("read", paths, keywords);
  require_rereadable(job->arguments.paths);
  nb::list names;
  for (const std::string& path : job->arguments.paths) names.append(to_python(path));
  return names;
}

nb::object stamp(nb::handle paths, const nb::dict& keywords) {
  const std::shared_ptr<Job> job = job_on("read", paths, keywords);
  std::optional<std::string> found;
  job->run([&] { found = stamp_of(job->arguments.paths, job->arguments.read); });
  return found ? nb::object(to_python(*found)) : nb::none();
}

Stream open_stream(nb::handle paths, const nb::dict& keywords, bool is_read_at_once) {
  const std::shared_ptr<Job> job = job_on("read", paths, keywords);
  const cli::Arguments& given = job->arguments;
  ReaderPtr batches;
  job->run([&] {
    batches = (is_read_at_once ? scan_in_one_pass : scan)(given.paths, given.read, given.run);
  });
  return {std::move(batches), job};
}

Stream stream_of(std::shared_ptr<arrow::Table> table) {
  return Stream(std::make_shared<arrow::TableBatchReader>(std::move(table)));
}

/// One stream; or, `by_column`, one for each column of a large table, and the metadata with the
/// first. The C interface frees a batch only as a whole, so a column that is kept would hold all
/// others.
nb::list load(nb::handle paths, const nb::dict& keywords, bool by_column) {
  const std::shared_ptr<Job> job = job_on("read", paths, keywords);
  const cli::Arguments& given = job->arguments;
  std::shared_ptr<arrow::Table> table;
  job->run([&] { table = read_table(given.paths, given.read, given.run); });
  constexpr int64_t kFewRows = 8192;
  nb::list streams;
  if (!by_column || table->num_rows() < kFewRows || table->num_columns() == 0) {
    streams.append(stream_of(table));
    return streams;
  }
  for (int i = 0; i < table->num_columns(); ++i) {
    const auto schema =
        arrow::schema({table->field(i)}, i == 0 ? table->schema()->metadata() : nullptr);
    streams.append(stream_of(arrow::Table::Make(schema, {table->column(i)})));
  }
  return streams;
}

nb::tuple preview(nb::handle paths, const nb::dict& keywords) {
  const std::shared_ptr<Job> job = job_on("read", paths, keywords);
  cli::Report report;
  job->run([&] { report = cli::preview(job->arguments); });
  return as_tuple(report);
}

nb::list column_names(const Stream& stream) {
  nb::list names;
  for (const std::string& name : stream.schema().field_names()) names.append(to_python(name));
  return names;
}

void define(nb::module_& native) {
  translate_errors();
  // A table that is still alive at exit is no fault of its user's.
  nb::set_leak_warnings(false);
  native.attr("version") = DECANT_VERSION;

  nb::class_<Stream>(native, "Stream")
      .def("names", column_names)
      .def("detach", &Stream::detach)
      .def("__arrow_c_schema__", &Stream::export_schema)
      .def(
          "__arrow_c_stream__", [](Stream& stream, nb::handle) { return stream.export_batches(); },
          "requested_schema"_a = nb::none());

  native.def("keywords",
             [](std::string_view command) { return describe_keywords(command_named(command)); });
  native.def("run", run_command, "command"_a, "paths"_a.none(), "output"_a.none(), "keywords"_a,
             "reports"_a);
  native.def("write", write_batches, "data"_a, "path"_a.none(), "keywords"_a,
             "size"_a = nb::none());
  native.def("check_read", check_read, "paths"_a.none(), "keywords"_a);
  native.def("stamp", stamp);
  native.def("open", open_stream, "paths"_a, "keywords"_a, "is_read_at_once"_a);
  native.def("load", load, "paths"_a, "keywords"_a, "by_column"_a);
  native.def("preview", preview);
  define_spread(native);
}

}  // namespace
}  // namespace decant::python

NB_MODULE(_native, native) { decant::python::define(native); }  // NOLINT
