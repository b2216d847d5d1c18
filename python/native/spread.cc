#include "native/spread.h"

#include <arrow/record_batch.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/parse.h"
#include "engine/spread/spread.h"
#include "native/capsules.h"
#include "native/job.h"
#include "native/keywords.h"
#include "native/relay.h"

namespace decant::python {
namespace {

using namespace nb::literals;
using cluster::Messages;

nb::bytes to_bytes(std::string_view message) { return nb::bytes(message.data(), message.size()); }

std::string_view view_of(const nb::bytes& message) { return {message.c_str(), message.size()}; }

nb::list to_list(const Messages& messages) {
  nb::list list;
  for (const std::string& message : messages) list.append(to_bytes(message));
  return list;
}

Messages messages_from(nb::handle list) {
  Messages messages;
  for (const nb::handle item : list) messages.emplace_back(view_of(nb::cast<nb::bytes>(item)));
  return messages;
}

/// A stream without batches is how a schema crosses.
nb::object empty_stream(const std::shared_ptr<arrow::Schema>& schema) {
  if (!schema) return nb::none();
  return nb::cast(Stream(arrow::RecordBatchReader::Make({}, schema).ValueOrDie()));
}

/// Runs the driver's side of a job. `scheduler` is a `decant.spark._scheduler.Scheduler`.
void drive(Job& job, nb::handle scheduler,
           const std::function<void(const cluster::Scheduler&)>& work) {
  const nb::object run = scheduler.attr("run");
  cluster::Scheduler own{.slots = nb::cast<int>(scheduler.attr("slots"))};
  if (const nb::object size = scheduler.attr("share_size"); !size.is_none()) {
    own.share_size = cli::parse_size(from_python(nb::str(size)));
    if (!own.share_size) throw Error("share_size takes a size such as 256MB");
  }
  // The library would keep only its text.
  std::optional<nb::python_error> failure;
  if (!run.is_none()) {
    own.run = [&](const std::string& round, const Messages& tasks) {
      const nb::gil_scoped_acquire acquired;
      try {
        return messages_from(run(to_bytes(round), to_list(tasks)));
      } catch (nb::python_error& error) {
        failure.emplace(std::move(error));
        throw Error("the scheduler failed");
      }
    };
  }
  try {
    job.run([&] { work(own); });
  } catch (const Error&) {
    if (!failure) throw;
  }
  if (failure) throw nb::python_error(std::move(*failure));
}

nb::tuple convert(nb::handle scheduler, nb::handle paths, nb::handle path,
                  const nb::dict& keywords) {
  const auto start = std::chrono::steady_clock::now();
  Job job(command_named("convert"), keywords);
  const cli::Arguments& given = job.arguments;
  const Inputs inputs = paths_from(paths);
  const std::string output = path_from(path);
  Summary summary;
  drive(job, scheduler, [&](const cluster::Scheduler& own) {
    summary = cluster::convert(own, inputs, output, given.read, given.write, given.run);
  });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const cli::Report report = cli::summary_report(summary, output, taken.count());
  return nb::make_tuple(to_python(report.text + report.remark), to_python(report.json), "", true);
}

nb::bytes run_task(const nb::bytes& round, const nb::bytes& task, const nb::dict& keywords) {
  Job job(command_named("convert"), keywords);
  const cli::Arguments& given = job.arguments;
  std::string answer;
  job.run([&, own = view_of(round), share = view_of(task)] {
    answer = cluster::run_task(own, share, given.read, given.write, given.run);
  });
  return to_bytes(answer);
}

nb::tuple plan_reading(nb::handle scheduler, nb::handle paths, nb::handle demanded,
                       const nb::dict& keywords) {
  Job job(command_named("read"), keywords);
  const Inputs inputs = paths_from(paths);
  const auto schema = demanded.is_none() ? nullptr : import_batches(demanded)->schema();
  cluster::Reading reading;
  drive(job, scheduler, [&](const cluster::Scheduler& own) {
    reading = cluster::plan_reading(own, inputs, schema, job.arguments.read, job.arguments.run);
  });
  return nb::make_tuple(to_bytes(reading.job), to_list(reading.tasks), empty_stream(reading.schema),
                        empty_stream(reading.filtered));
}

nb::list with_rows(const nb::bytes& round, nb::handle tasks, const nb::dict& keywords) {
  Job job(command_named("read"), keywords);
  Messages kept = messages_from(tasks);
  job.run([&, own = view_of(round)] {
    std::erase_if(kept, [&](const std::string& task) {
      return !cluster::may_have_rows(own, task, job.arguments.read);
    });
  });
  return to_list(kept);
}

Stream read_share(const nb::bytes& round, const nb::bytes& task, const nb::dict& keywords) {
  const auto job = std::make_shared<Job>(command_named("read"), keywords);
  ReaderPtr batches;
  job->run([&, own = view_of(round), share = view_of(task)] {
    batches = cluster::read_share(own, share, job->arguments.read, job->arguments.run);
  });
  return {std::move(batches), job};
}

/// Runs one step of writing a DataFrame.
void write_step(const nb::dict& keywords,
                const std::function<void(const cluster::Writing&)>& step) {
  Job job(command_named("write"), keywords);
  const cli::Arguments& given = job.arguments;
  job.run([&] { step({.write = given.write, .run = given.run, .casts = given.read.casts}); });
}

nb::bytes begin_writing(nb::handle path, nb::handle columns, const nb::dict& keywords) {
  std::string round;
  write_step(keywords, [&, output = path_from(path), schema = import_batches(columns)->schema()](
                           const auto& writing) { round = writing.begin(output, schema); });
  return to_bytes(round);
}

nb::bytes write_share(const nb::bytes& round, nb::handle data, const nb::dict& keywords) {
  ReaderPtr batches = import_batches(data);
  std::string answer;
  write_step(keywords, [&, own = view_of(round)](const auto& writing) {
    relay(*std::exchange(batches, nullptr),
          [&](arrow::RecordBatchReader& relayed) { answer = writing.write_share(own, relayed); });
  });
  return to_bytes(answer);
}

void commit_writing(const nb::bytes& round, nb::handle answers, const nb::dict& keywords) {
  write_step(keywords, [&, own = view_of(round), all = messages_from(answers)](
                           const auto& writing) { writing.commit(own, all); });
}

void abort_writing(const nb::bytes& round, const nb::dict& keywords) {
  write_step(keywords, [own = view_of(round)](const auto& writing) { writing.abort(own); });
}

}  // namespace

void define_spread(nb::module_& native) {
  nb::module_ spread = native.def_submodule("spread");
  spread.def("convert", convert);
  spread.def("run_task", run_task);
  spread.def("plan_reading", plan_reading, "scheduler"_a, "paths"_a, "demanded"_a.none(),
             "keywords"_a);
  spread.def("with_rows", with_rows);
  spread.def("read_share", read_share);
  spread.def("begin_writing", begin_writing);
  spread.def("write_share", write_share);
  spread.def("commit_writing", commit_writing);
  spread.def("abort_writing", abort_writing);
}

}  // namespace decant::python
