#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/input/listing.h"
#include "expressions/filter.h"
#include "schema/table_columns.h"

namespace decant {

/// The columns that come from the files' paths: their partitions, and `--filename-column`. Each has
/// one value for each file, by the file's place in the listing.
class PathColumns {
 public:
  struct Column {
    std::shared_ptr<arrow::Field> field;
    std::vector<bool> is_given;
    bool is_always_given = true;
    bool is_always_null = false;
    bool is_filename = false;
    size_t position = SIZE_MAX;
    ArrayPtr texts;
    ArrayPtr values;
  };

  /// The arguments outlive it.
  PathColumns(std::span<const FoundFile> files, const ReadOptions& options,
              const ColumnChoice& choice);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has_partitions() const {
    return !columns_.empty() && !columns_[0].is_filename;
  }
  /// Whether the field lies in one of these columns.
  [[nodiscard]] bool covers(const std::string& path) const;
  /// Whether the paths alone decide the term.
  [[nodiscard]] bool decides(const Expression& term) const;

  /// Takes the types that the user gave, else those that `a_file` records, else the text rules'.
  void choose_types(const arrow::Schema* a_file, bool keep_offsets);
  /// The columns as `choose_types` left them, for only these files.
  [[nodiscard]] std::vector<Column> excerpt(std::span<const int32_t> places) const;
  /// In place of `choose_types`, where the files are those of an excerpt.
  void adopt(const std::vector<Column>& excerpt) { chosen_ = columns_ = excerpt; }
  /// The places of the files that a condition keeps, which the paths decide.
  [[nodiscard]] Buffer<int32_t> kept_files(const Expression& condition) const;
  /// For each file, false if `filter` surely keeps none of its rows.
  [[nodiscard]] std::vector<bool> may_keep(const Filter& filter) const;

  /// Adds the columns, and returns those that a schema leaves out. One that the files hold too gets
  /// a type for both.
  Names add_to(ColumnUnion& table);

  /// One file's values, for the batches of a table.
  class Constants {
   public:
    /// Throws if the batch holds another value itself.
    [[nodiscard]] BatchPtr fill(BatchPtr batch) const;

   private:
    friend class PathColumns;
    struct Constant {
      int column;
      DataPtr value;  // Null if the path has none.
    };
    std::vector<Constant> constants_;
  };
  [[nodiscard]] Constants constants(int32_t place, const arrow::Schema& table) const;

 private:
  void add_column(const std::string& name, bool is_filename);
  void set_values(Column& column, const std::function<ArrayPtr()>& parse) const;
  [[nodiscard]] const Column* find(const std::string& path) const;

  std::span<const FoundFile> files_;
  const ReadOptions& options_;
  const ColumnChoice& choice_;
  std::vector<Column> columns_;
  std::vector<Column> chosen_;  // Before the files' own columns had a say.
};

}  // namespace decant
