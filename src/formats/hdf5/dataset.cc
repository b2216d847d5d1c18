#include "formats/hdf5/dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "core/limits.h"
#include "core/strings.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/driver.h"
#include "formats/hdf5/elsewhere.h"

namespace decant::hdf5 {
namespace {

Addresses addresses_of(hid_t dataset) {
  const Id file(H5Iget_file_id(dataset));
  const Id creation(H5Fget_create_plist(file));
  Addresses addresses{.source = origin_of(dataset).source};
  hsize_t user_block = 0;
  checked(H5Pget_userblock(creation, &user_block));
  checked(H5Pget_sizes(creation, &addresses.address_size, &addresses.length_size));
  addresses.base = user_block;
  return addresses;
}

/// The empty string, which netCDF declares, is what zeros stand for anyway.
bool has_own_fill(hid_t creation, hid_t type) {
  H5D_fill_value_t state{};
  checked(H5Pfill_value_defined(creation, &state));
  if (state != H5D_FILL_VALUE_USER_DEFINED) return false;
  if (checked(H5Tis_variable_str(type)) == 0) return true;
  char* text = nullptr;
  checked(H5Pget_fill_value(creation, type, static_cast<void*>(&text)));
  const bool is_empty = text == nullptr || *text == '\0';
  H5free_memory(text);
  return !is_empty;
}

}  // namespace

struct Dataset::Band {
  explicit Band(int64_t place) : index(place) {}

