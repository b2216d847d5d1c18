#include "engine/part_around.h"

namespace decant {
namespace {

using Change = std::function<BatchPtr(const BatchPtr&)>;

class ChangedPart final : public PartAround {
 public:
  ChangedPart(std::unique_ptr<Part> inner, Change change)
      : PartAround(std::move(inner)), change_(std::move(change)) {}

  void decode(const BatchSink& sink) override {
    PartAround::decode([&](const BatchPtr& batch) { sink(change_(batch)); });
  }

 private:
  Change change_;
};

}  // namespace

OrderedWork::NextPart with_batches_changed(OrderedWork::NextPart parts, Change change) {
  return each_inside<ChangedPart>(std::move(parts), std::move(change));
}

}  // namespace decant
