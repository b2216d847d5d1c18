#pragma once

#include <cstdint>
#include <string_view>

namespace decant::hdf5 {

/// HDF5's checksum, of big-endian words. A sum that is a multiple of 65,535 is that number, unless
/// it is zero.
uint32_t fletcher32(std::string_view bytes);

}  // namespace decant::hdf5
