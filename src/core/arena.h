#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <memory>

namespace decant {

class PageBlock;

/// Memory for the buffers of a large result, which lie side by side on huge pages: faulting small
/// pages in takes longer than parsing what goes into them. Each buffer's pages go back to the
/// system soon after it is freed, so one that is kept does not hold its neighbours.
///
/// One thread at a time allocates. Buffers outlive the arena, and any thread may free them.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Mutable and not initialised, with a Buffer's slack.
  std::shared_ptr<arrow::Buffer> allocate(size_t size);

 private:
  class Piece;

  std::shared_ptr<PageBlock> block_;
  size_t used_ = 0;  // Of the block; before the first one, of ordinary memory.
};

}  // namespace decant
