#include "formats/hive/text_decoders.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/check.h"
#include "core/strings.h"
#include "formats/hive/rows.h"
#include "formats/hive/table.h"
#include "formats/text/slots.h"
#include "schema/carry.h"
#include "schema/cast.h"
#include "values/null_columns.h"

namespace decant {
namespace {

/// Finds the lines and their fields, in pieces that fit the first-level cache.
class LinesDecoder : public RecordDecoder {
 public:
  LinesDecoder(const HiveTextPlan& plan, PartContext& context)
      : plan_(plan),
        context_(context),
        grid_(width(), plan.dialect.delimiters[0], plan.dialect.escape,
              plan.dialect.last_takes_rest) {}

  void load(TextBlock& block) final { block_ = &block; }

  Taken take(const Range& range) final {
    Taken taken{.end = range.begin};
    const int32_t size = block_->size();
    const size_t run = std::min(HiveParser::kRun, kSlotsAtOnce / (width() + 1) + 1);
    auto piece = static_cast<int32_t>(piece_bytes(width()));
    while (taken.rows < range.most_rows && taken.end < std::min(range.stop, size)) {
      const int32_t piece_end = std::min(size, taken.end + piece);
      const int32_t end =
          find_lines(taken.end, piece_end, range.stop, range.most_rows - taken.rows);
      if (end == taken.end && piece_end == size) break;
      if (end == taken.end) piece *= 2;
      for (size_t first = 0; first < lines_.size(); first += run) {
        const size_t count = std::min(run, lines_.size() - first);
        const Cells rows = cells_at(block_->text(), std::span(lines_).subspan(first, count));
        grid_.cut(rows);
        if (range.lacks_line_end) refuse_cut_row(rows);
        taken.rows += add(rows, grid_);
      }
      taken.end = end;
    }
    if (grid_.has_short()) notice_short_rows();
    if (taken.end >= range.stop) taken.reason = Taken::Reason::kStop;
    return taken;
  }

 protected:
  /// Returns how many of the rows got a place in the batch.
  virtual int64_t add(const Cells& rows, const FieldGrid& grid) = 0;

  [[nodiscard]] size_t width() const { return plan_.cells.keys.size(); }
  [[nodiscard]] const HiveTextPlan& plan() const { return plan_; }
  PartContext& context() { return context_; }
  TextBlock& block() { return *block_; }
  void notice_short_rows() { context_.notice(kShortRowsNotice); }

 private:
  /// Returns where the lines end.
  int32_t find_lines(int32_t begin, int32_t piece_end, int32_t stop, int64_t most) {
    const char* const text = block_->text();
    find_line_ends(text, begin, piece_end, ends_);
    Marks* const first = lines_.reset(ends_.size());
    Marks* out = first;
    for (const int32_t end : ends_) {
      if (end < begin) continue;  // The second half of a CRLF.
      if (begin >= stop || out - first == most) break;
      *out = {.before = begin - 1, .end = end};
      out += end > begin || !plan_.drops_blank_lines ? 1 : 0;
      begin = end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    lines_.end_at(out);
    return begin;
  }

  /// Hive ends every line, so a short one that it did not end is no row of an older table.
  void refuse_cut_row(const Cells& rows) {
    const size_t last = rows.count - 1;
    const size_t count = grid_.parts().count(last);
    if (rows.marks_of(last).end != block_->size() - 1 || count >= width()) return;
    Problem problem = overfull_problem(count, width(), rows[last]);
    problem.reason = "the file is cut in its last row: " + problem.reason;
    problem.hint = "if the row is whole, end it with a line end";
    context_.refuse(rows.marks_of(last).before + 1, std::move(problem));
  }

  const HiveTextPlan& plan_;
  PartContext& context_;
  TextBlock* block_ = nullptr;
  Buffer<int32_t> ends_;
  Buffer<Marks> lines_;
  FieldGrid grid_;
};

/// Under a schema, by Hive's rules for each type.
class DeclaredDecoder final : public LinesDecoder {
 public:
  DeclaredDecoder(const HiveTextPlan& plan, PartContext& context)
      : LinesDecoder(plan, context), reading_{.dialect = plan.dialect, .rules = plan.cells.rules} {
    const Typing& typing = context.typing();
    if (typing.choice().rows_only || context.is_surveying()) return;
    std::map<std::pair<std::string, int>, size_t> positions;
    for (size_t i = 0; i < width(); ++i) positions[plan.cells.keys[i]] = i;
    for (const TextColumn& column : typing.columns()) {
      const auto position = positions.find({column.key, column.occurrence});
      if (position != positions.end()) add_field(column, position->second);
    }
  }

  [[nodiscard]] int64_t slots() const override { return batch_rows_ * std::ssize(fields_); }

  arrow::ArrayDataVector finish_batch() override {
    NullColumns nulls(std::exchange(batch_rows_, 0));
    arrow::ArrayDataVector arrays;
    auto field = fields_.begin();
    for (const TextColumn& column : context().typing().columns()) {
      const bool is_in_file = field != fields_.end() && field->column == &column;
      arrays.push_back(is_in_file ? in_column(column.name, [&] { return finish(*field++); })
                                  : nulls.of(column.type));
    }
    return arrays;
  }

 private:
  struct Field {
    const TextColumn* column;
    size_t position;
    TypePtr before_cast;  ///< Where the cast cannot work from the text.
    HiveColumn parser;
  };

