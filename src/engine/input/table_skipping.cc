// Which of a table's files need not be read, and how much that has spared.

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "engine/input/logged_files.h"
#include "engine/input/sharing.h"
#include "engine/input/table.h"

namespace decant {

bool Table::is_read(const Member& member) const {
  return !member.is_skipped && may_keep_[member.place] && !plan_->of(member).keeps_nothing;
}

void Table::skip_partitions() {
  const auto others = std::ranges::stable_partition(
      terms_, [&](const Expression& term) { return path_columns_.decides(term); });
  if (others.begin() == terms_.begin()) return;
  for (Member& member : members_.all()) member.is_skipped = true;
  const Expression condition = Expression::all_of({terms_.begin(), others.begin()});
  for (const int32_t place : path_columns_.kept_files(condition)) {
    members_.all()[place].is_skipped = false;
  }
  terms_.erase(terms_.begin(), others.begin());
}

bool Table::is_one_logged_table() const {
  if (listed_ != nullptr) return listed_->is_one_logged_table;
  return files_[0].table && files_.back().table == files_[0].table;
}

/// Where the input is one table, as it is. Otherwise `skip_by_logs` finds most of the same.
void Table::skip_logged_partitions() {
  if (!is_one_logged_table() || choice_.declared) return;
  const arrow::RecordBatch& values = *files_[0].table->partitions();
  const auto others = std::ranges::stable_partition(terms_, [&](const Expression& term) {
    return std::ranges::all_of(term.paths(), [&](const std::string& path) {
      return values.schema()->GetFieldIndex(path) >= 0 && !choice_.casts.contains(path);
    });
  });
  if (others.begin() == terms_.begin()) return;
  const Filter filter(Expression::all_of({terms_.begin(), others.begin()}), *values.schema());
  std::vector<bool> is_kept(files_.size());
  try {
    for (const int32_t place : filter.kept_rows(values)) is_kept[place] = true;
  } catch (const Error&) {
    return;  // It is an error only for a row that the other terms keep.
  }
  for (Member& member : members_.all()) member.is_skipped |= !is_kept[member.place];
  terms_.erase(terms_.begin(), others.begin());
}

void Table::skip_by_logs() {
  std::map<const LoggedTable*, std::vector<bool>> verdicts;
  for (const Member& member : members_.all()) {
    const FoundFile& file = *member.file;
    if (!file.table || !member.is_known()) continue;
    const TablePlan::ForFile& plan = plan_->of(member);
    if (!file.place_in_table) may_keep_[member.place] = false;
    if (!file.place_in_table || !plan.hint) continue;
    std::vector<bool>& own = verdicts[file.table.get()];
    if (own.empty()) own = file.table->may_keep(*plan.hint, *plan.batch_schema);
    if (!own[*file.place_in_table]) may_keep_[member.place] = false;
  }
}

void Table::explain() {
  ScanCount partitions{.unit = "partition"};
  ScanCount files{.unit = "file"};
  int64_t bytes = 0;
  std::map<std::string, bool> folders;
  for (const Member& member : members_.all()) {
    if (member.file->table && !member.file->place_in_table) continue;
    ++(is_read(member) ? files.read : files.skipped);
    bytes += member.file->size.value_or(0);
    std::string folder;
    for (const PartitionValue& value : all_partitions(*member.file))
      folder += partition_folder(value) + "/";
    folders[folder] |= is_read(member);
  }
  for (const bool was_read : std::views::values(folders))
    ++(was_read ? partitions.read : partitions.skipped);

  std::vector<ScanCount> counts;
  if (folders.size() > folders.count("")) counts.push_back(partitions);
  counts.push_back(files);
  counts.push_back({.unit = "column",
                    .read = plan_->wanted()->num_fields(),
                    .skipped = plan_->unwanted_count()});
  counts.append_range(members_.tally().take());
  counts.push_back({.unit = "byte",
                    .read = members_.bytes_read(),
                    .skipped = std::max<int64_t>(bytes - members_.bytes_read(), 0)});
  run_.on_explain(counts);
}

}  // namespace decant
