#include "formats/ion/survey.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "formats/ion/walk.h"
#include "formats/text/text_inputs.h"
#include "schema/carry.h"
#include "values/shape.h"

namespace decant::ion {
namespace {

constexpr LooseRules kRules{.integers_as_floats = true};
constexpr size_t kMostKeptSymbolBytes = size_t{32} << 20;

/// Of any one struct or union among them, or of themselves.
int most_fields(const arrow::FieldVector& fields) {
  int most = static_cast<int>(fields.size());
  for (const auto& field : fields) {
    most = std::max(most, most_fields(storage_type(field->type())->fields()));
  }
  return most;
}

/// As a Walk counts levels.
int depth_of(const arrow::DataType& type) {
  int inner = 0;
  const bool is_map = type.id() == arrow::Type::MAP;
  for (const auto& field : (is_map ? *type.field(0)->type() : type).fields()) {
    inner = std::max(inner, depth_of(*field->type()));
  }
  if (type.id() == arrow::Type::LIST) return inner + 2;
  return is_map || type.id() == arrow::Type::STRUCT ? inner + 1 : inner;
}

/// Tells the fields of a row that nothing asks for.
class Unwanted {
 public:
  explicit Unwanted(const ColumnChoice& choice) : choice_(choice) {}

  void begin_row() { keys_.begin_record(); }
  bool has(std::string_view key) {
    int member = keys_.next(key);
    if (member == LooseKeys::kUnknown) {
      if (unwanted_.size() > kMostKeys) return false;
      member = keys_.add(key);
      // An empty or a repeated key is asked for by another name.
      unwanted_.push_back(!key.empty() && keys_.index().occurrence(member) == 0 &&
                          !choice_.wants(std::string(key)));
    }
    return unwanted_[member];
  }

 private:
  static constexpr size_t kMostKeys = 10'000;

  const ColumnChoice& choice_;
  LooseKeys keys_;
  std::vector<bool> unwanted_;
};

class Pass {
 public:
  Pass(const File& file, const ReadRequest& request, Survey& survey, bool takes_stored_depth)
      : file_(file),
        request_(request),
        survey_(survey),
        splitter_(file, survey.tries_list),
        takes_stored_depth_(takes_stored_depth),
        deepest_(survey.deepest),
        skips_(!request.columns.selects_all() && !request.columns.wants(kNotesColumn) &&
               !request.columns.wants(kValueColumn)) {}

  void run() {
    survey_.pieces.clear();
    survey_.rows = 0;
    survey_.shape = {};
    survey_.is_whole = survey_.has_symbols = true;
    constexpr int64_t kWorthThreads = int64_t{1} << 20;
    if (file_.size >= kWorthThreads) {
      request_.text_inputs.run_parts([this] { return next_part(); });
    } else {
      TextInputs::run_in_turn([this] { return next_part(); });
    }
  }
  [[nodiscard]] bool is_misled() const { return splitter_.is_misled(); }

  /// Chooses none if the pass went as deep as stored types do, and those turn out not to fit.
  void choose_types() {
    const SchemaPtr stored = splitter_.stored_types();
    if (stored && restore_types(*stored)) {
      survey_.deepest = deepest_;
      return;
    }
    if (deepest_ != survey_.deepest) return;
    if (stored) {
      request_.text_inputs.notice(
          request_.name +
          ": the values no longer fit the types that were stored with them, which are not used");
    }
    const LooseShape& shape = survey_.shape;
    const TypePtr type = survey_.rows == 0 ? arrow::struct_({}) : shape.type(kRules);
    survey_.has_bare_values = type->id() != arrow::Type::STRUCT || shape.has_nulls() ||
                              notes_column(arrow::Schema(type->fields())) >= 0;
    arrow::FieldVector fields = type->fields();
    if (survey_.has_bare_values) fields = {arrow::field(kValueColumn, type)};
    if (has_notes_ || shape.changes_forms(*type))
      fields.push_back(arrow::field(kNotesColumn, arrow::utf8()));
    survey_.decoded = arrow::schema(std::move(fields));
    survey_.schema = survey_.has_bare_values ? with_bare_values(*survey_.decoded) : survey_.decoded;
  }

 private:
  struct Look final : Part {
    explicit Look(Pass& owner) : pass(owner) {}

