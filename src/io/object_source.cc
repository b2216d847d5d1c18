#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <mutex>

#include "core/check.h"
#include "core/input_note.h"
#include "io/store.h"
#include "io/unchanged.h"

namespace decant {
namespace {

constexpr int64_t kSmallestRequest = int64_t{64} << 10;
constexpr int64_t kLargestFetchedWhole = int64_t{1} << 20;
constexpr int64_t kLargestReadAhead = int64_t{8} << 20;
constexpr int64_t kKeptBytes = int64_t{64} << 20;
constexpr size_t kKeptRanges = 256;

struct Range {
  [[nodiscard]] int64_t end() const { return offset + bytes->size(); }

  const Source* owner;
  int64_t offset;
  std::shared_ptr<arrow::Buffer> bytes;
};

/// What was fetched last, of all objects together, so that many open ones cost no more memory.
class RecentRanges {
 public:
  /// The range that holds `offset`, or else one that ends there.
  std::optional<Range> find(const Source* owner, int64_t offset) {
    const std::scoped_lock lock(mutex_);
    auto best = ranges_.end();
    for (auto range = ranges_.begin(); range != ranges_.end(); ++range) {
      if (range->owner != owner || offset < range->offset || offset > range->end()) continue;
      if (best == ranges_.end() || range->end() > best->end()) best = range;
    }
    if (best == ranges_.end()) return std::nullopt;
    ranges_.splice(ranges_.begin(), ranges_, best);
    return *best;
  }

  /// Where the next range after `offset` begins.
  int64_t next_offset(const Source* owner, int64_t offset) {
    const std::scoped_lock lock(mutex_);
    int64_t next = INT64_MAX;
    for (const Range& range : ranges_) {
      if (range.owner == owner && range.offset > offset) next = std::min(next, range.offset);
    }
    return next;
  }

  void add(const Range& range) {
    const std::scoped_lock lock(mutex_);
    ranges_.push_front(range);
    int64_t bytes = 0;
    size_t count = 0;
    ranges_.remove_if([&](const Range& kept) {
      return (bytes += kept.bytes->size()) > kKeptBytes || ++count > kKeptRanges;
    });
  }

  void drop(const Source* owner) {
    const std::scoped_lock lock(mutex_);
    ranges_.remove_if([&](const Range& range) { return range.owner == owner; });
  }

 private:
  std::mutex mutex_;
  std::list<Range> ranges_;  // The last used comes first.
};

RecentRanges& recent_ranges() {
  static RecentRanges ranges;
  return ranges;
}

std::shared_ptr<arrow::io::RandomAccessFile> open_in_store(const std::string& url,
                                                           std::optional<int64_t> size) {
  const StorePath place(url);
  arrow::fs::FileInfo info(place.path, arrow::fs::FileType::File);
  if (size) info.set_size(*size);
  return unwrap(place.store->OpenInputFile(info));
}

/// What the store said of the object when it was opened without a size.
std::string version_of(arrow::io::RandomAccessFile& object) {
  const auto metadata = unwrap(object.ReadMetadata());
  if (!metadata) return {};
  return metadata->Get("ETag").ValueOr(metadata->Get("etag").ValueOr(""));
}

/// A request costs as much as a megabyte does, so reads that follow each other fetch ever more.
///
/// Arrow cannot tie a range to one version of the object, so the version is asked for before and
/// after. A small object is fetched whole, and needs only the asking afterwards.
class ObjectSource final : public Source {
 public:
  ObjectSource(std::string url, std::optional<int64_t> listed_size)
      : url_(std::move(url)), size_(listed_size.value_or(0)) {
    if (listed_size && is_small()) {
      object_ = open_in_store(url_, size_);
      return;
    }
    object_ = open_in_store(url_, std::nullopt);
    if (!listed_size) size_ = unwrap(object_->GetSize());
    require_same(*object_);
  }
  ObjectSource(const ObjectSource&) = delete;
  ObjectSource& operator=(const ObjectSource&) = delete;
  ~ObjectSource() override { recent_ranges().drop(this); }

  size_t read_at(int64_t offset, std::span<char> out) override {
    const int64_t end = std::min(offset + std::ssize(out), size_);
    for (int64_t at = offset; at < end;) {
      std::optional<Range> range = recent_ranges().find(this, at);
      if (!range || range->end() == at) {
        const int64_t ahead = range ? std::min(2 * range->bytes->size(), kLargestReadAhead) : 0;
        const int64_t unseen = recent_ranges().next_offset(this, at) - at;
        range = fetch(at, std::max(end - at, std::min(ahead, unseen)));
      }
      const int64_t count = std::min(end, range->end()) - at;
      std::memcpy(&out[at - offset], range->bytes->data() + (at - range->offset), count);
      at += count;
    }
    return std::max<int64_t>(end - offset, 0);
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return size_; }

  void release(int64_t offset) override {
    if (offset == kAllRead && has_unchecked_ranges_.exchange(false)) {
      in_file(url_, [&] { require_same(*open_in_store(url_, std::nullopt)); });
    }
  }

 private:
  [[nodiscard]] bool is_small() const { return size_ <= kLargestFetchedWhole; }

  void require_same(arrow::io::RandomAccessFile& now) {
    const int64_t size = unwrap(now.GetSize());
    const std::string version = version_of(now);
    std::call_once(first_asking_, [&] { version_ = version; });
    if (size != size_ || version != version_) refuse_changed_input(url_, size_, size);
  }

  Range fetch(int64_t offset, int64_t count) {
    note_input(url_);
    const int64_t least = is_small() ? size_ : kSmallestRequest;
    const int64_t end = std::min(offset + std::max(count, least), size_);
    // A footer is read from its end.
    offset = std::clamp<int64_t>(end - least, 0, offset);
    const Range range{
        .owner = this, .offset = offset, .bytes = in_file(url_, [&] {
                                           return unwrap(object_->ReadAt(
                                               offset, end - offset, /*allow_short_read=*/false));
                                         })};
    has_unchecked_ranges_ = true;
    if (is_small()) release(kAllRead);
    if (range.bytes->size() <= 2 * kLargestReadAhead) recent_ranges().add(range);
    return range;
  }

  std::string url_;
  std::shared_ptr<arrow::io::RandomAccessFile> object_;
  int64_t size_;
  std::once_flag first_asking_;
  std::string version_;
  std::atomic<bool> has_unchecked_ranges_ = false;
};

}  // namespace

std::shared_ptr<Source> open_object(const std::string& url, std::optional<int64_t> size) {
  return in_file(url, [&] { return std::make_shared<ObjectSource>(url, size); });
}

}  // namespace decant
