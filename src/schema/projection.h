#pragma once

// Which columns a table has, and how each input's batches become the table's.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "decant/error.h"
#include "decant/options.h"
#include "values/rules.h"
#include "values/types.h"

namespace decant {

/// `--schema`, `--select` and `--cast`, parsed.
struct ColumnChoice {
  explicit ColumnChoice(const ReadOptions& options);

  /// The table is to have exactly these columns, unless this is null.
  void demand(const SchemaPtr& schema);

  [[nodiscard]] bool wants(const std::string& name) const;
  /// The type that the user gave this column, if any.
  [[nodiscard]] TypePtr type_of(const std::string& name) const;
  [[nodiscard]] Fit fit_of(const std::string& name) const;

  SchemaPtr declared;
  SchemaPtr demanded;
  std::vector<std::string> select;
  std::map<std::string, TypePtr> casts;
  TextRules rules;
  bool with_spellings = false;  ///< For a schema file: see `with_spelling`.
  bool rows_only = false;       ///< For counting: no column is wanted.
};

/// The inputs' columns matched by name, then chosen and typed as the user asked. Other tools'
/// descriptions of the table are kept only if nothing changes and it `is_whole`, with every row.
SchemaPtr table_schema(std::span<const SchemaPtr> inputs, const ColumnChoice& choice,
                       bool is_whole);

Problem not_in_schema(const std::string& column);

class Projection {
 public:
  Projection(const arrow::Schema& input, SchemaPtr table, const ColumnChoice& choice);
  [[nodiscard]] BatchPtr apply(const arrow::RecordBatch& batch) const;

 private:
  SchemaPtr table_;
  const ColumnChoice& choice_;
  std::vector<int> sources_;  // For each of the table's columns; -1 where this input lacks it.
};

}  // namespace decant
