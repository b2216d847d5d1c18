#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include <string>
#include <vector>

#include "formats/reader.h"
#include "formats/text/typing.h"
#include "io/target.h"

namespace decant {

class TextReader;

struct Reject {
  Problem problem;
  std::string record;
};

/// What readers have to say of single files.
struct Remarks {
  std::vector<std::string> notices;
  std::map<std::string, int64_t> redacted;
  std::map<std::string, int64_t> unknown;
  Names dropped;
};

/// What the text inputs of one table share: their types, `--limit`, `--rejects` and notices.
class TextInputs {
 public:
  /// Runs a pass over the text inputs.
  using RunPass = std::function<void()>;
  using NextPart = std::function<std::unique_ptr<Part>()>;

  TextInputs(const ReadOptions& options, const ColumnChoice& choice, const RunOptions& run,
             bool keep_offsets);

  /// Files of one family, such as CSV and TSV, are typed together.
  Typing& typing(std::string_view family);
  [[nodiscard]] size_t family_count() const { return typings_.size(); }
  /// The family whose files have this schema.
  [[nodiscard]] std::string family_of(const SchemaPtr& schema) const;
  [[nodiscard]] std::map<std::string, Typing::Gathered> gathered() const;
  void add_reader(TextReader& reader) { readers_.push_back(&reader); }

  /// Finds the types from a sample. With `final`, from the whole input.
  void infer_types(bool final, const RunPass& run_pass);
  void set_stage(Typing::Stage stage);
  /// Makes the types final, as the evidence and the casts are now.
  void settle();
  [[nodiscard]] bool is_guessing() const;
  /// A reader's schema, with the null type for the columns and fields that are strings only for
  /// lack of any value, so that another input may decide their types.
  [[nodiscard]] SchemaPtr proven_schema(const SchemaPtr& schema) const;
  void begin_pass();
  /// After a pass that converted: whether its types were wrong, so that it must be run again.
  bool revise_types();
  /// Gives the notices, and makes the rejects file appear.
  void finish();

  /// How many more rows `--limit` allows in this pass.
  [[nodiscard]] int64_t rows_left() const { return rows_left_; }
  void count_rows(int64_t rows) { rows_left_ -= rows; }
  [[nodiscard]] bool is_limited() const { return options_.limit.has_value(); }

  [[nodiscard]] bool takes_rejects() const { return rejects_ != nullptr; }
  void reject(const Reject& reject);
  /// Repeats are dropped. For readers of any format, on any thread.
  void notice(const std::string& text);
  /// For the notice of what an Avro schema left out, in inputs of any kind.
  void drop(const Names& paths);
  /// For the notice of what this pass redacted, by kind, such as "cookies". On any thread.
  void count_redacted(std::string_view kind, int64_t count);
  /// For the notice of the fields that this pass met and their schema lacks. On any thread.
  void count_unknown(const std::string& field, int64_t count);

  /// While no pass runs.
  [[nodiscard]] const Remarks& remarks() const { return remarks_; }
  void adopt(const Remarks& other);

  /// For a reader that surveys its file as it opens: decodes parts that make no batches, and
  /// commits them in order.
  static void run_in_turn(const NextPart& next_part) {
    while (const std::unique_ptr<Part> part = next_part()) {
      part->decode({});
      part->commit();
    }
  }
  /// The same, on the engine's threads where it has lent them.
  std::function<void(const NextPart&)> run_parts = run_in_turn;

 private:
  const ReadOptions& options_;
  const ColumnChoice& choice_;
  const RunOptions& run_;
  bool keep_offsets_;
  std::map<std::string, Typing> typings_;
  std::vector<TextReader*> readers_;
  std::atomic<int64_t> rows_left_ = 0;
  std::unique_ptr<Target> rejects_;
  int64_t reject_count_ = 0;
  std::mutex notices_mutex_;
  Remarks remarks_;
};

}  // namespace decant
