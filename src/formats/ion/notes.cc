#include "formats/ion/notes.h"

#include <algorithm>

#include "core/check.h"
#include "formats/ion/convention.h"
#include "formats/ion/text_cursor.h"
#include "formats/ion/text_emitter.h"

namespace decant::ion {
namespace {

Tree parse_tree(std::string_view text) {
  Tree tree{};
  read_lone_value(text,
                  [&](TextCursor& cursor, const Value& value) { tree = read_tree(cursor, value); });
  return tree;
}

}  // namespace

void NoteText::add_annotations(std::span<const Symbol> annotations) {
  if (begin_term()) TextEmitter(text_).begin_annotated(annotations);
}

void NoteText::add(std::string_view term) {
  if (!begin_term()) return;
  text_.append_text(term);
  text_.push(' ');
}

void NoteText::add(std::string_view term, int64_t number) {
  if (!begin_term()) return;
  add(term);
  TextEmitter(text_).integer(Number::of(number));
  text_.push(' ');
}

void NoteText::add_null(Type type) {
  if (!begin_term()) return;
  TextEmitter(text_).null(type);
  text_.push(' ');
}

void NoteText::add_name(Symbol name) {
  if (!begin_term()) return;
  add("name");
  TextEmitter(text_).symbol(name);
  text_.push(' ');
}

void NoteText::insert(size_t mark, std::string_view text) {
  const size_t size = text_.size() - mark;
  text_.extend(text.size());
  std::memmove(&text_[mark + text.size()], &text_[mark], size);
  std::ranges::copy(text, &text_[mark]);
}

void NoteText::end_terms(size_t mark) {
  if (!is_kept_) return;
  if (text_.size() == mark) text_.push(' ');
  text_.back() = ')';
  insert(mark, "(");
}

void NoteText::end_field(size_t mark, std::string_view name, int order) {
  constexpr size_t kLongestNote = size_t{64} << 20;
  if (text_.size() > kLongestNote) refuse("a row's note would be over 64 MB");
  scratch_.clear();
  TextEmitter(scratch_).name({.text = name});
  insert(mark, scratch_.bytes());
  text_.push(',');
  fields_.push_back({.order = order, .begin = mark, .end = text_.size()});
}

void NoteText::end_fields(size_t mark) {
  const auto own = std::ranges::subrange(std::ranges::lower_bound(fields_, mark, {}, &Field::begin),
                                         fields_.end());
  if (!std::ranges::is_sorted(own, {}, &Field::order)) {
    std::ranges::sort(own, {}, &Field::order);
    scratch_.clear();
    for (const Field& field : own)
      scratch_.append_text(text().substr(field.begin, field.end - field.begin));
    std::ranges::copy(scratch_, &text_[mark]);
  }
  fields_.erase(own.begin(), own.end());
  text_.back() = '}';
  insert(mark, "{");
  text_.push(' ');
}

Note::Note(const Tree& tree) {
  using enum Timestamp::Precision;
  if (!tree.is(Type::kSexp)) refuse("it is no s-expression");
  for (const auto& text : tree.annotations) {
    annotations.push_back(text ? Symbol{.text = *text} : kUnknownSymbol);
  }
  for (auto term = tree.children.begin(); term != tree.children.end(); ++term) {
    const std::string_view word = term->is(Type::kSymbol) ? term->text : std::string_view();
    const auto argument = [&](Type wanted) -> const Tree& {
      ++term;
      if (term == tree.children.end() || !term->is(wanted)) refuse("a term lacks its argument");
      return *term;
    };
    if (term->is_null) {
      is_null = true;
      type = term->type;
    } else if (term->is(Type::kStruct)) {
      for (const Tree& child : term->children) {
        places.emplace(child.name, children.size());
        children.emplace_back(child);
      }
    } else if (word == "int" || word == "symbol" || word == "clob" || word == "sexp") {
      type = static_cast<Type>(std::ranges::find(kTypeNames, word) - kTypeNames.begin());
    } else if (word == "year" || word == "month" || word == "minute") {
      precision = word == "year" ? kYear : word == "month" ? kMonth : kMinute;
    } else if (word == "scale" || word == "digits" || word == "offset") {
      (word == "scale"    ? scale
       : word == "digits" ? digits
                          : offset) =
          std::clamp(argument(Type::kInt).number, -2 * Number::kLargestExponent,
                     2 * Number::kLargestExponent);
    } else if (word == "literal" || word == "negative") {
      (word == "literal" ? is_literal : is_negative) = true;
    } else if (word == "name") {
      const Tree& symbol = argument(Type::kSymbol);
      name = {.text = symbol.text, .is_unknown = symbol.is_unknown};
    } else {
      refuse("it has an unknown term");
    }
  }
}

const Note* Note::inside(const std::string& key) const {
  const auto found = places.find(key);
  return found == places.end() ? nullptr : &children[found->second];
}

NoteCache::Parsed::Parsed(std::string_view text) : tree(parse_tree(text)), note(tree) {}

const Note& NoteCache::parse(std::string_view text) {
  constexpr size_t kMostKnown = 1024;
  if (known_.size() > kMostKnown) known_.clear();
  try {
    return known_.try_emplace(key_.assign(text), text).first->second.note;
  } catch (const Error& error) {
    throw Error(Problem{.reason = "this is no note of Ion's: " + error.problem().reason,
                        .hint = "--rename gives the column another name",
                        .column = kNotesColumn,
                        .text = std::string(text)});
  }
}

}  // namespace decant::ion
