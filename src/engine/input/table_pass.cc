#include "engine/input/table_pass.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "core/check.h"
#include "core/input_note.h"
#include "io/unchanged.h"

namespace decant {
namespace {

struct Progress {
  void report(const TablePass& pass, int64_t more_rows, std::optional<double> files_done) {
    rows += more_rows;
    if (!pass.run.on_progress) return;
    pass.run.on_progress(rows, files_done.transform([&](double done) {
      return done / static_cast<double>(file_count);
    }));
  }

  size_t file_count;
  int64_t rows = 0;
};

/// One file, for as long as a pass is in it.
struct OpenFile : OpenMember {
  OpenFile(const TablePass& whole, const Member& own, const PartSize& size)
      : OpenMember(whole.members.reader_of(own)), pass(whole), member(own) {
    note_input(member.name);
    if (pass.plan != nullptr) {
      plan = &pass.plan->of(member);
      if (!member.reader && !has_layout(*reader, *plan->schema, *plan->batch_schema)) {
        if (member.is_known()) {
          throw Error(Problem{.reason = "the file changed while it was read", .file = member.name});
        }
        pass.has_met_other_schema = true;
        reader = nullptr;
        return;
      }
      constants = pass.path_columns.constants(member.place, *pass.plan->wanted());
      if (plan->hint) reader->skip_by(plan->hint);
    }
    if (pass.portion != nullptr) {
      // A file that cannot be divided goes to its first portion.
      if (!divide(*reader, *pass.portion) && pass.portion->begin > 0) {
        reader = nullptr;
        return;
      }
      rows = pass.portion->rows_before.value_or(0);
      counts_from_start = pass.portion->begin == 0 || pass.portion->rows_before;
    }
    if (pass.thinning != nullptr) thinned = &pass.thinning->begin(member.place, *reader);
    in_file(member.name, [&] { reader->start(size); });
  }

  std::unique_ptr<Part> next_part() {
    if (!reader) return nullptr;
    note_input(member.name);
    std::unique_ptr<Part> part = in_file(member.name, [&] {
      return thinned != nullptr ? thinned->next_part(*reader) : reader->next_part();
    });
    if (part) {
      ++unfinished;
    } else {
      finish_one();
    }
    return part;
  }

  void finish_one() {
    if (--unfinished == 0 && stored) require_unchanged(*stored);
  }

  TablePass pass;
  const Member& member;
  const TablePlan::ForFile* plan = nullptr;
  PathColumns::Constants constants;
  Thinning::File* thinned = nullptr;
  int64_t rows = 0;  // Committed.
  bool counts_from_start = true;
  std::atomic<int64_t> unfinished =
      1;  // The parts that are not committed, and the making of parts.
};

/// A reader's part, with the table's columns, and its file's name in errors.
class FilePart final : public TablePart {
 public:
  using OnCommit = std::function<void(int64_t, std::optional<double>, std::vector<Reject>&)>;

  FilePart(std::shared_ptr<OpenFile> file, std::unique_ptr<Part> part, OnCommit on_commit)
      : file_(std::move(file)), part_(std::move(part)), on_commit_(std::move(on_commit)) {}

  void decode(const BatchSink& sink) override {
    rows_ = 0;
    rejects_.clear();
    note_input(file_->member.name);
    part_->decode([&](const BatchPtr& batch) {
      const TablePlan* const plan = file_->pass.plan;
      if (plan != nullptr) plan->pass_on(*batch, *file_->plan, file_->constants, kept_, sink);
      rows_ += batch->num_rows();
    });
  }
  [[nodiscard]] std::optional<int64_t> row_count() const override { return part_->row_count(); }
  [[nodiscard]] bool is_guess() const override { return part_->is_guess(); }
  bool confirm() override { return part_->confirm(); }

  void locate(Problem& problem) const override {
    part_->locate(problem);
    if (problem.row) *problem.row += rows_;
    locate_in_file(problem);
  }

  void set_aside(Reject reject) override {
    int64_t& row = reject.problem.row.emplace(reject.problem.row.value_or(1));
    row = rows_ + (kept_.empty() ? row : kept_[row - 1] + 1);
    rejects_.push_back(std::move(reject));
  }

  std::optional<double> commit() override {
    const auto fraction = in_file(file_->member.name, [&] { return part_->commit(); });
    file_->finish_one();
    for (Reject& reject : rejects_) locate_in_file(reject.problem);
    file_->rows += rows_;
    if (file_->thinned != nullptr) file_->thinned->count_rows(rows_);
    on_commit_(rows_, fraction, rejects_);
    return fraction;
  }

 private:
  void locate_in_file(Problem& problem) const {
    // A reader that skips rows does not say how many. Those of text skip none.
    const bool skips = file_->plan != nullptr && file_->plan->hint && !file_->member.is_text();
    if (skips || !file_->counts_from_start) problem.row.reset();
    if (problem.row) *problem.row += file_->rows;
    if (problem.file.empty()) problem.file = file_->member.name;
  }

