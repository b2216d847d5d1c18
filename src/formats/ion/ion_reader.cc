#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "formats/ion/ion.h"
#include "formats/ion/survey.h"
#include "formats/ion/walk.h"
#include "formats/pieces.h"
#include "values/loose_column.h"

namespace decant::ion {
namespace {

File open_file(const ReadRequest& request) {
  File file(request.source, request.options.encoding, request.name);
  file.catalog = read_catalog(request.options.catalog);
  return file;
}

LooseShape shape_of_text() {
  LooseShape shape;
  shape.place().text({});
  return shape;
}

/// The columns that are wanted.
struct Plan {
  SchemaPtr decoded;
  SchemaPtr restored;
  int notes = -1;
  TypePtr row;  ///< Null if only the number of rows matters.
};

/// Collects rows into batches.
class Batches {
 public:
  Batches(const Survey& survey, const Plan& plan, const BatchSink& sink)
      : survey_(survey),
        plan_(plan),
        sink_(sink),
        rows_(survey.shape, plan.row),
        notes_(shape_of_text(), arrow::utf8()),
        note_(plan.notes >= 0),
        values_between_counts_(kBatchSlots / count_arrays(plan.decoded->fields())) {}

  void add(const File& file, const Piece& piece) {
    file.read(piece.begin, piece.end, bytes_);
    held_bytes_ += piece.end - piece.begin;
    read_rows(file, piece, bytes_, [this]<class Cursor>(Cursor& cursor) {
      if constexpr (!Cursor::kIsText) cursor.trust_strings();
      return
          [this, &cursor, walk = Walk<Cursor, LooseColumn::Place>(cursor, note_, survey_.deepest)](
              const Value& value) mutable {
            walk.value(value, rows_.place(count_), 0);
            end_row(cursor.load().row());
          };
    });
    if (held_bytes_ >= kBatchBytes) flush();
  }

  void flush() {
    if (count_ == 0) return;
    const DataPtr rows = rows_.finish(count_);
    arrow::ArrayDataVector columns = rows->child_data;
    if (survey_.has_bare_values) columns = {rows};
    if (plan_.notes >= 0) columns.insert(columns.begin() + plan_.notes, notes_.finish(count_));
    const BatchPtr batch =
        arrow::RecordBatch::Make(plan_.decoded, std::exchange(count_, 0), std::move(columns));
    held_bytes_ = 0;
    spelled_bytes_ = 0;
    hand_on_recast(batch, plan_.restored, Codes::kNone, sink_);
  }

 private:
  static constexpr int32_t kBatchRows = 4096;
  static constexpr int64_t kBatchBytes = int64_t{4} << 20;
  static constexpr size_t kBatchSpelledBytes = size_t{16} << 20;
  static constexpr int64_t kBatchSlots = int64_t{1} << 20;

  void end_row(Load::Size size) {
    if (note_.mark() > 0) {
      if (survey_.has_bare_values) {
        note_.end_field(0, kValueColumn);
        note_.end_fields(0);
        note_.end_terms(0);
      }
      notes_.place(count_).text(note_.text());
      note_.clear();
    }
    ++count_;
    spelled_bytes_ += size.spelled_bytes;
    uncounted_values_ += size.values + 1;
    if (count_ == kBatchRows || spelled_bytes_ > kBatchSpelledBytes || has_many_slots()) flush();
  }

  /// Counting takes a step for each array, and a value brings at most a slot for each.
  bool has_many_slots() {
    if (uncounted_values_ < values_between_counts_) return false;
    uncounted_values_ = 0;
    const int64_t slots = rows_.count_slots(count_);
    // The rows before the last may have had two batches' worth.
    if (slots > kMostRowValues + 2 * kBatchSlots + kBatchRows) refuse_row_values();
    return slots > kBatchSlots;
  }

