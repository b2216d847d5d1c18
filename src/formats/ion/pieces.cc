#include "formats/ion/pieces.h"

#include <simdutf.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/ion/convention.h"
#include "io/transcode.h"
#include "values/byte_scan.h"

namespace decant::ion {
namespace {

constexpr int64_t kPieceBytes = int64_t{256} << 10;
/// Text needs a few bytes more, to see that a value has ended.
constexpr int64_t kLongestRead = kLongestRecord + 64;
constexpr std::string_view kCutList = "the file is cut: it ends inside a list";
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// Ion starts with ASCII, so the zeros in the first bytes tell a wide encoding.
std::string wide_encoding(std::string head) {
  if (head == std::string_view("\xFF\xFE\0\0", 4) || head == std::string_view("\0\0\xFE\xFF", 4))
    return "UTF-32";
  for (char& c : head) c = c == '\0' ? '0' : 'x';
  if (head == "000x" || head == "x000") return head[0] == '0' ? "UTF-32BE" : "UTF-32LE";
  if (head == "0x0x" || head == "x0x0") return head[0] == '0' ? "UTF-16BE" : "UTF-16LE";
  return {};
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

}  // namespace

File::File(std::shared_ptr<Source> bytes, const std::string& encoding, const std::string& name)
    : source(std::move(bytes)) {
  const std::string head = source->read_text(0, kMagic.size());
  is_binary = head.starts_with(kMagic[0]);
  if (!is_binary) source = as_utf8(source, encoding.empty() ? wide_encoding(head) : encoding, name);
  source = make_seekable(source);
  size = source->size().value_or(0);
}

void File::read(int64_t begin, int64_t end, Bytes& out) const {
  out.reset(end - begin);
  if (source->read_at(begin, out) < out.size()) throw Error("the file was cut while it was read");
}

void File::with_lines(const std::function<void()>& work) const {
  try {
    work();
  } catch (Error& error) {
    Problem& problem = error.problem();
    if (is_binary || !problem.offset) throw;
    const int64_t offset = *problem.offset;
    int64_t line = 1;
    Bytes block;
    for (int64_t at = 0; at < offset; at += kPieceBytes) {
      const int64_t end = std::min(at + kPieceBytes, offset);
      read(at, std::min(end + 1, size), block);  // One more, to see a CRLF whole.
      block.push('\0');
      line += tally_text(block.bytes().substr(0, end - at)).line_ends;
    }
    problem.offset.reset();
    problem.line = line;
    throw;
  }
}

std::optional<SystemValue> SystemValue::of_symbol(const Value& value) {
  constexpr std::string_view kPrefix = "$ion_";
  if (!value.is_bare || !value.text.starts_with(kPrefix)) {
    return value.text == kVersionMarker ? std::optional(SystemValue{}) : std::nullopt;
  }
  const std::string_view version = value.text.substr(kPrefix.size());
  const size_t gap = version.find('_');
  if (gap == std::string_view::npos || !is_digits(version.substr(0, gap)) ||
      !is_digits(version.substr(gap + 1))) {
    return std::nullopt;
  }
  return SystemValue{.marker = std::string(value.text)};
}

void SystemValue::apply(SymbolTable& symbols, const Catalog& catalog) const {
  if (table) return symbols.apply(*table, catalog);
  if (marker.empty()) return;
  if (marker != kVersionMarker) refuse("only Ion 1.0 is read, and this is " + in_quotes(marker));
  symbols = {};
}

Splitter::Splitter(const File& file, bool tries_list)
    : file_(file), stage_(tries_list ? Stage::kFirst : Stage::kValues), end_(file.size) {
  if (file.source->read_text(0, kUtf8Mark.size()) == kUtf8Mark) next_ = kUtf8Mark.size();
}

void Splitter::note_types(const SystemValue& system) {
  const Tree* const entry = system.table ? system.table->find(kTypesField, Type::kString) : nullptr;
  if (entry == nullptr || entry->text == types_text_) return;
  has_other_types_ = !types_text_.empty();
  if (has_other_types_) return;
  types_text_ = entry->text;
  types_ = decode_types(types_text_);
  if (stage_ == Stage::kFirst) stage_ = Stage::kValues;
}

template <class Cursor>
Splitter::Step Splitter::end_values(Cursor& cursor, Piece& piece, bool is_whole) {
  const int64_t here = piece.begin + cursor.offset();
  if (!is_whole && (!Cursor::kIsText || cursor.is_short())) {
    if (!Cursor::kIsText) next_ = piece.end = here;  // Padding of any length may be passed.
    return Step::kShort;
  }
  if (Cursor::kIsText && stage_ == Stage::kList && here == file_.size) refuse(kCutList);
  next_ = piece.end = here;
  if (stage_ != Stage::kList) return Step::kEnded;
  if (Cursor::kIsText) ++next_;
  end_ = file_.size;
  stage_ = Stage::kAfterList;
  return Step::kEnded;
}

template <class Cursor>
Splitter::Step Splitter::step(Cursor& cursor, Piece& piece, bool is_whole) {
  if (!cursor.has_more()) return end_values(cursor, piece, is_whole);
  const int64_t start = piece.begin + cursor.offset();
  const Value& value = cursor.read();
  if (stage_ == Stage::kFirst && value.is(Type::kList) && value.annotations.empty()) {
    const int64_t first = piece.begin + cursor.offset();
    if constexpr (!Cursor::kIsText) {
      if (std::cmp_greater(cursor.content_size(), file_.size - first)) refuse(kCutList);
      end_ = first + static_cast<int64_t>(cursor.content_size());
    }
    piece.end = start;
    next_ = first;
    stage_ = Stage::kList;
    return Step::kEnded;
  }
  const bool is_row = value.is(Type::kStruct) &&
                      (value.annotations.empty() || value.annotations[0].text != kSymbolTable);
  const auto system = piece.in_list ? std::nullopt : SystemValue::read(cursor, value);
  if (!system && value.has_content()) {
    checks_rows_ ? check_content(cursor, value) : cursor.skip_content();
  }
  cursor.end_row();
  if (!is_whole && cursor.is_short()) return Step::kShort;

  if (system) {
    system->apply(symbols_, file_.catalog);
    note_types(*system);
  } else {
    is_misled_ = stage_ == Stage::kAfterList || (stage_ == Stage::kList && !is_row);
    if (stage_ == Stage::kFirst) stage_ = Stage::kValues;
    ++piece.rows;
  }
  next_ = piece.end = piece.begin + cursor.offset();
  return is_misled_ ? Step::kEnded : Step::kTaken;
}

bool Splitter::skim(Piece& piece, Bytes& bytes, bool is_whole) {
  Step last = Step::kTaken;
  with_cursor(file_, piece, bytes, symbols_, [&](auto& cursor) {
    try {
      // A piece that was made large for one value ends after it.
      while (last == Step::kTaken && cursor.offset() < kPieceBytes)
        last = step(cursor, piece, is_whole);
    } catch (const Error&) {
      // The value starts the next piece, so that an error in the rows before it comes first.
      if (next_ == piece.begin && checks_rows_ && (is_whole || !cursor.is_short())) throw;
    }
  });
  return last == Step::kEnded || next_ > piece.begin;
}

std::optional<Piece> Splitter::next(Bytes& bytes) {
  if (is_misled_ || (next_ == file_.size && stage_ != Stage::kList)) return std::nullopt;
  symbol_bytes_ += symbols_.unshared_bytes();
  Piece piece{
      .begin = next_, .end = next_, .in_list = stage_ == Stage::kList, .symbols = symbols_.share()};
  const int64_t end = end_;
  checks_rows_ = false;
  for (int64_t size = kPieceBytes;; size = std::min(2 * size, kLongestRead)) {
    file_.read(piece.begin, std::min(piece.begin + size, end), bytes);
    if (skim(piece, bytes, piece.begin + size >= end)) break;
    if (size == kLongestRead)
      throw Error(Problem{.reason = "a value is longer than 256 MB", .offset = piece.begin});
    // A skim would pass over a stray bracket, and blame the end of the file.
    checks_rows_ = true;
    symbols_ = piece.symbols;
  }
  bytes.truncate(piece.end - piece.begin);
  return is_misled_ ? std::nullopt : std::optional(std::move(piece));
}

Catalog read_catalog(const std::string& path) {
  Catalog catalog;
  if (path.empty()) return catalog;
  in_file(path, [&] {
    const File file(open_source(path, /*single_pass=*/false), {}, path);
    Splitter splitter(file, /*tries_list=*/false);
    Bytes bytes;
    file.with_lines([&] {
      while (const std::optional<Piece> piece = splitter.next(bytes)) {
        require_utf8(file, *piece, bytes);
        read_rows(file, *piece, bytes, [&](auto& cursor) {
          return [&](const Value& value) { catalog.add(read_tree(cursor, value)); };
        });
      }
    });
  });
  return catalog;
}

void require_utf8(const File& file, const Piece& piece, const Bytes& bytes) {
  if (file.is_binary) return;
  const simdutf::result result = simdutf::validate_utf8_with_errors(bytes.data(), bytes.size());
  if (result.error == simdutf::SUCCESS) return;
  throw Error(Problem{.reason = "the text is not UTF-8",
                      .hint = "name its encoding with --encoding",
                      .offset = piece.begin + static_cast<int64_t>(result.count)});
}

}  // namespace decant::ion
