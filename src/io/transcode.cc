#include "io/transcode.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {
namespace {

class TranscodingStream final : public Stream {
 public:
  TranscodingStream(std::shared_ptr<Source> source, const std::string& encoding, std::string name)
      : input_(std::move(source)),
        encoding_(encoding),
        name_(std::move(name)),
        converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Error("unknown encoding " + in_quotes(encoding),
                  "--encoding takes names such as windows-1252, latin1 or utf-16le");
    }
  }
  TranscodingStream(const TranscodingStream&) = delete;
  TranscodingStream& operator=(const TranscodingStream&) = delete;
  ~TranscodingStream() override { iconv_close(converter_); }

  size_t read(std::span<char> out) override {
    while (unread_.empty()) {
      const std::span<char> in = input_.peek(kLongestCharacter);
      if (in.empty()) return 0;
      convert(in);
    }
    const size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    return count;
  }
  [[nodiscard]] std::optional<double> fraction_read() const override {
    return input_.fraction_read();
  }

 private:
  static constexpr size_t kLongestCharacter = 8;

  void convert(std::span<char> in) {
    char* from = in.data();
    size_t left = in.size();
    char* to = converted_.data();
    size_t room = converted_.size();
    iconv(converter_, &from, &left, &to, &room);
    if (left == in.size()) {
      throw Error(Problem{.reason = "the text is cut or is not valid " + encoding_,
                          .hint = "name its encoding with --encoding",
                          .file = name_,
                          .line = line_});
    }
    input_.skip(in.size() - left);
    unread_ = {converted_.data(), to};
    line_ += std::ranges::count(unread_, '\n');
  }

  SourceCursor input_;
  std::string encoding_;
  std::string name_;
  iconv_t converter_;
  std::string converted_ = std::string(size_t{64} << 10, '\0');
  std::string_view unread_;
  int64_t line_ = 1;
};

}  // namespace

std::shared_ptr<Source> as_utf8(std::shared_ptr<Source> source, std::string encoding,
                                const std::string& name) {
  if (encoding.empty()) {
    const std::string mark = source->read_text(0, 2);
    if (mark != "\xFF\xFE" && mark != "\xFE\xFF") return source;
    encoding = "UTF-16";
  }
  return buffer_stream([source = std::move(source), encoding = std::move(encoding), name] {
    return std::make_unique<TranscodingStream>(source, encoding, name);
  });
}

}  // namespace decant