  const Survey& survey_;
  const Plan& plan_;
  const BatchSink& sink_;
  LooseColumn rows_;
  LooseColumn notes_;
  NoteText note_;
  int64_t values_between_counts_;
  int64_t uncounted_values_ = 0;
  size_t spelled_bytes_ = 0;
  Bytes bytes_;
  int32_t count_ = 0;
  int64_t held_bytes_ = 0;
};

class IonReader final : public Reader {
 public:
  explicit IonReader(const ReadRequest& request)
      : file_(open_file(request)), survey_(file_, request) {
    const int notes = notes_column(*survey_.decoded);
    // A row's note is made as all its values are read.
    const bool wants_all = notes >= 0 && request.columns.wants(kNotesColumn);
    arrow::FieldVector decoded;
    arrow::FieldVector restored;
    arrow::FieldVector of_row;
    for (int i = 0; i < survey_.schema->num_fields(); ++i) {
      auto field = survey_.schema->field(i);
      auto stored = survey_.decoded->field(i);
      if (!wants_all) {
        if (!request.columns.wants(field->name())) continue;
        if (field->Equals(stored)) field = stored = field->WithType(request.columns.pruned(*field));
      }
      if (i == notes) plan_.notes = static_cast<int>(decoded.size());
      if (i != notes) of_row.push_back(stored);
      decoded.push_back(stored);
      restored.push_back(field);
    }
    if (!decoded.empty()) {
      plan_.row = survey_.has_bare_values ? of_row[0]->type() : arrow::struct_(of_row);
    }
    plan_.decoded = arrow::schema(std::move(decoded));
    plan_.restored = arrow::schema(std::move(restored));
  }

  [[nodiscard]] SchemaPtr schema() const override { return survey_.schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return plan_.restored; }
  std::optional<int64_t> row_count() override {
    return survey_.is_whole ? std::optional(survey_.rows) : std::nullopt;
  }

  void start(const PartSize& size) override {
    const int64_t arrays = std::max<int64_t>(count_arrays(plan_.decoded->fields()), 1);
    most_rows_ = std::max<int64_t>(std::min(size.rows, size.slots / arrays), 1);
    // A short file is cut finer, to keep the threads busy.
    most_bytes_ =
        std::min(size.bytes, std::max(file_.size / (2 * int64_t{size.threads}), int64_t{4} << 20));
    left_ = survey_.pieces;
    if (!survey_.has_symbols && plan_.row) splitter_.emplace(file_, survey_.tries_list);
  }

  std::unique_ptr<Part> next_part() override {
    if (left_.empty()) return nullptr;
    auto part = std::make_unique<Pieces>(*this);
    size_t count = 0;
    do {
      part->rows += left_[count++].rows;
    } while (count < left_.size() && part->rows + left_[count].rows <= most_rows_ &&
             left_[count].end - left_[0].begin <= most_bytes_);
    part->pieces.assign_range(left_.first(count));
    if (splitter_) find_symbols(*splitter_, part->pieces);
    left_ = left_.subspan(count);
    return part;
  }

 private:
  struct Pieces final : Part {
    explicit Pieces(const IonReader& owner) : reader(owner) {}

    void decode(const BatchSink& sink) override {
      const Plan& plan = reader.plan_;
      if (!plan.row)
        return sink(arrow::RecordBatch::Make(plan.restored, rows, arrow::ArrayDataVector()));
      Batches batches(reader.survey_, plan, sink);
      for (const Piece& piece : pieces) batches.add(reader.file_, piece);
      batches.flush();
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    [[nodiscard]] std::optional<double> reach() const override {
      return static_cast<double>(pieces.back().end) / static_cast<double>(reader.file_.size);
    }

    const IonReader& reader;
    std::vector<Piece> pieces;
    int64_t rows = 0;
  };

  static void find_symbols(Splitter& splitter, std::span<Piece> pieces) {
    Bytes bytes;
    while (!pieces.empty()) {
      std::optional<Piece> again = splitter.next(bytes);
      if (!again) throw Error("the input changed while it was being read");
      if (again->begin != pieces[0].begin || again->rows == 0) continue;
      pieces[0].symbols = std::move(again->symbols);
      pieces = pieces.subspan(1);
    }
  }

  File file_;
  Survey survey_;
  Plan plan_;
  int64_t most_rows_ = 0;
  int64_t most_bytes_ = 0;
  std::span<const Piece> left_;
  std::optional<Splitter> splitter_;
};

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return std::make_unique<IonReader>(request);
}

}  // namespace decant::ion