    void decode(const BatchSink& /*sink*/) override {
      require_utf8(pass.file_, piece, bytes);
      shape.allow_members_throughout(most_members);
      read_rows(pass.file_, piece, bytes, [this]<class Cursor>(Cursor& cursor) {
        return [this, &cursor, walk = Walk<Cursor, LooseShape::Place>(cursor, notes, deepest),
                unwanted = Unwanted(pass.request_.columns)](const Value& value) mutable {
          if (!pass.skips_ || !value.is(Type::kStruct)) return walk.value(value, shape.place(), 0);
          const auto record = shape.place().record();
          unwanted.begin_row();
          cursor.fields([&](Symbol name) {
            const auto place = record.member(name.text);
            if (!unwanted.has(name.text)) return walk.value(cursor.read(), place, 1);
            // In text, a skip would let a stray bracket swallow the rows up to the next one.
            Cursor::kIsText ? check_content(cursor, cursor.read()) : cursor.skip();
          });
        };
      });
      bytes = {};
    }

    std::optional<double> commit() override {
      pass.survey_.shape.allow_members_throughout(most_members);
      pass.survey_.shape.merge(shape);
      pass.survey_.shape.require_few_fields();
      pass.has_notes_ |= notes.has_any();
      pass.survey_.rows += piece.rows;
      if (!keeps_symbols) {
        piece.symbols = {};
        pass.survey_.has_symbols = false;
      }
      if (piece.rows > 0) pass.survey_.pieces.push_back(std::move(piece));
      return std::nullopt;
    }

    Pass& pass;
    Piece piece;
    Bytes bytes;
    int most_members = 0;
    int deepest = 0;
    bool keeps_symbols = true;
    LooseShape shape;
    NoteText notes{false};
  };

  std::unique_ptr<Part> next_part() {
    if (rows_cut_ > request_.options.limit.value_or(INT64_MAX)) {
      survey_.is_whole = false;
      return nullptr;
    }
    auto look = std::make_unique<Look>(*this);
    std::optional<Piece> piece = splitter_.next(look->bytes);
    if (!piece) return nullptr;
    rows_cut_ += piece->rows;
    look->piece = std::move(*piece);
    if (const SchemaPtr stored = splitter_.stored_types(); stored && most_members_ == 0) {
      most_members_ = most_fields(stored->fields());
      // Rows that came before were walked otherwise.
      if (takes_stored_depth_ && rows_cut_ == look->piece.rows) {
        deepest_ = std::max(deepest_, depth_of(*arrow::struct_(stored_as(*stored)->fields())));
      }
    }
    look->most_members = most_members_;
    look->deepest = deepest_;
    look->keeps_symbols = splitter_.symbol_bytes() <= kMostKeptSymbolBytes;
    return look;
  }

  /// Returns whether the values still fit the types that the writer had.
  bool restore_types(const arrow::Schema& original) {
    const SchemaPtr stored = stored_as(original);
    const int notes = notes_column(*stored);
    arrow::FieldVector fields;
    for (int i = 0; i < stored->num_fields(); ++i) {
      const auto& field = stored->field(i);
      const bool is_skipped = skips_ && !request_.columns.wants(field->name());
      if (i != notes) fields.push_back(is_skipped ? field->WithNullable(true) : field);
    }
    const LooseShape& shape = survey_.shape;
    survey_.has_bare_values = has_bare_values(original);
    const TypePtr type = survey_.has_bare_values ? fields[0]->type() : arrow::struct_(fields);
    const bool takes_nulls =
        survey_.has_bare_values && (fields[0]->nullable() || arrow::is_union(type->id()));
    if (!shape.fits(*type) || (shape.has_nulls() && !takes_nulls)) return false;
    if (notes < 0 ? has_notes_ || shape.changes_forms(*type)
                  : stored->field(notes)->type()->id() != arrow::Type::STRING) {
      return false;
    }
    fields.clear();
    for (const auto& field : original.fields())
      fields.push_back(field->WithType(restorable_type(field->type())));
    survey_.decoded = stored;
    survey_.schema = arrow::schema(std::move(fields), original.metadata());
    return true;
  }

  const File& file_;
  const ReadRequest& request_;
  Survey& survey_;
  Splitter splitter_;
  bool takes_stored_depth_;
  int deepest_;
  bool skips_;
  int64_t rows_cut_ = 0;
  int most_members_ = 0;
  bool has_notes_ = false;
};

}  // namespace

Survey::Survey(const File& file, const ReadRequest& request) : deepest(Shape::kDeepest - 1) {
  // A union or a map takes levels that a walk cannot foresee: at worst, three for one.
  constexpr int kAlwaysShallow = Shape::kDeepest / 3 - 1;
  for (bool takes_stored_depth = true; !schema;) {
    Pass pass(file, request, *this, takes_stored_depth);
    file.with_lines([&] { pass.run(); });
    if (pass.is_misled()) {
      tries_list = false;
      continue;
    }
    takes_stored_depth = false;
    try {
      pass.choose_types();
    } catch (const Error&) {
      if (std::exchange(deepest, kAlwaysShallow) == kAlwaysShallow) throw;
    }
  }
}

}  // namespace decant::ion
