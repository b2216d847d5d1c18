#include "native/relay.h"

#include <arrow/record_batch.h>

#include <condition_variable>
#include <future>
#include <mutex>

#include "core/lookout.h"

namespace decant::python {
namespace {

/// One thread at a time waits in `ReadNext` for the one in `serve`.
class Relay final : public arrow::RecordBatchReader {
 public:
  explicit Relay(arrow::RecordBatchReader& source) : source_(source), schema_(source.schema()) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    std::unique_lock lock(mutex_);
    wanted_ = batch;
    changed_.notify_all();
    changed_.wait(lock, [this] { return wanted_ == nullptr; });
    return status_;
  }

  void serve() {
    for (;;) {
      Lookout::look();
      std::unique_lock lock(mutex_);
      Lookout::wait(changed_, lock, [this] { return wanted_ != nullptr || has_ended_; });
      if (has_ended_) return;
      status_ = source_.ReadNext(std::exchange(wanted_, nullptr));
      changed_.notify_all();
    }
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

 private:
  arrow::RecordBatchReader& source_;
  std::shared_ptr<arrow::Schema> schema_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<arrow::RecordBatch>* wanted_ = nullptr;
  arrow::Status status_;
  bool has_ended_ = false;
};

}  // namespace

void relay(arrow::RecordBatchReader& batches,
           const std::function<void(arrow::RecordBatchReader&)>& consume) {
  Relay relayed(batches);
  std::future<void> consumer = std::async(std::launch::async, [&] {
    const std::unique_ptr<Relay, void (*)(Relay*)> ending(&relayed, [](Relay* own) { own->end(); });
    consume(relayed);
  });
  relayed.serve();
  consumer.get();
}

}  // namespace decant::python
