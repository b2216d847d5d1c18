#include "formats/records/stream_writer.h"

#include <arrow/type.h>

#include "core/check.h"

namespace decant::records {
namespace {

/// The few records that are large enough to be in doubt are decoded.
class ReadableRows {
 public:
  ReadableRows(std::shared_ptr<const Protocol> protocol, PrintRows print)
      : protocol_(std::move(protocol)),
        print_(std::move(print)),
        decoder_(protocol_->make_decoder(protocol_->stored->fields())),
        safe_size_(decoder_->safe_size()) {}

  void operator()(const arrow::RecordBatch& batch, Bytes& out) {
    const size_t start = out.size();
    print_(batch, out);
    std::string_view records = out.bytes().substr(start);
    // Even a short record may nest too deeply.
    if (records.size() <= safe_size_ && !decoder_->is_recursive()) return;
    for (int64_t row = 1; !records.empty(); ++row) {
      addressed(&Problem::row, row, [&] { check_first(records); });
    }
  }

 private:
  void check_first(std::string_view& records) {
    std::string_view record = records.substr(0, protocol_->measure(records));
    records.remove_prefix(record.size());
    if (record.size() > kLongestRecord) throw Error("the record would be over 256 MB");
    if (record.size() <= safe_size_) return;
    decoder_->add_stream(record);
    decoder_->finish();
  }

  std::shared_ptr<const Protocol> protocol_;
  PrintRows print_;
  std::unique_ptr<Decoder> decoder_;
  size_t safe_size_;
};

}  // namespace

std::unique_ptr<Writer> create_stream(const WriteRequest& request,
                                      std::shared_ptr<const Protocol> protocol,
                                      std::function<PrintRows()> make_printer) {
  return make_text_writer(
      request, {.make_printer = [protocol = std::move(protocol), make = std::move(make_printer)] {
        return PrintRows(ReadableRows(protocol, make()));
      }});
}

}  // namespace decant::records
