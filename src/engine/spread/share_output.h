#pragma once

// Each attempt at a share writes files of its own into the job's scratch folder. Only those that
// the driver is told of reach the output, so an attempt that is lost or repeated adds nothing.

#include <memory>
#include <string>

#include "engine/output/folder_output.h"
#include "engine/spread/messages.h"

namespace decant::cluster {

/// Refuses what many machines cannot write together.
std::unique_ptr<FolderOutput> open_folder(const std::string& path, const Inputs& inputs,
                                          const WriteOptions& write, const RunOptions& run);

/// Without a scratch folder.
Destination destination_of(const FolderOutput& output, const std::string& path);

/// On disk it has the permissions of `output`, if that is there.
void open_scratch(const std::string& scratch, const std::string& output);
/// Deletes it with all that is in it, or gives a notice.
void close_scratch(const std::string& scratch, const RunOptions& run);

/// Closes a scratch folder at its own end. The references outlive it.
class ScratchCloser {
 public:
  ScratchCloser(const std::string& scratch, const RunOptions& run) : scratch_(scratch), run_(run) {}
  ScratchCloser(const ScratchCloser&) = delete;
  ScratchCloser& operator=(const ScratchCloser&) = delete;
  ~ScratchCloser() { close_scratch(scratch_, run_); }

 private:
  const std::string& scratch_;
  const RunOptions& run_;
};

/// One attempt's files. They are deleted unless they are committed.
class ShareOutput final : public Output {
 public:
  /// The references outlive it.
  ShareOutput(const Job& job, const WriteOptions& write, const RunOptions& run);
  ShareOutput(const ShareOutput&) = delete;
  ShareOutput& operator=(const ShareOutput&) = delete;
  ~ShareOutput() override;

  [[nodiscard]] const Format& format() const override { return kind_.format; }
  [[nodiscard]] bool can_restart() const override { return false; }
  [[nodiscard]] SchemaPtr demanded() const override;
  [[nodiscard]] PartSize part_size() const override;
  Summary pour(const SchemaPtr& schema, const SchemaPtr& storable,
               OrderedWork::NextPart parts) override;
  void commit() override;

  [[nodiscard]] const Written& written() const { return written_; }

 private:
  Summary pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                     OrderedWork::NextPart parts);
  void require_scratch() const;

  const Destination& destination_;
  const RunOptions& run_;
  FileKind kind_;
  std::string folder_;
  std::unique_ptr<FolderTarget> spool_;  // For a store.
  std::string stage_;
  Written written_;
  bool is_committed_ = false;
};

/// What `storable_schema` gives where some date has a time of day.
SchemaPtr with_timed_dates(const arrow::Schema& schema);

}  // namespace decant::cluster
