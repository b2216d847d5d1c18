#pragma once

// Whether a reader with one Avro schema can read all that a writer with another may write, by the
// rules of Java's SchemaCompatibility.

#include <map>
#include <unordered_map>
#include <vector>

#include "schema/avro_schema.h"

namespace decant {

class Readability {
 public:
  /// A schema that was made from a file's columns has no type names worth comparing.
  explicit Readability(bool compares_names) : compares_names_(compares_names) {}

  /// Each pair is judged once. One that is met again on the way counts as readable.
  bool can_read(const AvroType& reader, const AvroType& writer);

  [[nodiscard]] bool names_match(const AvroType& reader, const AvroType& writer) const;
  /// The branches of the union `reader` that may read `writer`, those of its own kind first.
  std::vector<const AvroType*> candidates(const AvroType& reader, const AvroType& writer);
  /// For each of the reader's fields, the writer's that have its name or an alias of it.
  [[nodiscard]] std::vector<std::vector<const AvroType::Field*>> sources(
      const AvroType& reader, const AvroType& writer) const;

 private:
  using Branches = std::unordered_map<std::string, std::vector<const AvroType*>>;

  bool judge(const AvroType& reader, const AvroType& writer);
  bool judge_record(const AvroType& reader, const AvroType& writer);
  const Branches& branches_of(const AvroType& reader);

  bool compares_names_;
  std::map<std::pair<const AvroType*, const AvroType*>, bool> verdicts_;
  std::unordered_map<const AvroType*, Branches> branches_;
  int depth_ = 0;
};

/// Among types of different kinds.
bool promotes(AvroType::Kind writer, AvroType::Kind reader);

/// Java's check never matches a type in a namespace with one in none by an alias.
bool takes_alias(const AvroType& reader, const AvroType& writer);

/// The writer's symbols that the reader lacks, whether or not it has a default.
std::vector<std::string> unknown_symbols(const AvroType& reader, const AvroType& writer);
bool has_default_symbol(const AvroType& type);

/// Named types can refer to each other in a chain far deeper than their text nests.
void require_depth(int depth);

}  // namespace decant
