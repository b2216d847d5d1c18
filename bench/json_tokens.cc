// Why JSON is not read with simdjson: on one core, its walk over the values of a JSON Lines file
// against decant's whole way from the same text to typed Arrow columns.
//
//   ./dev build json_tokens && build/release/json_tokens build/bench-data/sales.jsonl

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <chrono>

#include "values/json_decoder.h"

namespace {

using namespace decant;

template <class Work>
double best_seconds(Work work) {
  double best = 1e9;
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// Finds each key, each string and each number's text, and converts nothing.
size_t walk(simdjson::ondemand::value value) {
  size_t bytes = 0;
  switch (value.type().value()) {
    case simdjson::ondemand::json_type::object:
      for (auto member : value.get_object())
        bytes += member.escaped_key().value().size() + walk(member.value());
      return bytes;
    case simdjson::ondemand::json_type::array:
      for (auto element : value.get_array()) bytes += walk(element.value());
      return bytes;
    case simdjson::ondemand::json_type::string: return value.get_string().value().size();
    default: return value.raw_json_token().size();
  }
}

/// Calls `record(text, position)` for each line, and `end_block(text)` after each block of them.
template <class Record, class EndBlock>
void for_each_record(std::string_view all, Record record, EndBlock end_block) {
  JsonText text;
  while (!all.empty()) {
    const std::string_view block = all.substr(0, all.find('\n', size_t{256} << 10));
    all.remove_prefix(block.size());
    text.load(block);
    for (int32_t at = text.skip_space(0); at < text.size(); at = text.skip_space(at)) {
      at = record(text, at);
      if (at == JsonText::kFailed) throw Error("the file is not JSON Lines");
    }
    end_block(text);
  }
}

void compare(const char* path) {
  const simdjson::padded_string file = simdjson::padded_string::load(path).value();
  size_t bytes = 0;
  const double walking = best_seconds([&] {
    simdjson::ondemand::parser parser;
    for (auto document : parser.iterate_many(file)) bytes += walk(document.get_value());
  });

  const TextRules rules{.syntax = Syntax::kJsonString};
  Shape shape;
  for_each_record(
      file, [&](JsonText& text, int32_t at) { return shape.survey(text, at, rules); },
      [](JsonText&) {});
  const double converting = best_seconds([&] {
    JsonDecoder decoder({.type = shape.type(false)}, &shape, rules);
    std::vector<JsonDecoder::Misfit> misfits;
    for_each_record(
        file, [&](JsonText& text, int32_t at) { return decoder.decode(text, at); },
        [&](JsonText& text) {
          decoder.flush(text, misfits);
          if (decoder.rows() >= 4096) decoder.finish();
        });
  });
  fmt::println("simdjson finds {} bytes of tokens in {:.3f} s", bytes / 3, walking);
  fmt::println("decant makes typed columns in {:.3f} s", converting);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("name a JSON Lines file");
  compare(argv[1]);
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 2;
}
