#include "decant/inspect.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/canonical_json.h"
#include "analysis/leaf_scan.h"
#include "core/check.h"
#include "core/strings.h"
#include "engine/input/logged_files.h"
#include "formats/table_log.h"
#include "io/wrapping.h"
#include "schema/field_path.h"
#include "schema/leaves.h"
#include "values/type_text.h"

namespace decant {
namespace {

void add_once(std::string_view item, std::vector<std::string>& items) {
  if (!item.empty() && !std::ranges::contains(items, item)) items.emplace_back(item);
}

template <class Item>
Item& entry_named(std::string_view name, std::string Item::* member, std::vector<Item>& items) {
  const auto found = std::ranges::find(items, name, member);
  return found != items.end() ? *found : items.emplace_back(std::string(name));
}

std::optional<Bound> bound_of(const ValueRange::End& end, const TypePtr& type) {
  if (!end.value) return std::nullopt;
  // A date64 is walked as a timestamp.
  const bool is_alike = dates_as_timestamps(end.value->type())->Equals(dates_as_timestamps(type));
  std::string text = json_text(is_alike ? retyped(*end.value, type) : end.value, 0);
  // Statistics give -0.0 as the least value wherever there is a zero.
  return Bound{.value = text == "-0.0" ? "0.0" : std::move(text), .is_exact = end.is_exact};
}

ColumnReport report_of(const Leaf& leaf, const LeafLayout& layout) {
  return {.path = leaf.path,
          .type = type_text(*leaf.type),
          .bytes = layout.bytes,
          .encodings = {layout.encodings.begin(), layout.encodings.end()},
          .min = bound_of(layout.range.min(), leaf.type),
          .max = bound_of(layout.range.max(), leaf.type),
          .nulls = layout.nulls};
}

LeafLayout unknown_leaf() {
  LeafLayout leaf;
  leaf.range.add_unknown();
  return leaf;
}

/// The leaves of several files: one for each path and type.
class LeafTotals {
 public:
  void add(const FileLayout& file) {
    const std::vector<Leaf> leaves = file.schema ? leaves_of(*file.schema) : std::vector<Leaf>();
    const bool is_described = file.schema && leaves.size() == file.leaves.size();
    has_all_sizes_ &= is_described;
    has_all_schemas_ &= file.schema != nullptr;
    for (size_t i = 0; i < leaves.size(); ++i) {
      Total& total = total_of(leaves[i]);
      total.layout.add(is_described ? file.leaves[i] : unknown_leaf());
      total.rows = sum_of(total.rows, file.rows);
    }
  }

  /// `rows` are those of all files. A column is null in the files that lack it.
  [[nodiscard]] std::vector<ColumnReport> reports(std::optional<int64_t> rows) const {
    std::vector<ColumnReport> all;
    for (const std::string& path : paths_) {
      const std::vector<Total>& types = totals_.at(path);
      for (const Total& total : types) {
        LeafLayout layout = total.layout;
        if (!has_all_schemas_) layout.add(unknown_leaf());
        if (types.size() == 1 && !total.leaf.is_repeated) {
          layout.nulls = sum_of(layout.nulls, sum_of(rows, total.rows.transform(std::negate())));
        }
        all.push_back(report_of(total.leaf, layout));
      }
    }
    return all;
  }

  [[nodiscard]] bool has_all_sizes() const { return has_all_sizes_; }
  /// Only its bytes and encodings count.
  [[nodiscard]] LeafLayout stored(const std::string& path) const {
    const auto types = totals_.find(path);
    if (types == totals_.end()) return {};
    LeafLayout all{.bytes = 0};
    for (const Total& total : types->second) all.add(total.layout);
    return all;
  }

 private:
  struct Total {
    Leaf leaf;
    LeafLayout layout{.bytes = 0, .nulls = 0};
    std::optional<int64_t> rows = 0;
  };

  Total& total_of(const Leaf& leaf) {
    std::vector<Total>& types = totals_[leaf.path];
    if (types.empty()) paths_.push_back(leaf.path);
    const auto same = std::ranges::find_if(
        types, [&](const Total& total) { return total.leaf.type->Equals(leaf.type); });
    return same != types.end() ? *same : types.emplace_back(leaf);
  }

  std::vector<std::string> paths_;
  std::map<std::string, std::vector<Total>> totals_;
  bool has_all_sizes_ = true;
  bool has_all_schemas_ = true;
};

FileLayout layout_of(const Input& input, const ReadOptions& read) {
  const std::string_view wrapping = wrapping_of(*input.stored, input.name).name;
  const auto describe = input.format->describe;
  FileLayout layout =
      describe != nullptr
          ? in_file(input.name, [&] { return describe(input.source, read); })
          : FileLayout{.codecs = {"none"}, .splits = input.format->companion == nullptr};
  if (wrapping.empty()) return layout;
  layout.codecs.erase("none");
  layout.codecs.insert(wrapping);
  layout.splits = false;
  return layout;
}

/// Describes the files of tables that have a log, under the tables' own names for their columns.
class LoggedLayouts {
 public:
  FileLayout of(const FoundFile& file) {
    if (!file.place_in_table) return {.schema = file.table->schema(), .rows = 0};
    if (file.table.get() != std::exchange(table_, file.table.get())) scan_ = table_->scan(all_);
    return in_file(file.path,
                   [&] { return scan_->describe(*file.place_in_table, open_logged_file(file)); });
  }

