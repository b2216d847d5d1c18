#include "formats/hdf5/heap.h"

#include "core/check.h"
#include "formats/allowance.h"

namespace decant::hdf5 {
namespace {

constexpr size_t kMostHeldBytes = size_t{32} << 20;

/// From a Buffer, which has slack.
uint64_t load_unsigned(const char* from, size_t size) {
  return load<uint64_t>(from) & low_bits(8 * size);
}

uint64_t aligned(uint64_t size) { return (size + 7) / 8 * 8; }

[[noreturn]] void refuse_damaged(uint64_t offset) {
  throw Error(Problem{.reason = "the heap of variable-length values is damaged",
                      .offset = static_cast<int64_t>(offset)});
}

}  // namespace

void Addresses::read(uint64_t offset, uint64_t size, Bytes& out) const {
  const auto end = static_cast<uint64_t>(source->size().value_or(0));
  if (offset > end || size > end - offset) {
    throw Error(Problem{.reason = "the file is cut or damaged: values lie beyond its end",
                        .offset = static_cast<int64_t>(std::min(offset, end))});
  }
  source->read_at(static_cast<int64_t>(offset), {out.reset(size), size});
}

std::string_view Heap::contents(const Form& form, const char* pointer) {
  const bool is_text = form.kind == Form::Kind::kText;
  const size_t item_size = is_text ? 1 : form.members[0].size;
  if (file_ == nullptr && is_text) {
    const auto* const text = std::bit_cast<const char*>(load<uintptr_t>(pointer));
    return text == nullptr ? "" : text;
  }
  if (file_ == nullptr) {
    const auto sequence = load<hvl_t>(pointer);
    return {static_cast<const char*>(sequence.p), sequence.len * item_size};
  }
  const size_t size = load<uint32_t>(pointer) * item_size;
  const uint64_t address = load_unsigned(pointer + 4, file_->address_size);
  if (size == 0 || address == 0) return {};
  if (address != address_) turn_to(address);
  const auto place = load<uint32_t>(pointer + 4 + file_->address_size);
  if (place >= current_->objects.size() || current_->objects[place].size() < size) {
    refuse_damaged(file_->base + address);
  }
  Allowance::spend(size);  // Any number of values may point to the same bytes.
  return current_->objects[place].substr(0, size);
}

void Heap::turn_to(uint64_t address) {
  auto found = collections_.find(address);
  if (found == collections_.end()) {
    Collection collection = read_collection(file_->base + address);
    if (held_bytes_ > kMostHeldBytes) {
      collections_.clear();
      held_bytes_ = 0;
    }
    held_bytes_ += collection.bytes.size() + collection.objects.size() * sizeof(std::string_view);
    found = collections_.emplace(address, std::move(collection)).first;
  }
  address_ = address;
  current_ = &found->second;
}

/// The collection and each object in it start with eight bytes and a size. An object's first two
/// are its place, and place 0 is the free space at the end.
Heap::Collection Heap::read_collection(uint64_t offset) const {
  const size_t header = aligned(8 + file_->length_size);
  Collection collection;
  Bytes& bytes = collection.bytes;
  const auto size_at = [&](size_t at) { return load_unsigned(&bytes[at + 8], file_->length_size); };
  file_->read(offset, header, bytes);
  if (!bytes.bytes().starts_with("GCOL\1")) refuse_damaged(offset);
  file_->read(offset, size_at(0), bytes);
  for (size_t at = header; at + header <= bytes.size();) {
    const auto place = load<uint16_t>(&bytes[at]);
    if (place == 0) break;
    const uint64_t size = size_at(at);
    if (size > bytes.size() - at - header) refuse_damaged(offset + at);
    if (place >= collection.objects.size()) collection.objects.resize(place + 1);
    collection.objects[place] = {&bytes[at + header], size};
    at += header + aligned(size);
  }
  return collection;
}

}  // namespace decant::hdf5
