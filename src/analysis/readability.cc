#include "analysis/readability.h"

#include <algorithm>
#include <unordered_set>

#include "decant/error.h"

namespace decant {
namespace {

using Kind = AvroType::Kind;

/// Apart from any name, since it holds a space.
std::string key_of(Kind kind) { return " " + std::to_string(static_cast<int>(kind)); }

}  // namespace

bool promotes(Kind writer, Kind reader) {
  if (writer >= Kind::kInt && reader <= Kind::kDouble) return writer < reader;
  return (writer == Kind::kString && reader == Kind::kBytes) ||
         (writer == Kind::kBytes && reader == Kind::kString);
}

std::vector<std::string> unknown_symbols(const AvroType& reader, const AvroType& writer) {
  const std::unordered_set<std::string_view> known(reader.symbols.begin(), reader.symbols.end());
  std::vector<std::string> unknown = writer.symbols;
  std::erase_if(unknown, [&](const std::string& symbol) { return known.contains(symbol); });
  return unknown;
}

bool takes_alias(const AvroType& reader, const AvroType& writer) {
  return writer.name.contains('.') || !reader.name.contains('.');
}

bool has_default_symbol(const AvroType& type) {
  return std::ranges::contains(type.symbols, type.default_symbol);
}

void require_depth(int depth) {
  if (depth > 3000) throw Error("the schemas nest over 3,000 levels deep");
}

bool Readability::names_match(const AvroType& reader, const AvroType& writer) const {
  if (!compares_names_ || !reader.is_named()) return true;
  return takes_alias(reader, writer) ? reader.answers_to(writer)
                                     : reader.short_name() == writer.short_name();
}

const Readability::Branches& Readability::branches_of(const AvroType& reader) {
  const auto [entry, is_new] = branches_.try_emplace(&reader);
  if (!is_new) return entry->second;
  for (const AvroType* branch : reader.branches) {
    const std::string kind = key_of(branch->kind);
    if (!branch->is_named() || !compares_names_) {
      entry->second[kind].push_back(branch);
      continue;
    }
    entry->second[kind + " " + std::string(branch->short_name())].push_back(branch);
    for (const std::string& alias : branch->aliases)
      entry->second[kind + "=" + alias].push_back(branch);
  }
  return entry->second;
}

std::vector<const AvroType*> Readability::candidates(const AvroType& reader,
                                                     const AvroType& writer) {
  const Branches& branches = branches_of(reader);
  std::vector<const AvroType*> found;
  const auto add = [&](const std::string& key) {
    if (const auto entry = branches.find(key); entry != branches.end()) {
      found.append_range(entry->second);
    }
  };
  const std::string kind = key_of(writer.kind);
  add(kind);
  if (writer.is_named()) {
    add(kind + " " + std::string(writer.short_name()));
    add(kind + "=" + writer.name);
    std::erase_if(found, [&](const AvroType* branch) { return !names_match(*branch, writer); });
  } else {
    for (const AvroType* branch : reader.branches) {
      if (promotes(writer.kind, branch->kind)) found.push_back(branch);
    }
  }
  return found;
}

std::vector<std::vector<const AvroType::Field*>> Readability::sources(
    const AvroType& reader, const AvroType& writer) const {
  // Made-up field names are only stand-ins for the columns' own.
  std::unordered_map<std::string_view, const AvroType::Field*> by_name;
  std::unordered_map<std::string_view, const AvroType::Field*> by_label;
  for (const AvroType::Field& field : writer.fields) {
    by_name.emplace(field.name, &field);
    if (!compares_names_) by_label.emplace(field.label, &field);
  }
  std::vector<std::vector<const AvroType::Field*>> all;
  for (const AvroType::Field& field : reader.fields) {
    std::vector<const AvroType::Field*>& found = all.emplace_back();
    const auto add = [&](const std::string& name, const std::string& label) {
      const AvroType::Field* source = by_label[label];
      if (source == nullptr) source = by_name[name];
      const bool is_other_column = !compares_names_ && source != nullptr && name != label &&
                                   source->name != source->label && source->label != label;
      if (source != nullptr && !is_other_column && !std::ranges::contains(found, source)) {
        found.push_back(source);
      }
    };
    add(field.name, field.label);
    for (const std::string& alias : field.aliases) add(alias, alias);
  }
  return all;
}

bool Readability::can_read(const AvroType& reader, const AvroType& writer) {
  const auto [entry, is_new] = verdicts_.try_emplace({&reader, &writer}, true);
  if (is_new) {
    require_depth(++depth_);
    entry->second = judge(reader, writer);
    --depth_;
  }
  return entry->second;
}

bool Readability::judge(const AvroType& reader, const AvroType& writer) {
  if (writer.kind == Kind::kUnion) {
    return std::ranges::all_of(writer.branches,
                               [&](const AvroType* branch) { return can_read(reader, *branch); });
  }
  if (reader.kind == Kind::kUnion) {
    return std::ranges::any_of(candidates(reader, writer),
                               [&](const AvroType* branch) { return can_read(*branch, writer); });
  }
  if (reader.kind != writer.kind) return promotes(writer.kind, reader.kind);
  if (!names_match(reader, writer)) return false;
  switch (reader.kind) {
    case Kind::kFixed: return reader.size == writer.size;
    case Kind::kEnum: return has_default_symbol(reader) || unknown_symbols(reader, writer).empty();
    case Kind::kArray:
    case Kind::kMap: return can_read(*reader.items, *writer.items);
    case Kind::kRecord: return judge_record(reader, writer);
    default: return true;
  }
}

bool Readability::judge_record(const AvroType& reader, const AvroType& writer) {
  for (size_t i = 0; const auto& found : sources(reader, writer)) {
    const AvroType::Field& field = reader.fields[i++];
    if (found.empty() ? !field.default_json
                      : found.size() > 1 || !can_read(*field.type, *found[0]->type)) {
      return false;
    }
  }
  return true;
}

}  // namespace decant
