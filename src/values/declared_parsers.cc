// Text under the Avro types that need more than a type to parse. Each parser gives strings.

#include <arrow/array.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <unordered_set>

#include "core/offsets.h"
#include "values/declared.h"
#include "values/json_text.h"
#include "values/parser_base.h"
#include "values/print.h"

namespace decant {
namespace {

using arrow::Type;

class TextParser : public ParserBase {
 public:
  explicit TextParser(ColumnPlan plan) : ParserBase(std::move(plan)) { offsets_.push(0); }

  std::shared_ptr<arrow::ArrayData> finish() final {
    auto data = finish_with(offsets_.finish(), bytes_.finish());
    offsets_.push(0);
    return data;
  }

 protected:
  void add(std::optional<std::string_view> text) {
    if (text) bytes_.append_text(*text);
    check_offset(bytes_.size());
    offsets_.push(static_cast<int32_t>(bytes_.size()));
    validity().append(text ? 1 : 0, 1);
  }

 private:
  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

class EnumParser final : public TextParser {
 public:
  EnumParser(ColumnPlan plan, const std::vector<std::string>& symbols)
      : TextParser(std::move(plan)), symbols_(symbols.begin(), symbols.end()) {}

  void append(const Cells& cells, std::vector<size_t>& misfits) override {
    for (size_t i = 0; i < cells.count; ++i) {
      if (cells.is_null(i)) {
        add(std::nullopt);
      } else if (symbols_.contains(cells[i])) {
        add(cells[i]);
      } else {
        add(plan().declared->default_symbol);
        if (!plan().declared->default_symbol) misfits.push_back(i);
      }
    }
  }

 private:
  std::unordered_set<std::string_view> symbols_;
};

/// A union, or a record inside itself. Each value is parsed under its own branch and printed
/// again, as JSON; a union's as an object with one member set.
class BranchParser final : public TextParser {
 public:
  explicit BranchParser(ColumnPlan plan) : TextParser(std::move(plan)) {}

  void append(const Cells& cells, std::vector<size_t>& misfits) override {
    const Descent descent;
    std::vector<Value> values;
    for (size_t i = 0; i < cells.count; ++i) values.push_back(plan_value(cells, i));
    for (bool tried = true; tried;) {
      tried = false;
      for (size_t branch = 0; branch < branches_.size(); ++branch) {
        for (const bool is_json : {false, true}) tried |= attempt(cells, values, branch, is_json);
      }
    }
    for (size_t i = 0; i < cells.count; ++i) {
      if (!values[i].printed && !trim(cells[i]).empty()) misfits.push_back(i);
      add(values[i].printed);
    }
  }

 private:
  static constexpr int kMapRank = 1;  // After a record that has every key.

  struct Value {
    Marks marks;
    bool is_json = false;
    std::vector<size_t> branches;  // Still to try, the next one last.
    std::optional<std::string> printed;
  };

  struct Member {
    std::string key;
    Marks value;
    bool is_null;
  };

  Value plan_value(const Cells& cells, size_t i) {
    Value value{.marks = cells.marks_of(i), .is_json = plan().rules.syntax != Syntax::kDelimited};
    if (cells.is_null(i)) return value;
    if (!is_union_) {
      value.branches = {0};
      return value;
    }
    const std::string_view text = trim(cells[i]);
    const std::optional<std::vector<Member>> members =
        text.starts_with('{') ? members_of(cells[i]) : std::nullopt;
    if (members && unwrap_member(*members, value, /*exactly=*/true)) return value;

    std::vector<std::pair<int, size_t>> ranked;
    for (size_t branch = 0; branch < branches_.size(); ++branch) {
      const std::optional<int> own =
          members ? rank_object(branches_[branch].unfolded(), *members)
                  : rank_other(branches_[branch].unfolded(), text, value.is_json);
      if (own) ranked.emplace_back(*own, branch);
    }
    std::ranges::sort(ranked);
    const bool fits_object = !ranked.empty() && ranked[0].first <= kMapRank;
    if (members && !fits_object && unwrap_member(*members, value, /*exactly=*/false)) return value;
    // Trying a second record could double the time with each level.
    if (members && !ranked.empty()) ranked.resize(1);
    for (const auto& [rank, branch] : ranked) value.branches.insert(value.branches.begin(), branch);
    return value;
  }

  std::optional<std::vector<Member>> members_of(std::string_view object) {
    std::vector<Member> members;
    text_.load(object);
    const int32_t end = text_.read_items(text_.skip_space(0), '}', [&](int32_t at) {
      std::string_view key;
      at = text_.read_key(at, key);
      if (at == JsonText::kFailed) return at;
      at = text_.skip_space(at);
      members.push_back({std::string(key), {.before = at - 1}, text_[at] == 'n'});
      return members.back().value.end = text_.skip_value(at);
    });
    if (end == JsonText::kFailed || text_.skip_space(end) != text_.size()) return std::nullopt;
    return members;
  }

