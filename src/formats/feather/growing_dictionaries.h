#pragma once

#include <arrow/array/array_dict.h>

#include <deque>
#include <memory>

#include "values/types.h"

namespace decant {

/// An IPC file has one dictionary for each field, while each batch may come with its own. This
/// renumbers batches against dictionaries that only grow, and that are written once, at the end.
class GrowingDictionaries {
 public:
  /// The batch with its new indices. Its dictionaries are stale.
  BatchPtr renumber(const arrow::RecordBatch& batch);
  /// `batch`, one that was renumbered, with the final dictionaries.
  BatchPtr with_final_dictionaries(const arrow::RecordBatch& batch);

 private:
  struct Field {
    ArrayPtr first;
    std::unique_ptr<arrow::DictionaryUnifier> unifier;  // Set once a second one has come.
  };

  static DataPtr renumber(const DataPtr& data, Field& field);
  template <class Change>
  BatchPtr change_each(const arrow::RecordBatch& batch, Change change);

  std::deque<Field> fields_;
};

}  // namespace decant
