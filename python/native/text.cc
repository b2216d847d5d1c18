#include "native/text.h"

namespace decant::python {
namespace {

nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::string bytes_of(const nb::object& object) {
  const auto bytes = nb::borrow<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

}  // namespace

nb::str to_python(std::string_view text) {
  return nb::borrow<nb::str>(
      owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape")));
}

std::string from_python(nb::handle text) {
  return bytes_of(owned(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
}

bool is_path(nb::handle value) {
  return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) ||
         nb::hasattr(value, "__fspath__");
}

std::string path_from(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0)
    throw nb::python_error();
  nb::object bytes = nb::steal(encoded);
  if (bytes_of(bytes).starts_with('~'))
    bytes = nb::module_::import_("os.path").attr("expanduser")(bytes);
  return bytes_of(bytes);
}

Inputs paths_from(nb::handle paths) {
  // An open file is an iterable too, of its lines.
  if (is_path(paths) || nb::hasattr(paths, "read") || !nb::isinstance<nb::iterable>(paths)) {
    return {path_from(paths)};
  }
  Inputs inputs;
  for (const nb::handle path : paths) inputs.push_back(path_from(path));
  return inputs;
}

}  // namespace decant::python
