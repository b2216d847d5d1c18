#pragma once

// Avro schemas, which serve the Avro format and are the language of schema evolution for every
// other.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace decant {

/// The attribute that keeps a name which Avro forbids, or the name of a union's member.
constexpr std::string_view kAvroLabel = "decant:name";
/// The attribute that says what a string or a long stands for, where Avro has no word for it.
constexpr std::string_view kAvroOriginal = "decant:type";

struct AvroType {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kFixed,
    kEnum,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };

  struct Field {
    std::string name;
    std::string label;  ///< The column's name.
    const AvroType* type = nullptr;
    std::vector<std::string> aliases;
    std::optional<std::string> default_json;
  };

  Kind kind = Kind::kNull;
  std::string name;  ///< With its namespace; for a type without a name, that of its kind.
  std::vector<std::string> aliases;  ///< With their namespaces.
  std::optional<std::string> label;
  std::string original;  ///< Under `kAvroOriginal`.

  std::string logical;  ///< As written, whether or not it is valid.
  int precision = 0;
  int scale = 0;

  int size = 0;  ///< Of a fixed.
  std::vector<std::string> symbols;
  std::optional<std::string> default_symbol;
  std::vector<Field> fields;
  const AvroType* items = nullptr;  ///< Of an array or a map.
  std::vector<const AvroType*> branches;

  [[nodiscard]] bool is_named() const { return kind >= Kind::kFixed && kind <= Kind::kRecord; }
  /// Whether a reader with this named type takes the writer's for it.
  [[nodiscard]] bool answers_to(const AvroType& writer) const {
    return short_name() == writer.short_name() || std::ranges::contains(aliases, writer.name);
  }
  /// Without its namespace.
  [[nodiscard]] std::string_view short_name() const {
    return std::string_view(name).substr(name.rfind('.') + 1);
  }
};

/// A parsed schema. Its types point at each other, in cycles too, and live as long as any copy.
class AvroSchema {
 public:
  /// Throws if the text is no schema. As in Java, it may have comments.
  explicit AvroSchema(std::string_view json);

  [[nodiscard]] const AvroType& root() const { return *root_; }
  /// Without spaces and comments.
  [[nodiscard]] const std::string& json() const { return json_; }

  /// A name or a symbol that Avro forbids, if any. Some writers do not check.
  [[nodiscard]] std::optional<std::string> illegal_name() const;

 private:
  std::shared_ptr<std::deque<AvroType>> types_ = std::make_shared<std::deque<AvroType>>();
  const AvroType* root_ = nullptr;
  std::string json_;
};

/// Reads an .avsc file.
AvroSchema read_avro_schema(const std::string& path);

}  // namespace decant
