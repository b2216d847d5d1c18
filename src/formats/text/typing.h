#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/projection.h"
#include "values/json_decoder.h"
#include "values/shape.h"

namespace decant {

/// The columns of a group of text files, inferred from all their values.
///
///   sampling   parts only gather evidence, until a long stretch has brought nothing new
///   guessing   parts convert under the types so far, and check every value against them
///   surveying  a value did not fit, or the output cannot be taken back: evidence only, to the end
///   settled    the types are final
///
/// Workers read the columns and the stage. Everything else is for the thread that commits.
class Typing {
 public:
  enum class Stage : uint8_t { kSampling, kGuessing, kSurveying, kSettled };

  /// All that some files have told, for a Typing on another machine.
  struct Gathered {
    Shape shape;
    int most_columns = Shape::kMostMembers;
    Shape (*arrange)(const Shape&) = nullptr;
    std::map<std::string, std::string> metadata;
    std::set<int> optional;
    bool has_semicolons = false;
    bool has_rows = false;
  };

  Typing(const ColumnChoice& choice, bool keep_offsets);

  [[nodiscard]] Stage stage() const { return stage_; }
  void set_stage(Stage stage) { stage_ = stage; }
  [[nodiscard]] bool converts() const {
    const Stage now = stage_;
    return now == Stage::kGuessing || now == Stage::kSettled;
  }
  [[nodiscard]] bool has_sample() const { return has_sample_; }

  /// For a file to enter what its header says.
  Shape& shape() { return shape_; }
  /// With more different keys than this, the records are maps.
  [[nodiscard]] int most_columns() const { return most_columns_; }
  void allow_columns(int count) {
    shape_.most_members = most_columns_ = std::max(most_columns_, count);
  }
  void expect_decimal_commas() { has_semicolons_ = true; }
  /// This column is left out for as long as it has no value.
  void make_optional(int member) { optional_.insert(member); }
  /// For a format whose evidence is not yet in the form of columns: what makes it so.
  void arrange_by(Shape (*arrange)(const Shape&)) { arrange_ = arrange; }
  /// What the files say of the table as a whole, for its schema.
  std::map<std::string, std::string>& metadata() { return metadata_; }
  void add(const Shape& evidence, int64_t rows, int64_t bytes);
  [[nodiscard]] Gathered gathered() const;
  void adopt(const Gathered& other);

  /// Chooses the columns from the evidence. Returns whether they differ from before.
  bool decide();
  [[nodiscard]] bool would_change(const Shape& evidence) const;

  [[nodiscard]] bool has_decided() const { return schema_ != nullptr; }
  [[nodiscard]] const ColumnChoice& choice() const { return choice_; }
  [[nodiscard]] const Shape& decided_shape() const { return decided_; }
  /// `decided_shape` as it was gathered, before it was arranged.
  [[nodiscard]] const Shape& decided_evidence() const { return arrange_ ? gathered_ : decided_; }
  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  /// The wanted columns, and their schema.
  [[nodiscard]] const std::vector<TextColumn>& columns() const { return columns_; }
  [[nodiscard]] const SchemaPtr& batch_schema() const { return batch_schema_; }
  /// Whether the records are not objects, so that each is one value.
  [[nodiscard]] bool has_whole_records() const { return !decided_.is_struct(); }

  [[nodiscard]] std::vector<std::string> notices() const;

 private:
  bool merge(const Shape& evidence);
  [[nodiscard]] std::vector<TextColumn> all_columns(const Shape& shape) const;
  /// Without the columns and the nested fields that nothing asks for.
  [[nodiscard]] std::vector<TextColumn> wanted_among(std::vector<TextColumn> columns) const;

  const ColumnChoice& choice_;
  bool keep_offsets_;
  std::atomic<Stage> stage_;
  std::atomic<bool> has_sample_ = false;

  int most_columns_ = Shape::kMostMembers;
  Shape shape_;
  Shape (*arrange_)(const Shape&) = nullptr;
  std::map<std::string, std::string> metadata_;
  std::set<int> optional_;
  bool has_semicolons_ = false;
  bool has_rows_ = false;
  int64_t bytes_seen_ = 0;
  int64_t bytes_at_last_change_ = 0;

  Shape gathered_;
  Shape decided_;
  std::vector<TextColumn> columns_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
};

/// The name of the one column of records that are not objects.
constexpr const char* kWholeRecordColumn = "value";

}  // namespace decant