 private:
  const ColumnChoice all_{ReadOptions()};
  const LoggedTable* table_ = nullptr;
  std::unique_ptr<LoggedTable::Scan> scan_;
};

void add_file(const FileLayout& layout, Inspection& all) {
  all.rows = sum_of(all.rows, layout.rows);
  all.splits |= layout.splits;
  if (all.tables.empty()) all.tables = layout.tables;
  if (all.listings.empty()) all.listings = layout.listings;
  add_once(layout.writer, all.writers);
  for (const std::string_view codec : layout.codecs) add_once(codec, all.codecs);
  if (layout.unit.empty()) return;
  entry_named(layout.unit, &Inspection::Units::name, all.units).count += layout.units;
}

void add_partitions(std::span<const FoundFile> files, Inspection& all) {
  std::set<std::string> partitions;
  std::set<std::string> values;
  for (const FoundFile& file : files) {
    std::string path;
    for (const PartitionValue& value : all_partitions(file)) {
      auto& column = entry_named(value.name, &Inspection::Partitioning::column, all.partitioned_by);
      column.values += values.insert(partition_folder(value)).second ? 1 : 0;
      path += partition_folder(value) + "/";
    }
    if (!path.empty()) partitions.insert(path);
  }
  all.partitions = std::ssize(partitions);
}

void add_scan(const FileLayout& scanned, const LeafTotals& totals, bool is_whole, Inspection& all) {
  all.rows = scanned.rows;
  all.has_decoded_sizes = !is_whole || !totals.has_all_sizes();
  for (size_t i = 0; const Leaf& leaf : leaves_of(*scanned.schema)) {
    LeafLayout layout = scanned.leaves[i++];
    const LeafLayout stored = totals.stored(leaf.path);
    layout.encodings = stored.encodings;
    if (!all.has_decoded_sizes) layout.bytes = stored.bytes;
    all.columns.push_back(report_of(leaf, layout));
  }
}

void keep_selected(std::span<const std::string> select, std::vector<ColumnReport>& columns) {
  std::vector<ColumnReport> kept;
  for (const std::string& name : select) {
    const size_t before = kept.size();
    for (const ColumnReport& column : columns) {
      std::string bare = column.path;
      for (size_t at = 0; (at = bare.find("[]", at)) != std::string::npos;) bare.erase(at, 2);
      if (is_within(bare, name) || is_within(column.path, name)) kept.push_back(column);
    }
    if (kept.size() > before) continue;
    throw Error("--select names " + in_quotes(name) + ", which is not a column in the metadata",
                "--scan finds the columns of text and of partitions");
  }
  if (!select.empty()) columns = std::move(kept);
}

}  // namespace

Inspection inspect(const Inputs& inputs, bool scan, const ReadOptions& read,
                   const RunOptions& run) {
  return with_own_errors([&] {
    const std::vector<FoundFile> files = with_logged_files(find_files(inputs), read);
    Inspection all{.files = std::ssize(files), .bytes = 0, .rows = 0, .splits = files.size() > 1};
    add_partitions(files, all);
    LeafTotals totals;
    std::optional<Input> input;
    LoggedLayouts logged;
    if (files[0].table && files[0].table == files.back().table)
      all.log = files[0].table->describe();
    for (const FoundFile& file : files) {
      check_stop(run.stop);
      if (file.table && !file.place_in_table) --all.files;
      if (scan && files.size() > 1 && !file.size)
        throw Error("a pipe can be scanned only on its own");
      if (!file.table) input = open_input(file.path, read);
      add_once((file.table ? file.logged_format : input->format)->name, all.formats);
      all.bytes = sum_of(all.bytes, file.size);
      const FileLayout layout = file.table ? logged.of(file) : layout_of(*input, read);
      add_file(layout, all);
      totals.add(layout);
    }
    const bool is_whole = read.where.empty() && !read.limit && read.rejects.empty();
    if (scan) {
      const Input* const opened = input && inputs == Inputs{files[0].path} ? &*input : nullptr;
      add_scan(scan_leaves(inputs, read, run, opened), totals, is_whole, all);
    } else if (is_whole && read.casts.empty() && read.schema.empty() &&
               read.filename_column.empty()) {
      all.columns = totals.reports(all.rows);
      keep_selected(read.select, all.columns);
    } else {
      throw Error("metadata describes the files as they are",
                  "add --scan, which reads their rows as the options say");
    }
    return all;
  });
}

}  // namespace decant
