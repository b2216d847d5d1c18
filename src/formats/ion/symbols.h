#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/ion/content.h"

namespace decant::ion {

/// A table's `symbols`. A slot that holds no string has no text.
using SymbolTexts = std::vector<std::optional<std::string>>;

/// The memory that a symbol or an import takes, roughly.
constexpr size_t weight_of_symbol(std::string_view text) { return text.size() + 64; }

/// The shared symbol tables of `--catalog`.
class Catalog {
 public:
  /// Ignores a value that is no shared symbol table.
  void add(const Tree& table);
  /// That version, or else the latest if `takes_any`; or null.
  [[nodiscard]] const SymbolTexts* find(const std::string& name, int64_t version,
                                        bool takes_any) const;

 private:
  std::map<std::string, std::map<int64_t, SymbolTexts>> tables_;
};

/// What the symbol numbers stand for at one place in a stream. It must not outlast the catalog.
class SymbolTable {
 public:
  [[nodiscard]] Symbol operator[](uint64_t id) const {
    const uint64_t local = id - first_local_;
    return local < shared_count_ ? (*shared_)[local] : look_up(id);
  }

  /// Follows a local symbol table in the stream.
  void apply(const Tree& table, const Catalog& catalog);

  /// A copy for another thread. It takes no time and no room for the symbols that earlier copies
  /// have, so a table may grow all through a stream. Not to be called on a copy.
  SymbolTable share();
  /// The memory that `share` would add to what its copies hold.
  [[nodiscard]] size_t unshared_bytes() const { return bytes_ - shared_bytes_; }

 private:
  struct Import {
    uint64_t first;
    std::string name;
    const SymbolTexts* texts;
  };
  using Texts = std::deque<SymbolTexts>;

  [[nodiscard]] Symbol look_up(uint64_t id) const;
  void add_imports(const Tree& list, const Catalog& catalog);

  uint64_t first_local_ = kSystemSymbols.size() + 1;
  uint64_t shared_count_ = 0;
  size_t bytes_ = 0;
  size_t shared_bytes_ = 0;
  // Never resized: the original fills more of it, or else moves on to a larger one.
  std::shared_ptr<std::vector<Symbol>> shared_;
  std::shared_ptr<Texts> shared_texts_;
  std::shared_ptr<const std::vector<Import>> imports_;
  SymbolTexts added_;  // Since the last `share`.
};

}  // namespace decant::ion
