#include "engine/spread/task.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/type.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <utility>

#include "core/check.h"
#include "engine/input/logged_files.h"
#include "engine/pouring.h"
#include "engine/spread/share_output.h"
#include "engine/spread/shares.h"
#include "engine/spread/spread.h"
#include "formats/table_log.h"
#include "io/store.h"
#include "schema/stored_types.h"

namespace decant::cluster {
namespace {

using Step = Sharing::Step;

/// When the file was last changed, in nanoseconds. Throws unless it has the size that was listed.
int64_t stamp_of(const FoundFile& file) {
  if (is_url(file.path)) {
    const StorePath place(file.path);
    const auto info =
        in_file(file.path, [&] { return unwrap(place.store->GetFileInfo(place.path)); });
    if (info.size() != file.size) refuse_changed(file.path);
    return info.mtime().time_since_epoch().count();
  }
  struct stat status{};
  if (::stat(file.path.c_str(), &status) != 0) {
    if (errno != ENOENT) fail_system("cannot open", file.path);
    throw Error(Problem{.reason = "the driver listed this file, and a task does not find it",
                        .hint = "all machines must see the input at the same path",
                        .file = file.path,
                        .cause = std::errc::no_such_file_or_directory});
  }
  if (status.st_size != file.size) refuse_changed(file.path);
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::vector<FoundFile> found_files(const Files& own, const ReadOptions& read) {
  if (own.logged_format != nullptr) {
    const std::string& folder = own.files[0].path;
    return files_of({.path = folder,
                     .logged_format = own.logged_format,
                     .table = own.logged_format->log->open_excerpt(folder, own.excerpt, read)});
  }
  std::vector<FoundFile> files;
  for (const auto& [path, size] : own.files) files.push_back({.path = path, .size = size});
  return files;
}

void work_on(OpenShare& share, const Job& job, const ReadOptions& read, const WriteOptions& write,
             const RunOptions& run, Answer& answer) {
  Query& query = share.open();
  Table& table = query.table();
  if (job.destination && table.is_planned()) {
    ShareOutput output(job, write, run);
    const uint64_t fingerprint = fingerprint_of(query);
    pour_query(query, output, read, write);
    if (!table.has_guessed_wrong()) {
      output.commit();
      answer.written = output.written();
      answer.written->fingerprint = fingerprint;
    }
  }
  if (job.step != Step::kSettled) answer.findings = packed(table.findings());
  answer.remarks = table.remarks();
  // That step reads only some files, and only up to the first far time.
  if (job.step != Step::kFindFarTimes) answer.run = share.portion().run;
}

}  // namespace

void refuse_changed(const std::string& file) {
  throw Error(Problem{.reason = "the file changed while the job ran", .file = file});
}

void anchor(std::string& path, const Job& job) {
  if (path.empty() || path.starts_with('/') || is_url(path)) return;
  // `--schema` may be a list of columns.
  std::string whole = joined_path(job.directory, path);
  if (find_entry(whole)) path = std::move(whole);
}

Purpose purpose_of(const Job& job, const std::vector<FoundFile>& files, const Sharing& sharing) {
  return {.keep_offsets = job.keep_offsets,
          .demanded = job.demanded,
          .files = &files,
          .sharing = &sharing};
}

uint64_t fingerprint_of(Query& query) {
  return std::hash<std::string>()(encode_schema(*query.schema()) + query.table().reading_types());
}

OpenShare::OpenShare(const Job& job, Task task, ReadOptions read, RunOptions run)
    : job_(job), task_(std::move(task)), read_(std::move(read)), run_(std::move(run)) {
  for (std::string* path : {&read_.schema, &read_.layout, &read_.catalog}) anchor(*path, job);
  read_.version.reset();  // The excerpt is of that version, and other files have none.
  auto own = unpacked<Files>(task_.files);
  files_ = found_files(own, read_);
  listed_ = std::move(own.listed);
  sharing_ = {.step = job.step,
              .known = &job.known,
              .listed = &listed_,
              .portion = task_.portion.is_whole() ? nullptr : &task_.portion};
}

const std::vector<int64_t>& OpenShare::check_stamps() {
  // A logged table's files are never changed.
  if (files_[0].table) return task_.stamps;
  std::vector<int64_t> stamps;
  for (const FoundFile& file : files_) {
    const size_t i = stamps.size();
    stamps.push_back(stamp_of(file));
    if (!task_.stamps.empty() && task_.stamps[i] != stamps[i]) refuse_changed(file.path);
  }
  return task_.stamps = std::move(stamps);
}

bool OpenShare::is_idle() const {
  if (task_.portion.begin == 0 || files_[0].table) return false;
  // Some readers go through a whole file as they open it.
  const Input input = open_input(files_[0].path, read_, {.size = files_[0].size});
  return !input.format->is_divisible() || input.source != input.stored;
}

Query& OpenShare::open() {
  return query_.emplace(Inputs(), read_, run_, purpose_of(job_, files_, sharing_));
}

bool OpenShare::may_have_rows() {
  sharing_.survey = [this](Table& table, std::span<const int32_t> places) {
    table.adopt(job_.known);
    for (const int32_t place : places) {
      if (files_[place].table) table.adopt_logged(place);
    }
  };
  const Table& table = open().table();
  for (int32_t place = 0; place < std::ssize(files_); ++place) {
    if (table.may_have_rows(place)) return true;
  }
  return false;
}

void OpenShare::locate(Problem& problem) const {
  if (problem.file.empty() && files_.size() == 1) problem.file = files_[0].path;
}

std::string run_task(std::string_view job_bytes, std::string_view task, const ReadOptions& read,
                     const WriteOptions& write, const RunOptions& run) {
  return with_own_errors([&] {
    const auto job = unpacked<Job>(job_bytes);
    OpenShare share(job, unpacked<Task>(task), read, run);
    Answer answer;
    const auto attempt = [&](const auto& work) {
      try {
        work();
      } catch (const std::exception&) {
        check_stop(run.stop);
        answer = {.problem = current_error().problem(), .stamps = answer.stamps};
      }
    };
    attempt([&] {
      answer.stamps = share.check_stamps();
      answer.is_idle = share.is_idle();
      if (!answer.is_idle) work_on(share, job, read, write, run, answer);
    });
    // A change explains more than the damage that it seems to have done.
    attempt([&] { share.check_stamps(); });
    return packed(answer);
  });
}

}  // namespace decant::cluster
