#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/delta/locator.h"
#include "formats/delta/snapshot.h"
#include "formats/table_log.h"

namespace decant::delta {

/// A snapshot, as the engine reads it.
class DeltaTable final : public LoggedTable {
 public:
  static std::shared_ptr<const LoggedTable> open(const std::string& folder,
                                                 const ReadOptions& options);
  static std::shared_ptr<const LoggedTable> open_excerpt(const std::string& folder,
                                                         std::string_view excerpt,
                                                         const ReadOptions& options);
  DeltaTable(Snapshot snapshot, bool follows_links);

  [[nodiscard]] const std::string& folder() const override { return snapshot_.root; }
  [[nodiscard]] const SchemaPtr& schema() const override { return schema_; }
  [[nodiscard]] const std::vector<LoggedFile>& files() const override { return files_; }
  [[nodiscard]] const BatchPtr& partitions() const override { return partitions_; }
  [[nodiscard]] std::vector<bool> may_keep(const Filter& filter,
                                           const arrow::Schema& schema) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ColumnChoice& columns) const override;
  [[nodiscard]] std::string excerpt(std::span<const size_t> files) const override;
  [[nodiscard]] LogReport describe() const override;

 private:
  friend class DeltaScan;

  void read_partitions();

  Snapshot snapshot_;
  Locator locator_;
  bool has_original_types_;
  SchemaPtr schema_;
  std::vector<LoggedFile> files_;
  BatchPtr stored_partitions_;
  BatchPtr partitions_;
};

}  // namespace decant::delta
