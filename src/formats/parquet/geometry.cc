#include "formats/parquet/geometry.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include "values/types.h"

namespace decant {
namespace {

constexpr const char* kName = "geoarrow.wkb";

/// Well-known binary, with GeoArrow's description of it kept as it came.
class GeometryType final : public arrow::ExtensionType {
 public:
  GeometryType(TypePtr storage, std::string description)
      : ExtensionType(std::move(storage)), description_(std::move(description)) {}

  [[nodiscard]] std::string extension_name() const override { return kName; }
  [[nodiscard]] std::string Serialize() const override { return description_; }
  [[nodiscard]] bool ExtensionEquals(const ExtensionType& other) const override {
    return other.extension_name() == kName && other.Serialize() == description_ &&
           other.storage_type()->Equals(storage_type());
  }
  [[nodiscard]] ArrayPtr MakeArray(std::shared_ptr<arrow::ArrayData> data) const override {
    return std::make_shared<arrow::ExtensionArray>(data);
  }
  [[nodiscard]] arrow::Result<TypePtr> Deserialize(TypePtr storage,
                                                   const std::string& description) const override {
    return std::make_shared<GeometryType>(std::move(storage), description);
  }

 private:
  std::string description_;
};

}  // namespace

void register_geometry_type() {
  std::ignore = arrow::RegisterExtensionType(std::make_shared<GeometryType>(arrow::binary(), ""));
}

bool is_geometry(const arrow::DataType& type) {
  return is_extension(type, kName) && type.storage_id() == arrow::Type::BINARY;
}

}  // namespace decant
