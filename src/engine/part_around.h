#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "engine/ordered_work.h"

namespace decant {

/// A part that passes each call on to another, for adding to some of them.
class PartAround : public Part {
 public:
  explicit PartAround(std::unique_ptr<Part> inner) : inner_(std::move(inner)) {}

  void decode(const BatchSink& sink) override { inner_->decode(sink); }
  [[nodiscard]] std::optional<int64_t> row_count() const override { return inner_->row_count(); }
  [[nodiscard]] bool is_guess() const override { return inner_->is_guess(); }
  bool confirm() override { return inner_->confirm(); }
  void locate(Problem& problem) const override { inner_->locate(problem); }
  std::optional<double> commit() override { return inner_->commit(); }

  Part& inner() { return *inner_; }

 private:
  std::unique_ptr<Part> inner_;
};

/// Each of `parts`, inside an `Around` that is made from it and `arguments`.
template <class Around, class... Arguments>
OrderedWork::NextPart each_inside(OrderedWork::NextPart parts, Arguments... arguments) {
  return
      [parts = std::move(parts), ... arguments = std::move(arguments)]() -> std::unique_ptr<Part> {
        std::unique_ptr<Part> part = parts();
        return part ? std::make_unique<Around>(std::move(part), arguments...) : nullptr;
      };
}

/// `parts`, with what `change` makes of each batch. It runs on the workers.
OrderedWork::NextPart with_batches_changed(OrderedWork::NextPart parts,
                                           std::function<BatchPtr(const BatchPtr&)> change);

}  // namespace decant
