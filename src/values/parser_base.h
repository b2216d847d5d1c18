#pragma once

// What the column parsers share.

#include <arrow/array/data.h>

#include <memory>
#include <utility>

#include "core/strings.h"
#include "values/column_parser.h"

namespace decant {

class ParserBase : public ColumnParser {
 public:
  explicit ParserBase(ColumnPlan plan) : plan_(std::move(plan)) {}

 protected:
  [[nodiscard]] const ColumnPlan& plan() const { return plan_; }
  BitmapBuilder& validity() { return validity_; }

  /// Calls `convert(i, text)` for cell `first + i` if bit i of `which` is set and the cell has a
  /// value. Returns the bits of the cells for which it returned true.
  template <class Convert>
  uint64_t convert_each(const Cells& cells, size_t first, uint64_t which,
                        std::vector<size_t>& misfits, Convert convert) const {
    const bool delimited = plan_.rules.syntax == Syntax::kDelimited;
    uint64_t valid = 0;
    for_each_bit(which, [&](size_t i) {
      const std::string_view text = delimited ? trim(cells[first + i]) : cells[first + i];
      if (text.empty() && (delimited || cells.is_null(first + i))) return;
      if (convert(i, text)) {
        valid |= uint64_t{1} << i;
      } else {
        misfits.push_back(first + i);
      }
    });
    return valid;
  }

  template <class... Buffers>
  std::shared_ptr<arrow::ArrayData> finish_with(Buffers... buffers) {
    const int64_t length = validity_.size();
    const int64_t nulls = validity_.clear_bits();
    auto bitmap = validity_.finish();
    if (nulls == 0) bitmap = nullptr;
    return arrow::ArrayData::Make(plan_.type, length, {std::move(bitmap), std::move(buffers)...},
                                  nulls);
  }

 private:
  ColumnPlan plan_;
  BitmapBuilder validity_;
};

/// For values of a fixed width. `Derived` has `optional<T> convert(text)`, and may have
/// `convert_run(cells, out)`, a vector kernel that takes the usual cells first.
template <class Derived, class T>
class FixedParser : public ParserBase {
 public:
  void append(const Cells& cells, std::vector<size_t>& misfits) final {
    auto& self = static_cast<Derived&>(*this);
    const bool empty_is_value = plan().rules.syntax != Syntax::kDelimited;
    T* const out = values_.extend(cells.count);
    for (size_t run = 0; run < cells.count; run += ParsedCells::kMost) {
      const size_t size = std::min(ParsedCells::kMost, cells.count - run);
      const ParsedCells done = self.convert_run(cells.slice(run, size), out + run);
      for (size_t first = run; first < run + size; first += 64) {
        const size_t count = std::min<size_t>(64, run + size - first);
        uint64_t valid = done.parsed[(first - run) / 64];
        const uint64_t rest = empty_is_value ? ~valid : done.other[(first - run) / 64];
        valid |= convert_each(cells, first, rest & low_bits(count), misfits,
                              [&](size_t i, std::string_view text) {
                                const std::optional<T> value = self.convert(text);
                                if (value) out[first + i] = *value;
                                return value.has_value();
                              });
        validity().append(valid, count);
      }
    }
  }

  std::shared_ptr<arrow::ArrayData> finish() final { return finish_with(values_.finish()); }

  static ParsedCells convert_run(const Cells& cells, T* out) {
    std::fill_n(out, cells.count, T{});
    ParsedCells none{};
    none.other.fill(~uint64_t{0});
    return none;
  }

 private:
  friend Derived;
  explicit FixedParser(ColumnPlan plan) : ParserBase(std::move(plan)) {}

  Buffer<T> values_;
};

std::unique_ptr<ColumnParser> make_number_parser(ColumnPlan plan);
std::unique_ptr<ColumnParser> make_moment_parser(ColumnPlan plan);
std::unique_ptr<ColumnParser> make_json_cell_parser(const ColumnPlan& plan);
/// Null where the type alone says how to parse.
std::unique_ptr<ColumnParser> make_declared_parser(const ColumnPlan& plan);

}  // namespace decant
