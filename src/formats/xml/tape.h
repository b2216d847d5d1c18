#pragma once

// The rows of a block as one array of nodes, in the document's order, with their text in one
// buffer.

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/buffer.h"
#include "values/cells.h"

namespace decant::xml {

/// An element or an attribute. An element's attributes and children follow it.
struct Node {
  enum class Kind : uint8_t {
    kElement,
    kAttribute,
    kEmptyList,   ///< See kEmptyListInstruction.
    kMarkupOnly,  ///< An attribute that is no data: xmlns, or xsi:nil.
  };
  enum Trait : uint8_t {
    kMembers = 1,   ///< It has attributes that are data, children or empty lists.
    kChildren = 2,  ///< Elements.
    kText = 4,      ///< Its `text` is more than spaces, or has a CDATA section.
    kTails = 8,     ///< So has the `tail` of a child.
    kNil = 16,      ///< It says so, and has neither text nor children.
  };

  [[nodiscard]] bool has(uint8_t any) const { return (traits & any) != 0; }
  [[nodiscard]] bool is_mixed() const { return has(kChildren) && has(kText | kTails); }
  [[nodiscard]] bool is_null() const { return has(kNil) && !has(kMembers); }

  int32_t name = 0;
  int32_t size = 1;  ///< In nodes, with all that lies inside it.
  Marks text;        ///< Up to its first child.
  Marks tail;        ///< From its end to the next tag.
  Kind kind = Kind::kElement;
  uint8_t traits = 0;
};

/// Calls `visit` for each attribute and child that is data, for as long as it returns true.
template <class Visit>
bool for_each_member(const Node& element, Visit visit) {
  for (const Node* at = &element + 1; at < &element + element.size; at += at->size) {
    if (at->kind != Node::Kind::kMarkupOnly && !visit(*at)) return false;
  }
  return true;
}

/// Numbers the names of one part. Each remembers which one followed it, and that is tried first.
class NameTable {
 public:
  struct Name {
    std::string written;
    std::string key;  ///< As a field's name: with "@" for an attribute, and without escapes.
    bool is_attribute = false;
    bool is_declaration = false;
    bool may_be_nil = false;  ///< It is xsi:nil, if its prefix stands for that namespace.
    int32_t next = 0;
  };

  int32_t number(const char* written, bool is_attribute) {
    const int32_t expected = last_->next;
    Name& name = *names_[expected];
    if (name.is_attribute != is_attribute || std::strcmp(name.written.c_str(), written) != 0) {
      return look_up(written, is_attribute);
    }
    last_ = &name;
    return expected;
  }
  [[nodiscard]] int32_t size() const { return static_cast<int32_t>(names_.size()); }
  const Name& operator[](int32_t number) const { return *names_[number]; }

 private:
  int32_t look_up(std::string_view written, bool is_attribute);

  std::deque<Name> held_{Name{}};  // The first has no name, and so never matches.
  std::vector<Name*> names_{&held_.front()};
  std::array<std::unordered_map<std::string_view, int32_t>, 2> numbers_;
  Name* last_ = names_[0];
};

class Tape {
 public:
  struct Row {
    int32_t node;
    int32_t begin;  ///< In the block.
    int32_t end;
  };

  Tape() { clear(); }
  /// The names stay.
  void clear();

  [[nodiscard]] const char* text() const { return text_.data(); }
  [[nodiscard]] std::string_view view(Marks cell) const {
    return {text() + cell.before + 1, static_cast<size_t>(cell.end - cell.before - 1)};
  }
  /// Without the spaces and line ends around it.
  [[nodiscard]] Marks trimmed(Marks cell) const;

  /// Adds to the cell that `end_cell` ends. Views of the text do not outlast it.
  void append(std::string_view text);
  Marks end_cell() {
    const Marks cell{.before = cell_start_, .end = static_cast<int32_t>(text_.size())};
    // The quote before it makes an empty cell the empty string.
    if (cell.end > cell.before + 1) {
      cell_start_ = cell.end;
      text_.push('"');
    }
    return cell;
  }
  Marks add_cell(std::string_view text) {
    append(text);
    return end_cell();
  }

  /// The content of `element`, written out again.
  [[nodiscard]] std::string markup_in(const Node& element) const;

  NameTable names;
  Buffer<Node> nodes;
  std::vector<Row> rows;

 private:
  void append_content(const Node& element, std::string& out) const;

  Bytes text_;
  int32_t cell_start_ = 0;
};

}  // namespace decant::xml