  void add_field(const TextColumn& column, size_t position) {
    const ColumnChoice& choice = context().typing().choice();
    const arrow::Field& declared = *choice.declared->field(plan().places[position]);
    auto stored = stored_field(declared, choice)->WithNullable(!column.is_required);
    const bool is_cast = column.fit == Fit::kRounded && !choice.wants_bytes(declared);
    const bool casts_text =
        is_cast && declared.type()->num_fields() == 0 && hive_holds(*declared.type()) &&
        (is_null_unless_parsed(*column.type) || column.type->id() == arrow::Type::STRING);
    if (casts_text) stored = stored->WithType(column.type);
    fields_.push_back({.column = &column,
                       .position = position,
                       .before_cast = is_cast && !casts_text ? declared.type() : nullptr,
                       .parser = {*stored, reading_, casts_text ? Fit::kRounded : Fit::kExact}});
  }

  DataPtr finish(Field& field) {
    DataPtr values = field.parser.finish();
    const TypePtr& type = field.column->type;
    if (!field.before_cast && values->type->Equals(type)) return values;
    ArrayPtr array = arrow::MakeArray(values);
    if (field.before_cast) {
      array = cast_values(recast(array, field.before_cast), type, Fit::kRounded, reading_.rules);
    }
    return recast(array, type)->data();
  }

  int64_t add(const Cells& rows, const FieldGrid& grid) override {
    misfits_.clear();
    for (const auto [row, count] : grid.overfull()) {
      misfits_.push_back({row, overfull_problem(count, width(), rows[row])});
    }
    for (Field& field : fields_) field.parser.append(grid.field(field.position), misfits_);
    std::ranges::stable_sort(misfits_, {}, &HiveMisfit::cell);
    for (auto& [row, problem] : misfits_) {
      const Marks line = rows.marks_of(row);
      context().reject(line.before + 1, line.end, std::move(problem), batch_rows_ + row);
    }
    if (std::exchange(reading_.has_short_structs, false)) notice_short_rows();
    batch_rows_ += static_cast<int64_t>(rows.count);
    return static_cast<int64_t>(rows.count);
  }

  HiveReading reading_;
  std::vector<Field> fields_;
  HiveMisfits misfits_;
  int64_t batch_rows_ = 0;
};

/// Without Hive's types, the fields are made plain cells and typed as those of CSV are.
class CellDecoder final : public LinesDecoder {
 public:
  CellDecoder(const HiveTextPlan& plan, PartContext& context)
      : LinesDecoder(plan, context), columns_(plan.cells, context) {}

  [[nodiscard]] int64_t slots() const override { return columns_.slots(); }
  arrow::ArrayDataVector finish_batch() override { return columns_.finish_batch(); }

 private:
  int64_t add(const Cells& rows, const FieldGrid& grid) override {
    kept_.clear();
    places_.clear();
    auto overfull = grid.overfull().begin();
    for (size_t row = 0; row < rows.count; ++row) {
      const Marks line = rows.marks_of(row);
      if (overfull != grid.overfull().end() && overfull->cell == row) {
        context().reject(line.before + 1, line.end,
                         overfull_problem(overfull++->fields, width(), rows[row]));
      } else {
        kept_.push(line);
        places_.push(static_cast<uint32_t>(row));
      }
    }
    make_plain(grid);
    columns_.add({.text = rows.text,
                  .marks = reinterpret_cast<const int32_t*>(plain_.data()),
                  .column_step = 2 * kept_.size(),
                  .row_step = 2,
                  .rows = kept_});
    return std::ssize(kept_);
  }

  void make_plain(const FieldGrid& grid) {
    const HiveDialect& dialect = plan().dialect;
    block().clear_stash();
    const Marks empty = block().end_stashed(block().begin_stashed());
    // A cell whose size no null has needs no closer look.
    uint64_t sizes = 1;
    for (const std::string& null : dialect.nulls) sizes |= uint64_t{1} << (null.size() % 64);
    if (dialect.escape) sizes = ~uint64_t{0};

    Marks* out = plain_.reset(width() * places_.size());
    for (size_t i = 0; i < width(); ++i) {
      const Cells cells = grid.field(i);
      for (const uint32_t row : places_) {
        const Marks cell = cells.marks_of(row);
        const auto size = static_cast<uint32_t>(cell.end - cell.before - 1);
        *out = cell;
        if (cell.end == cell.before) {
          *out = {};
        } else if ((sizes >> (size % 64) & 1) != 0) {
          *out = plain_cell(cells[row], empty).value_or(cell);
        }
        ++out;
      }
    }
  }

  /// Nothing if it is plain already.
  std::optional<Marks> plain_cell(std::string_view text, Marks empty) {
    const HiveDialect& dialect = plan().dialect;
    if (std::ranges::contains(dialect.nulls, text)) return Marks{};
    if (text.empty()) return empty;
    if (!dialect.escape || !text.contains(*dialect.escape)) return std::nullopt;
    return block().end_stashed(put_unescaped(block().begin_stashed(), text, *dialect.escape));
  }

  CellColumns columns_;
  Buffer<Marks> kept_;
  Buffer<uint32_t> places_;
  Buffer<Marks> plain_;
};

}  // namespace

std::unique_ptr<RecordDecoder> make_hive_decoder(const HiveTextPlan& plan, PartContext& context) {
  if (plan.is_declared) return std::make_unique<DeclaredDecoder>(plan, context);
  return std::make_unique<CellDecoder>(plan, context);
}

}  // namespace decant