  /// {"int": 1} or {"int": 1, "string": null}, as Avro's tools and decant write a union. Unless
  /// `exactly`, that may have been an earlier version of it, with other or narrower branches.
  bool unwrap_member(const std::vector<Member>& members, Value& value, bool exactly) const {
    const auto is_known = [&](const Member& member) {
      return branch_named(member.key).has_value();
    };
    if (std::ranges::count(members, false, &Member::is_null) != 1) return false;
    if (exactly && !std::ranges::all_of(members, is_known)) return false;
    const Member& member = *std::ranges::find(members, false, &Member::is_null);
    std::optional<size_t> branch = branch_named(member.key);
    constexpr std::array<std::string_view, 4> kNumbers{"int", "long", "float", "double"};
    for (const auto* wider = std::ranges::find(kNumbers, member.key);
         !branch && wider != kNumbers.end(); ++wider) {
      branch = branch_named(*wider);
    }
    if (!branch) return false;
    const int32_t start = value.marks.before + 1;
    value = {.marks = {.before = start + member.value.before, .end = start + member.value.end},
             .is_json = true,
             .branches = {*branch}};
    return true;
  }

  [[nodiscard]] std::optional<size_t> branch_named(std::string_view name) const {
    const auto found = std::ranges::find_if(
        branches_, [&](const Declared& branch) { return branch.goes_by(name); });
    return found == branches_.end() ? std::nullopt : std::optional(found - branches_.begin());
  }

  /// The lowest rank is tried first.
  [[nodiscard]] std::optional<int> rank_object(const Declared& branch,
                                               const std::vector<Member>& members) const {
    const Type::type id = branch.text_type->id();
    if (id == Type::STRING && plan().rules.syntax == Syntax::kDelimited) return INT32_MAX;
    if (id == Type::MAP) return kMapRank;
    if (id != Type::STRUCT) return std::nullopt;
    auto unknown = static_cast<int>(members.size());
    for (const Declared& field : branch.children) {
      const bool is_there = std::ranges::any_of(
          members, [&](const Member& member) { return field.goes_by(member.key); });
      if (!is_there && !field.default_json) return std::nullopt;
      unknown -= is_there ? 1 : 0;
    }
    return 2 * unknown;
  }

  /// A number goes to the kind that it is written as, and what any text fits comes last.
  static std::optional<int> rank_other(const Declared& branch, std::string_view text,
                                       bool is_json) {
    const Type::type id = branch.text_type->id();
    if (id == Type::STRUCT || id == Type::MAP || (text.empty() && !arrow::is_binary_like(id))) {
      return std::nullopt;
    }
    if (arrow::is_numeric(id) || arrow::is_decimal(id) || id == Type::BOOL) {
      if (is_json && text.starts_with('"')) return 4;
      return arrow::is_integer(id) == (text.find_first_of(".eE") == std::string_view::npos) ? 0 : 1;
    }
    if (id == Type::STRING) return !branch.is_enum() ? 2 : branch.default_symbol ? 5 : 0;
    const bool is_quoted = is_json && text.size() > 1 && text.starts_with('"');
    if (branch.takes_count(is_quoted ? text.substr(1, text.size() - 2) : text)) return 6;
    return id == Type::BINARY || id == Type::FIXED_SIZE_BINARY ? 3 : 0;
  }

  [[nodiscard]] std::pair<std::string, std::string> wrapping_of(size_t branch) const {
    if (!is_union_) return {};
    std::string before = "{";
    std::string after;
    for (size_t i = 0; i < branches_.size(); ++i) {
      const std::string key = (i > 0 ? "," : "") + json_string(branches_[i].name()) + ":";
      (i <= branch ? before : after) += i == branch ? key : key + "null";
    }
    return {before, after + "}"};
  }

  /// Parses the values whose turn it is to try this branch. Returns whether there were any.
  bool attempt(const Cells& cells, std::vector<Value>& values, size_t branch, bool is_json) const {
    std::vector<Value*> chosen;
    std::vector<Marks> marks;
    for (Value& value : values) {
      if (value.branches.empty() || value.branches.back() != branch || value.is_json != is_json)
        continue;
      value.branches.pop_back();
      chosen.push_back(&value);
      marks.push_back(value.marks);
    }
    if (chosen.empty()) return false;

    ColumnPlan own = plan();
    own.declared = &branches_[branch].unfolded();
    own.type = own.declared->text_type;
    const auto parser = is_json ? make_json_cell_parser(own) : make_parser(own);
    std::vector<size_t> misfits;
    parser->append({.text = cells.text,
                    .marks = reinterpret_cast<const int32_t*>(marks.data()),
                    .count = marks.size()},
                   misfits);
    for (const size_t i : misfits) chosen[i] = nullptr;
    const Printed printed = print_values(arrow::MakeArray(parser->finish()), Style::kJson);
    const auto [before, after] = wrapping_of(branch);
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i] == nullptr) continue;
      chosen[i]->printed = before + std::string(printed[i]) + after;
      chosen[i]->branches.clear();
    }
    return true;
  }

  bool is_union_ = plan().declared->is_union();
  std::span<const Declared> branches_ =
      is_union_ ? std::span(plan().declared->children) : std::span(plan().declared, 1);
  JsonText text_;
};

}  // namespace

std::unique_ptr<ColumnParser> make_declared_parser(const ColumnPlan& plan) {
  const Declared* const declared = plan.declared;
  if (declared == nullptr || declared->avro == nullptr) return nullptr;
  if (declared->symbols) return std::make_unique<EnumParser>(plan, *declared->symbols);
  if (declared->repeats == nullptr && !declared->is_union()) return nullptr;
  return std::make_unique<BranchParser>(plan);
}

}  // namespace decant
