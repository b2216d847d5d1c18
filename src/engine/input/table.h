#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decant/decant.h"
#include "engine/input/input.h"
#include "engine/input/table_plan.h"
#include "engine/input/thinning.h"
#include "engine/ordered_work.h"

namespace decant {

struct Findings;
struct Listed;
struct Sharing;

/// What the table is opened for.
struct Purpose {
  bool can_restart = false;   ///< Rows may be converted under guessed types.
  bool keep_offsets = false;  ///< The target is text, which can keep a time's UTC offset.
  bool rows_only = false;
  bool for_schema_file = false;
  /// The schema that the output must have, with an Avro schema under `kAvroSchemaKey`.
  SchemaPtr demanded;
  /// Set if the caller transforms the rows, and meets the demand itself.
  FindProvenance find_provenance;
  /// The input's columns and fields that the caller's expressions and keys name.
  std::vector<std::string> computed_on;
  /// Which terms of `--where` the caller applies.
  std::function<bool(const Expression&)> leaves_out;
  /// The inputs' files, if the caller has listed them.
  const std::vector<FoundFile>* files = nullptr;
  /// If set, only its stretches of those files are read.
  Thinning* thinning = nullptr;
  /// Set where other machines read other files of the table. It outlives the table.
  const Sharing* sharing = nullptr;
};

/// The inputs as one table, under `--select` and `--where`. `run` outlives it.
///
/// Where the output can start again, types are guessed: those of text from a sample of its values,
/// and those of many typed files from a sample of the files.
class Table {
 public:
  /// `opened` is the one input, if the caller has looked into it: a pipe cannot be opened again.
  Table(const Inputs& inputs, const ReadOptions& options, const RunOptions& run,
        const Purpose& purpose, const Input* opened = nullptr);

  [[nodiscard]] const SchemaPtr& schema() const { return plan_->schema(); }
  /// Whether the parts are near the size asked for, so that each makes a good chunk.
  [[nodiscard]] bool has_full_parts() const;
  /// Where metadata gives it.
  std::optional<int64_t> row_count();

  [[nodiscard]] bool is_guessing() const { return guesses_files_ || text_inputs_.is_guessing(); }
  /// The size of the files that are read, as far as it is known.
  [[nodiscard]] int64_t input_bytes() const;

  /// Begins a pass. The parts are TableParts, whose batches have the table's schema.
  OrderedWork::NextPart parts(const PartSize& size);
  /// After a whole pass: whether it ran under wrong types. If so, the schema is now the right one.
  bool revise_types();
  /// After an error, while no pass runs: replaces any guess by the truth. If that is other than the
  /// guess, the error may have been the guess's fault.
  bool settle_types();
  /// After an error in planning: takes the columns of the files that were passed over too, since
  /// what is named may be there; or else takes text columns without any value as of no type.
  /// Returns whether there was anything left to try.
  bool look_further();
  /// Gives the notices, and makes the rejects file appear.
  void finish();

  // For a table that is shared: see sharing.h.

  /// If not, only `findings` and `remarks` may be asked.
  [[nodiscard]] bool is_planned() const { return plan_ != nullptr; }
  void adopt(const Findings& findings);
  /// Takes what its log says of the file at this place.
  void adopt_logged(int32_t place);
  void adopt(const Remarks& remarks) { text_inputs_.adopt(remarks); }
  Findings findings();
  [[nodiscard]] const Remarks& remarks() const { return text_inputs_.remarks(); }
  [[nodiscard]] Listed listed(std::span<const int32_t> places) const;
  /// False if the file's path or its table's log rule all its rows out.
  [[nodiscard]] bool may_have_rows(int32_t place) const;
  [[nodiscard]] bool mixes_time_units() const { return !plan_->mixed_units().empty(); }
  /// Two tables with the same text here read a file alike.
  [[nodiscard]] std::string reading_types() const;
  /// After a whole pass: whether it ran under wrong types. No other pass may follow.
  bool has_guessed_wrong() { return text_inputs_.revise_types(); }

 private:
  void begin_sharing();
  [[nodiscard]] bool infers_types() const;
  void gather_evidence();
  void survey_elsewhere(const std::vector<Member*>& members);
  void settle_texts();

  std::vector<Member*> members_where(const std::function<bool(const Member&)>& test);
  /// Those that are read, or one that gives the columns where none is.
  std::vector<Member*> needed_members();
  [[nodiscard]] bool is_read(const Member& member) const;
  [[nodiscard]] bool is_one_logged_table() const;
  void skip_partitions();
  void skip_logged_partitions();
  void skip_by_logs();
  bool guess_from_sample();
  void look_at(const std::vector<Member*>& members, bool is_final);
  void survey_texts();
  void keep_texts_as_strings();
  bool look_at_the_rest();
  void plan();
  void make_plan();
  bool find_far_times();
  OrderedWork::NextPart parts_of(const std::vector<Member*>& members, const PartSize& size,
                                 const TablePlan* plan);
  void explain();

  ReadOptions options_;
  const RunOptions& run_;
  std::vector<FoundFile> files_;
  ColumnChoice choice_;
  PathColumns path_columns_;
  TextInputs text_inputs_;
  Members members_;
  Thinning* thinning_;
  const Sharing* sharing_;
  const Listed* listed_;
  bool has_surveyed_all_ = false;
  bool is_whole_;
  bool takes_empty_as_null_ = false;
  std::vector<Expression> terms_;
  Names far_times_;
  std::unique_ptr<TablePlan> plan_;
  std::vector<bool> may_keep_;
  bool guesses_files_ = false;
  std::atomic<bool> has_met_other_schema_ = false;
};

}  // namespace decant