  std::shared_ptr<OpenFile> file_;
  std::unique_ptr<Part> part_;
  OnCommit on_commit_;
  int64_t rows_ = 0;
  Buffer<int32_t> kept_;
  std::vector<Reject> rejects_;
};

/// Whole files that have a schema, whose parts therefore guess nothing.
class SmallFiles final : public TablePart {
 public:
  SmallFiles(const TablePass& pass, std::vector<const Member*> files, const PartSize& size,
             FilePart::OnCommit on_commit)
      : pass_(pass), files_(std::move(files)), size_(size), on_commit_(std::move(on_commit)) {}

  void decode(const BatchSink& sink) override {
    const auto count = [this](int64_t rows, std::optional<double>, std::vector<Reject>& rejects) {
      rows_ += rows;
      std::ranges::move(rejects, std::back_inserter(rejects_));
    };
    for (const Member* member : files_) {
      if (pass_.has_met_other_schema) return;
      const auto file = std::make_shared<OpenFile>(pass_, *member, size_);
      while (std::unique_ptr<Part> part = file->next_part()) {
        current_.emplace(file, std::move(part), count);
        current_->decode(sink);
        current_->commit();
        current_.reset();
      }
    }
  }
  void locate(Problem& problem) const override {
    if (current_) current_->locate(problem);
  }
  void set_aside(Reject reject) override {
    if (current_) current_->set_aside(std::move(reject));
  }
  std::optional<double> commit() override {
    on_commit_(rows_, 1.0, rejects_);
    return std::nullopt;
  }

 private:
  TablePass pass_;
  std::vector<const Member*> files_;
  PartSize size_;
  FilePart::OnCommit on_commit_;
  std::optional<FilePart> current_;
  int64_t rows_ = 0;
  std::vector<Reject> rejects_;
};

class PartMaker {
 public:
  PartMaker(const TablePass& pass, std::vector<const Member*> files, const PartSize& size)
      : pass_(pass), files_(std::move(files)), size_(size), progress_{.file_count = files_.size()} {
    double rows = 0;
    double bytes = 1;
    for (const Member* member : files_) {
      if (!member->row_count || !member->file->size) continue;
      rows += static_cast<double>(*member->row_count);
      bytes += static_cast<double>(*member->file->size);
    }
    rows_per_byte_ = rows / bytes;
  }

  std::unique_ptr<Part> next() {
    while (!pass_.has_met_other_schema) {
      if (std::unique_ptr<Part> part = open_ ? open_->next_part() : nullptr) {
        return std::make_unique<FilePart>(open_, std::move(part), on_commit());
      }
      open_ = nullptr;
      if (next_ == files_.size()) break;
      if (std::vector<const Member*> small = take_small_files(); !small.empty()) {
        return std::make_unique<SmallFiles>(pass_, std::move(small), size_, on_commit());
      }
      open_ = std::make_shared<OpenFile>(pass_, *files_[next_++], size_);
    }
    return nullptr;
  }

 private:
  /// For a part of the file that was taken last.
  FilePart::OnCommit on_commit() {
    return [this, done = static_cast<double>(next_ - 1)](int64_t rows, std::optional<double> own,
                                                         std::vector<Reject>& rejects) {
      for (const Reject& reject : rejects) pass_.rejects.reject(reject);
      progress_.report(pass_, rows, own.transform([&](double share) { return done + share; }));
    };
  }

  /// How much of a part the file fills, as far as can be told without opening it.
  [[nodiscard]] double share_of(const Member& member) const {
    if (files_.size() == 1 || member.is_text() || !member.file->size) return 1;
    constexpr double kMostFiles = 1024;
    const auto bytes = static_cast<double>(*member.file->size);
    const double rows =
        member.row_count ? static_cast<double>(*member.row_count) : bytes * rows_per_byte_;
    return std::max({rows / static_cast<double>(size_.rows),
                     bytes / static_cast<double>(size_.bytes), 1 / kMostFiles});
  }

  std::vector<const Member*> take_small_files() {
    std::vector<const Member*> small;
    for (double filled = 0; next_ < files_.size(); ++next_) {
      const double share = share_of(*files_[next_]);
      if (share >= 1 || filled + share / 2 > 1) break;
      filled += share;
      small.push_back(files_[next_]);
    }
    return small;
  }

  TablePass pass_;
  std::vector<const Member*> files_;
  PartSize size_;
  double rows_per_byte_;
  size_t next_ = 0;
  std::shared_ptr<OpenFile> open_;
  Progress progress_;
};

}  // namespace

OrderedWork::NextPart parts_of(const TablePass& pass, std::vector<const Member*> files,
                               const PartSize& size) {
  return std::bind_front(&PartMaker::next,
                         std::make_shared<PartMaker>(pass, std::move(files), size));
}

}  // namespace decant
