#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/buffer.h"
#include "schema/numbered.h"
#include "values/types.h"

namespace decant::records {

/// One field of any depth while records are decoded. Its arrays start as zeros, which stand for
/// absent, and a value goes straight to its slot. So fields may come in any order, or again, and
/// nothing is done for those that do not come. Only the latest slot may be written to.
struct Column {
  enum class Layout : uint8_t {
    kFixed,  ///< A bool takes a byte, and an enum is its int32.
    kBytes,
    kStruct,
    kItems,  ///< A list, or a map with a struct of a key and a value as its one child.
  };

  /// With a child for each field inside. See schema/numbered.h for what the metadata says.
  explicit Column(std::shared_ptr<arrow::Field> field);

  [[nodiscard]] bool has(size_t slot) const { return valid[slot] != 0; }
  /// Says that a struct or a list is there, even if nothing is in it.
  void mark(size_t slot) { valid[slot] = 1; }

  /// These replace an earlier value. The bytes need a Buffer's slack.
  template <class T>
  void put(size_t slot, T value) {
    store(slots.data() + slot * sizeof(T), value);
    mark(slot);
  }
  void put_bytes(size_t slot, const char* bytes, size_t size) {
    text.truncate(text.size() - size_at(slot));
    copy_with_slack(text.extend(size), bytes, size);
    set_size(slot, size);
    mark(slot);
  }

  /// Adds `count` items to the list, and returns the slot of the first in `children[0]`. This takes
  /// memory, so a count that is only claimed must first be held to the bytes that are there.
  size_t add_items(size_t slot, size_t count = 1) {
    Column& items = children[0];
    if (count * item_bytes > *allowance) [[unlikely]]
      refuse_items();
    *allowance -= count * item_bytes;
    if (item_count + count > items.capacity) [[unlikely]]
      grow_items(count);
    set_size(slot, size_at(slot) + count);
    return std::exchange(item_count, item_count + count);
  }

  /// Makes the value absent again, with all that is inside it.
  void clear(size_t slot);

  /// The child for the field of this number, or null if it is not wanted.
  Column* child_numbered(int32_t number);

  /// The memory that one slot takes once it is finished, with those of the fields inside.
  [[nodiscard]] size_t slot_bytes() const;
  /// Has this list, and those inside, take the memory of their items from `bytes`, or else throw.
  void draw_on(size_t& bytes);
  void reserve(size_t wanted);
  /// Hands the first `length` slots over, and holds none afterwards. Fills in what is absent, and
  /// throws for a required field that is, and for a string that is not UTF-8. `present` has a flag
  /// for each slot, unless the struct around is always there.
  DataPtr finish(size_t length, const uint8_t* present = nullptr);

  /// Of bytes or a list.
  [[nodiscard]] uint32_t size_at(size_t slot) const {
    return load<uint32_t>(slots.data() + 4 * (slot + 1));
  }
  void set_size(size_t slot, size_t size) {
    store(slots.data() + 4 * (slot + 1), static_cast<uint32_t>(size));
  }

  Bytes slots;
  Buffer<uint8_t> valid;
  Bytes text;
  std::vector<Column> children;
  size_t item_count = 0;
  size_t item_bytes = 0;
  size_t* allowance = nullptr;
  size_t capacity = 0;
  Layout layout = Layout::kFixed;
  uint32_t width = 0;  ///< Of a slot. A format may change it before the first `reserve`.
  /// Of a map's entries with one key, only the last is kept. True for a map at first.
  bool drops_repeated_keys = false;
  bool may_be_coded = false;  ///< See values/coded.h.
  std::shared_ptr<arrow::Field> field;
  Numbered facts;  ///< With the symbols in order of their numbers.
  /// Where the slots hold something other than the values, as the bytes of a record inside itself.
  /// It gets the array with the field's type and its validity, and replaces the other buffers.
  std::function<void(arrow::ArrayData&)> convert;

 private:
  [[noreturn]] static void refuse_items();
  void grow_items(size_t count);
  DataPtr finish_values(size_t length, const uint8_t* present);
  void finish_children(arrow::ArrayData& data, size_t length, const uint8_t* present);
  DataPtr with_names(const DataPtr& numbers);
  [[nodiscard]] DataPtr with_default(const DataPtr& data) const;

  DataPtr names_;  // Of an enum's symbols.
};

}  // namespace decant::records
