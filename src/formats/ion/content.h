#pragma once

// What can be done with any value of either cursor. A cursor has:
//
//   has_more()           whether another value is at the top, or in the list of rows
//   read()               the next scalar, or the start of a container, whose content must follow:
//   items(type, visit)   calls `visit()` for each item, which reads or skips it
//   fields(visit)        likewise `visit(name)`
//   skip_content()       passes over it quickly, and may miss what is wrong inside
//   skip()               likewise, for a whole value
//   load()               what the row has had so far
//   end_row()            follows each value that `has_more` announced

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/ion/value.h"

namespace decant::ion {

/// A small value in memory: a symbol table or a note.
struct Tree {
  [[nodiscard]] bool is(Type wanted) const { return type == wanted && !is_null; }
  /// The first field of this name and type, if any.
  [[nodiscard]] const Tree* find(std::string_view field, Type wanted) const {
    for (const Tree& child : children) {
      if (child.name == field && child.is(wanted)) return &child;
    }
    return nullptr;
  }

  Type type;
  bool is_null;
  bool is_unknown;
  int64_t number = 0;  ///< An integer, held to the range of int64.
  std::string name;
  std::string text;
  std::vector<std::optional<std::string>> annotations;  ///< Nothing for one of unknown text.
  std::vector<Tree> children;
};

template <class Cursor>
Tree read_tree(Cursor& cursor, const Value& value) {
  Tree tree{.type = value.type, .is_null = value.is_null, .is_unknown = value.is_unknown};
  for (const Symbol& annotation : value.annotations) {
    tree.annotations.emplace_back();
    if (!annotation.is_unknown) tree.annotations.back() = annotation.text;
  }
  if (value.is(Type::kInt)) {
    const Number& number = value.number;
    tree.number = !number.is_long() ? number.coefficient()
                  : number.negative ? INT64_MIN
                                    : INT64_MAX;
  } else if (value.is(Type::kString) || value.is(Type::kSymbol)) {
    tree.text = value.text;
  } else if (value.is(Type::kStruct)) {
    cursor.fields([&](Symbol name) {
      std::string own_name(name.text);
      tree.children.push_back(read_tree(cursor, cursor.read()));
      tree.children.back().name = std::move(own_name);
    });
  } else if (value.has_content()) {
    cursor.items(value.type, [&] { tree.children.push_back(read_tree(cursor, cursor.read())); });
  }
  return tree;
}

/// Reads through the content, so that anything wrong in it is found.
template <class Cursor>
void check_content(Cursor& cursor, const Value& value) {
  if (value.is(Type::kStruct)) {
    cursor.fields([&](Symbol /*name*/) { check_content(cursor, cursor.read()); });
  } else if (value.has_content()) {
    cursor.items(value.type, [&] { check_content(cursor, cursor.read()); });
  }
}

/// All of the value but its own annotations.
template <class Cursor, class Emitter>
void copy_value(Cursor& cursor, const Value& value, Emitter& emitter) {
  const Type type = value.type;
  if (value.is_null) return emitter.null(type);
  switch (type) {
    case Type::kBool: return emitter.boolean(value.truth);
    case Type::kInt: return emitter.integer(value.number);
    case Type::kFloat: return emitter.real(value.real);
    case Type::kDecimal: return emitter.decimal(value.number);
    case Type::kTimestamp: return emitter.timestamp(value.timestamp);
    case Type::kSymbol: return emitter.symbol(value.symbol());
    case Type::kString:
    case Type::kClob:
    case Type::kBlob: return emitter.bytes(type, value.text);
    default: break;
  }
  const auto copy_child = [&] {
    const Value& child = cursor.read();
    const bool is_annotated = !child.annotations.empty();
    const size_t mark = is_annotated ? emitter.begin_annotated(child.annotations) : 0;
    copy_value(cursor, child, emitter);
    if (is_annotated) emitter.end_annotated(mark);
    emitter.end_child(type);
  };
  const size_t mark = emitter.begin(type);
  if (type == Type::kStruct) {
    cursor.fields([&](Symbol name) {
      emitter.name(name);
      copy_child();
    });
  } else {
    cursor.items(type, copy_child);
  }
  emitter.end(type, mark);
}

}  // namespace decant::ion
