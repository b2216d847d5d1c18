#include "formats/ion/symbols.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/limits.h"
#include "core/strings.h"
#include "decant/error.h"

namespace decant::ion {
namespace {

void append_symbols(const Tree& table, SymbolTexts& texts) {
  const Tree* const list = table.find("symbols", Type::kList);
  if (list == nullptr) return;
  for (const Tree& item : list->children) {
    texts.push_back(item.is(Type::kString) ? std::optional(item.text) : std::nullopt);
  }
}

int64_t version_of(const Tree& table) {
  const Tree* const version = table.find("version", Type::kInt);
  return version == nullptr ? 1 : std::max<int64_t>(version->number, 1);
}

Symbol symbol_of(const std::optional<std::string>& text) {
  return text ? Symbol{.text = *text} : kUnknownSymbol;
}

constexpr const char* kCatalogHint = "--catalog names a file with shared symbol tables";

}  // namespace

void Catalog::add(const Tree& table) {
  const Tree* const name = table.find("name", Type::kString);
  if (name == nullptr || table.annotations.empty() || table.annotations[0] != kSystemSymbols.back())
    return;
  SymbolTexts& texts = tables_[name->text][version_of(table)];
  texts.clear();
  append_symbols(table, texts);
}

const SymbolTexts* Catalog::find(const std::string& name, int64_t version, bool takes_any) const {
  const auto versions = tables_.find(name);
  if (versions == tables_.end()) return nullptr;
  const auto found = versions->second.find(version);
  if (found != versions->second.end()) return &found->second;
  return takes_any ? &versions->second.rbegin()->second : nullptr;
}

Symbol SymbolTable::look_up(uint64_t id) const {
  if (id == 0) return kUnknownSymbol;
  if (id <= kSystemSymbols.size()) return {.text = kSystemSymbols[id - 1]};
  if (id >= first_local_) {
    const uint64_t added = id - first_local_ - shared_count_;
    if (added >= added_.size()) refuse(fmt::format("the symbol ${} is in no symbol table", id));
    return symbol_of(added_[added]);
  }
  const Import& import = std::ranges::upper_bound(*imports_, id, {}, &Import::first)[-1];
  if (import.texts == nullptr || id - import.first >= import.texts->size()) {
    throw Error(fmt::format("the text of symbol ${} is in the shared symbol table {}", id,
                            in_quotes(import.name)),
                kCatalogHint);
  }
  return symbol_of((*import.texts)[id - import.first]);
}

void SymbolTable::add_imports(const Tree& list, const Catalog& catalog) {
  constexpr uint64_t kMostSymbols = uint64_t{1} << 62;
  std::vector<Import> imports;
  for (const Tree& import : list.children) {
    const Tree* const name = import.find("name", Type::kString);
    if (name == nullptr || name->text.empty() || name->text == kSystemSymbols[0]) continue;
    const Tree* const size = import.find("max_id", Type::kInt);
    const bool has_size = size != nullptr && size->number >= 0;
    const SymbolTexts* const texts = catalog.find(name->text, version_of(import), has_size);
    if (texts == nullptr && !has_size) {
      throw Error(
          fmt::format("version {} of the shared symbol table {} is imported without a valid max_id",
                      version_of(import), in_quotes(name->text)),
          kCatalogHint);
    }
    bytes_ += weight_of_symbol(name->text);
    imports.push_back({.first = first_local_, .name = name->text, .texts = texts});
    first_local_ += has_size ? size->number : texts->size();
    if (first_local_ > kMostSymbols) refuse("a symbol table imports more than 2^62 symbols");
  }
  imports_ = std::make_shared<const std::vector<Import>>(std::move(imports));
}

void SymbolTable::apply(const Tree& table, const Catalog& catalog) {
  for (const std::string_view field : {"imports", "symbols"}) {
    if (std::ranges::count(table.children, field, &Tree::name) > 1) {
      refuse(fmt::format("a symbol table has the field '{}' twice", field));
    }
  }
  const Tree* const earlier = table.find("imports", Type::kSymbol);
  if (earlier == nullptr || earlier->text != kSymbolTable) *this = {};
  if (const Tree* const list = table.find("imports", Type::kList)) add_imports(*list, catalog);
  if (const Tree* const list = table.find("symbols", Type::kList)) {
    for (const Tree& item : list->children) bytes_ += weight_of_symbol(item.text);
  }
  if (bytes_ > kLongestRecord) refuse("the symbols in force would take over 256 MB");
  append_symbols(table, added_);
}

SymbolTable SymbolTable::share() {
  shared_bytes_ = bytes_;
  if (added_.empty()) return *this;
  if (!shared_texts_) shared_texts_ = std::make_shared<Texts>();
  const SymbolTexts& texts = shared_texts_->emplace_back(std::exchange(added_, {}));
  if (!shared_ || shared_count_ + texts.size() > shared_->size()) {
    auto larger = std::make_shared<std::vector<Symbol>>(2 * shared_count_ + texts.size());
    if (shared_) std::copy_n(shared_->begin(), shared_count_, larger->begin());
    shared_ = std::move(larger);
  }
  for (const auto& text : texts) (*shared_)[shared_count_++] = symbol_of(text);
  return *this;
}

}  // namespace decant::ion