  int64_t index;
  std::mutex mutex;
  bool is_read = false;
  Loaded values;
};

Extent::Extent(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  shape.resize(checked(H5Sget_simple_extent_ndims(space)));
  std::vector<hsize_t> most(shape.size());
  checked(H5Sget_simple_extent_dims(space, shape.data(), most.data()));
  if (shape.empty()) {
    rows = H5Sget_simple_extent_type(space) == H5S_SCALAR ? 1 : 0;
    return;
  }
  if (shape[0] >> 62 != 0) throw Error("the file is damaged: a data set has a false size");
  rows = static_cast<int64_t>(shape[0]);
  grows_sideways = most[0] != H5S_UNLIMITED && std::ranges::count(most, H5S_UNLIMITED) == 1;
}

bool has_link(hid_t group, const std::string& name) {
  return checked(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0;
}

Id open_node(hid_t from, const std::string& path) {
  return Id(H5Oopen(from, path.c_str(), H5P_DEFAULT));
}

Dataset::Dataset(Id id)
    : id_(std::move(id)),
      creation_(H5Dget_create_plist(id_)),
      type_(H5Dget_type(id_)),
      extent_(id_),
      file_(addresses_of(id_)),
      filters_(filters_of(creation_)) {
  if (H5Pget_layout(creation_) == H5D_CHUNKED) {
    chunk_shape_.resize(rank());
    const int sides = H5Pget_chunk(creation_, static_cast<int>(rank()), chunk_shape_.data());
    if (rank() == 0 || std::cmp_not_equal(sides, rank()) || std::ranges::contains(chunk_shape_, 0))
      throw Error("the file is damaged: a data set's chunks do not fit its shape");
  }
  try {
    find_values();
  } catch (const Error& error) {
    refusal_ = error;
  }
  const bool is_pytables = is_by_pytables(id_);
  Form element = form_in_memory(type_, is_pytables);
  route_ = choose_route(element);
  if (route_ != Route::kLibrary && element.is_variable) {
    element = form_of(type_, {static_cast<int64_t>(file_.address_size), is_pytables});
  }
  element_size_ = element.size;
  row_ = Form::array(std::move(element), std::span(extent_.shape).subspan(rank() > 0 ? 1 : 0));
}

void Dataset::find_values() {
  for (const ChunkFilter& filter : filters_) {
    if (is_own_filter(filter.id) || H5Zfilter_avail(filter.id) > 0) continue;
    const std::string_view name = filter_name(filter.id);
    throw Error(fmt::format("the values need filter {}{}, which decant does not have", filter.id,
                            name.empty() ? "" : fmt::format(" ({})", name)),
                "`h5repack -f GZIP=1` rewrites the file, given that filter's plug-in");
  }
  if (H5Pget_layout(creation_) == H5D_VIRTUAL) require_sources(id_, creation_);
  external_ = external_storage(id_, creation_);
}

Dataset::Route Dataset::choose_route(const Form& element) const {
  if (element.has_odd_number || element.has_reference || file_.address_size > 8 ||
      file_.length_size > 8) {
    return Route::kLibrary;
  }
  if (chunk_shape_.empty()) {
    const bool has_address =
        H5Pget_layout(creation_) == H5D_CONTIGUOUS && H5Dget_storage_size(id_) > 0;
    return has_address ? Route::kContiguous : Route::kLibrary;
  }
  unsigned options = 0;
  checked(H5Pget_chunk_opts(creation_, &options));
  // The library lists the chunks of a data set that grows sideways with false corners.
  const bool is_plain = options == 0 && !extent_.grows_sideways &&
                        std::ranges::all_of(filters_, is_own_filter, &ChunkFilter::id) &&
                        !(element.is_variable && has_own_fill(creation_, type_));
  return is_plain ? Route::kChunks : Route::kLibrary;
}

/// A few bytes can claim any number of fill values.
void Dataset::require_mostly_written() const {
  const double claimed = static_cast<double>(rows()) * static_cast<double>(std::max(row_.size, 1L));
  if (claimed <= 1e9) return;
  auto written = static_cast<double>(H5Dget_storage_size(id_));
  if (!chunk_shape_.empty()) {
    hsize_t chunks = 0;
    checked(H5Dget_num_chunks(id_, Id(H5Dget_space(id_)), &chunks));
    written = static_cast<double>(chunks) * static_cast<double>(element_size_);
    for (size_t i = 0; i < rank(); ++i)
      written *= static_cast<double>(std::min(chunk_shape_[i], extent_.shape[i]));
  } else if (H5Pget_layout(creation_) == H5D_VIRTUAL) {
    if (origin_of(id_).follows_links) return;
    written = static_cast<double>(file_size());
  }
  if (claimed <= 100 * written) return;
  throw Error(
      fmt::format("the data set claims {}, and under 1% of it was written; decant does not "
                  "fill in more than 1 GB of such a one",
                  counted(rows(), "row")));
}

/// A band is held whole, with a whole chunk beside it, however little of them is stored.
void Dataset::require_bounded_band(int64_t chunk_rows) const {
  if (H5Pget_layout(creation_) == H5D_VIRTUAL && origin_of(id_).follows_links) return;
  auto chunk = static_cast<double>(element_size_);
  for (const hsize_t side : chunk_shape_) chunk *= static_cast<double>(side);
  const double band =
      static_cast<double>(std::min(chunk_rows, rows())) * static_cast<double>(row_.size);
  const int64_t stored = file_size();
  if (std::max(band, chunk) > static_cast<double>(most_expanded(stored))) {
    refuse_expansion(chunk_shape_.empty() ? "a row" : "a row of chunks", stored);
  }
}

void Dataset::prepare() {
  if (refusal_) throw Error(*refusal_);
  const Turn turn;
  require_mostly_written();
  const int64_t chunk_rows = chunk_shape_.empty() ? 1 : static_cast<int64_t>(chunk_shape_[0]);
  if (route_ != Route::kContiguous) require_bounded_band(chunk_rows);
  if (route_ == Route::kContiguous) {
    address_ = external_ ? 0 : H5Dget_offset(id_);
    if (row_.size > 0 && std::cmp_less(H5Dget_storage_size(id_) / row_.size, rows())) {
      throw Error("the file is damaged: a data set is larger than its storage");
    }
  } else if (external_) {
    throw Error("decant reads only the usual types from external storage");
  } else if (route_ == Route::kChunks) {
    std::string fill(element_size_, '\0');
    if (has_own_fill(creation_, type_)) checked(H5Pget_fill_value(creation_, type_, fill.data()));
    grid_.emplace(id_, ChunkGrid::Plan{extent_.shape, chunk_shape_, filters_, fill}, file_);
  }
  const int64_t worthwhile = row_.is_variable ? 256 : (1 << 20) / std::max(row_.size, 1L);
  band_rows_ = chunk_rows * (grid_ ? 1 : std::max(worthwhile / chunk_rows, 1L));
}

void Dataset::read_band(int64_t index, Loaded& out) const {
  if (grid_) return grid_->read_band(index, out.bytes);
  const int64_t rows_in_band = std::min(band_rows_, rows() - index * band_rows_);
  out.bytes.clear();
  out.bytes.fill(rows_in_band * row_.size, 0);
  const Turn turn;
  const Id space(H5Dget_space(id_));
  Id memory_space = space;
  if (rank() > 0) {
    std::vector<hsize_t> corner(rank());
    std::vector<hsize_t> sides = extent_.shape;
    corner[0] = index * band_rows_;
    sides[0] = rows_in_band;
    checked(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, corner.data(), nullptr, sides.data(), nullptr));
    memory_space = Id(H5Screate_simple(static_cast<int>(rank()), sides.data(), nullptr));
  }
  checked(H5Dread(id_, type_, memory_space, space, H5P_DEFAULT, out.bytes.data()));
  if (row_.is_variable || row_.has_reference) out.own(type_, memory_space);
}

Dataset::Cursor::Cursor(Dataset& dataset, int64_t first, int64_t count, std::shared_ptr<Band>& last)
    : dataset_(&dataset) {
  if (count == 0) return;
  if (dataset.band_rows_ == 0) dataset.prepare();
  if (dataset.route_ == Route::kContiguous) return;
  if (last && last->index == first / dataset.band_rows_) bands_.push_back(last);
  const int64_t index = (first + count - 1) / dataset.band_rows_;
  if (!last || last->index != index) last = std::make_shared<Band>(index);
  last_ = last;
}

const char* Dataset::Cursor::band_bytes(int64_t index) {
  if (bands_.empty() || bands_.back()->index < index) {
    bands_.push_back(index == last_->index ? last_ : std::make_shared<Band>(index));
  }
  Band& band = *bands_[index - bands_[0]->index];
  const std::scoped_lock lock(band.mutex);
  if (!band.is_read) dataset_->read_band(index, band.values);
  band.is_read = true;
  return band.values.bytes.data();
}

void Dataset::Cursor::move_to(int64_t first, int64_t count) {
  const Dataset& dataset = *dataset_;
  const int64_t size = dataset.row_.size;
  const int64_t end = first + count;
  count_ = count;
  heap_ = Heap(dataset.route_ == Route::kLibrary ? nullptr : &dataset.file_);
  rows_ = joined_.reset(0);
  if (count * size == 0) return;
  if (dataset.route_ == Route::kContiguous) {
    const Addresses values{dataset.external_ ? dataset.external_ : dataset.file_.source};
    values.read(dataset.address_ + first * size, count * size, joined_);
    rows_ = joined_.data();
    return;
  }
  const int64_t band_rows = dataset.band_rows_;
  std::erase_if(bands_, [&](const auto& band) { return band->index < first / band_rows; });
  for (int64_t row = first; row < end;) {
    const int64_t some = std::min(band_rows - row % band_rows, end - row);
    rows_ = band_bytes(row / band_rows) + row % band_rows * size;
    if (some == count) return;
    joined_.append({rows_, static_cast<size_t>(some * size)});
    row += some;
  }
  rows_ = joined_.data();
}

DataPtr Dataset::Cursor::values(const Form& form) {
  return unpack(form, rows_ + form.offset, dataset_->row_.size, count_, heap_);
}

}  // namespace decant::hdf5
