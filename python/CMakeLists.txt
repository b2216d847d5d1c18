find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The build folder holds the package as it is imported: the module, and links to the sources.
set(package ${CMAKE_CURRENT_BINARY_DIR}/decant)

file(GLOB module_sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(decant_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN decant
  ${module_sources})
set_target_properties(decant_python PROPERTIES OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(decant_python PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(decant_python PRIVATE DECANT_VERSION="${PROJECT_VERSION}")
target_link_libraries(decant_python PRIVATE decant_shared)

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true decant/*)
list(FILTER entries EXCLUDE REGEX "__pycache__$")
foreach(entry ${entries})
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/python_package.cmake)
