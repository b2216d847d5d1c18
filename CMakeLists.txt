cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG" CACHE STRING "The flags that decant is measured with")
project(decant VERSION 0.1.0 LANGUAGES C CXX)

option(DECANT_PYTHON "Build the Python package" ON)
option(DECANT_TESTS "Add the targets of the unit tests and benchmarks" OFF)
set(DECANT_SANITIZERS "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")
# An active environment's libraries come before the system's.
list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(THREADS_PREFER_PTHREAD_FLAG ON)

find_package(Arrow REQUIRED)
find_package(ArrowAcero REQUIRED)
find_package(Parquet REQUIRED)
foreach(package CLI11 FastFloat fmt hwy Iconv LibLZMA simdjson simdutf Threads zstd)
  find_package(${package} REQUIRED)
endforeach()
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(EXPAT_LIBRARY expat REQUIRED)
find_library(HDF5_LIBRARY hdf5 REQUIRED)
find_library(HDF4_LIBRARY df REQUIRED)
find_library(HDF4_SD_LIBRARY mfhdf REQUIRED)
find_library(BLOSC_LIBRARY blosc REQUIRED)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
find_library(ROARING_LIBRARY roaring REQUIRED)
find_package(Protobuf CONFIG REQUIRED)

add_compile_options(-Wall -Wextra -Wno-array-bounds -Wno-missing-field-initializers -Wno-psabi)
add_link_options(LINKER:--as-needed)
if(DECANT_SANITIZERS)
  add_compile_options(-fsanitize=${DECANT_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DECANT_SANITIZERS})
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
list(REMOVE_ITEM library_sources ${PROJECT_SOURCE_DIR}/src/cli/main.cc)

add_library(decant_library OBJECT ${library_sources})
target_include_directories(decant_library PUBLIC include src)
target_compile_definitions(decant_library PUBLIC
  DECANT_VERSION="${PROJECT_VERSION}"
  # Kernels are built for SSE2, AVX2, AVX-512 with and without VBMI2, and NEON.
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_NEON_BF16)")
target_link_libraries(decant_library PUBLIC
  Arrow::arrow_shared ArrowAcero::arrow_acero_shared ArrowCompute::arrow_compute_shared
  Parquet::parquet_shared FastFloat::fast_float fmt::fmt hwy::hwy
  hwy::hwy_contrib Iconv::Iconv LibLZMA::LibLZMA simdjson::simdjson simdutf::simdutf
  Threads::Threads zstd::libzstd_shared ${ISAL_LIBRARY} ${LZ4_LIBRARY} ${EXPAT_LIBRARY}
  ${HDF5_LIBRARY} ${HDF4_SD_LIBRARY} ${HDF4_LIBRARY} ${BLOSC_LIBRARY}
  ${BZIP2_LIBRARY} ${ROARING_LIBRARY} protobuf::libprotobuf PRIVATE CLI11::CLI11)
target_precompile_headers(decant_library PRIVATE
  <algorithm> <functional> <map> <memory> <mutex> <optional> <span> <string> <unordered_map> <vector>
  <arrow/array.h> <arrow/record_batch.h> <arrow/type.h> <fmt/format.h>)

# One shared library serves C++ programs, the command and the Python module.
add_library(decant_shared SHARED)
set_target_properties(decant_shared PROPERTIES OUTPUT_NAME decant EXPORT_NAME decant
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(decant_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(decant_shared INTERFACE cxx_std_20)
target_link_libraries(decant_shared PRIVATE decant_library PUBLIC Arrow::arrow_shared)
target_link_options(decant_shared PRIVATE LINKER:-Bsymbolic-functions)
if(NOT DECANT_SANITIZERS)  # Their functions are in the program.
  target_link_options(decant_shared PRIVATE LINKER:--no-undefined)
endif()

add_executable(decant src/cli/main.cc)
target_include_directories(decant PRIVATE src)
target_link_libraries(decant PRIVATE decant_shared)

include(cmake/install.cmake)
if(DECANT_PYTHON)
  add_subdirectory(python)
endif()

if(NOT DECANT_TESTS)
  return()
endif()

find_package(GTest REQUIRED)
find_package(Snappy REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
file(GLOB unit_test_sources CONFIGURE_DEPENDS tests/unit/*.cc)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_test_sources})
target_link_libraries(unit_tests PRIVATE decant_library GTest::gtest_main Snappy::snappy
  ${THRIFT_LIBRARY})

add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/fuzzer.cc)
target_link_libraries(fuzzer PRIVATE decant_library)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

add_executable(bare_arrow EXCLUDE_FROM_ALL bench/bare_arrow.cc)
target_link_libraries(bare_arrow PRIVATE Arrow::arrow_shared)
