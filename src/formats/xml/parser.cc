#include "formats/xml/parser.h"

#define XML_GE 1  // Declares the limits on entities.
#include <expat.h>

#include <algorithm>
#include <new>

#include "core/strings.h"
#include "formats/text/text_file.h"

namespace decant::xml {
namespace {

/// Unless a document stands alone, expat takes an unknown entity to be declared in a DTD that it
/// has not read, and silently leaves it out of an attribute's value.
constexpr std::string_view kDeclaration = R"(<?xml version="1.0" standalone="yes"?>)";

constexpr int kDeepest = 1000;
/// Entities and default attributes may make text this many times as long, beyond a first 8 MB.
constexpr int64_t kMostExpansion = 10;
constexpr int64_t kFreeExpansion = int64_t{8} << 20;

Problem expansion_problem() {
  return {.reason = "entities or default attributes expand the text more than 10 times"};
}

Problem problem_of(XML_Error code) {
  switch (code) {
    case XML_ERROR_NO_MEMORY:
    case XML_ERROR_AMPLIFICATION_LIMIT_BREACH: return expansion_problem();
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN:
    case XML_ERROR_PARTIAL_CHAR:
    case XML_ERROR_UNCLOSED_CDATA_SECTION:
      return {.reason = "the file is cut: it ends before the document does"};
    case XML_ERROR_UNDEFINED_ENTITY:
    case XML_ERROR_ENTITY_DECLARED_IN_PE:
      return {.reason = "the document does not declare this entity itself",
              .hint =
                  "a DTD in another file is never read; `xmllint --loaddtd --noent` expands "
                  "its entities"};
    case XML_ERROR_EXTERNAL_ENTITY_HANDLING:
    case XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF:
      return {.reason = "this entity is external, and no other file or address is ever read"};
    case XML_ERROR_INVALID_TOKEN: return {.reason = "XML does not allow this character here"};
    case XML_ERROR_TAG_MISMATCH: return {.reason = "this end tag is not that of the open element"};
    case XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
      return {.reason = "more follows the document's root element",
              .hint = "put one element around all the rows, or each document in a file of its own"};
    default: return {.reason = std::string("this is not XML: ") + XML_ErrorString(code)};
  }
}

/// Names the cause of a character that expat did not expect at `at`, and moves `at` back to it.
std::optional<Problem> slip_before(std::string_view text, int32_t& at) {
  const std::string_view before = text.substr(0, at);
  const size_t mark = before.find_last_of("&<>;\"'= \t\r\n");
  if (mark != std::string_view::npos && before[mark] == '&') {
    at = static_cast<int32_t>(mark);
    return Problem{.reason = "an '&' that starts no entity must be written &amp;"};
  }
  if (before.ends_with('<')) {
    --at;
    return Problem{.reason = "a '<' that starts no tag must be written &lt;"};
  }
  if (trim(before).ends_with('=') && before.rfind('<') + 1 > before.rfind('>') + 1) {
    return Problem{.reason = "an attribute's value takes straight quotes"};
  }
  return std::nullopt;
}

}  // namespace

Parser::Parser(bool checks_prefixes)
    : expat_(checks_prefixes ? XML_ParserCreateNS("UTF-8", '\n') : XML_ParserCreate("UTF-8")) {
  if (expat_ == nullptr) throw std::bad_alloc();
}

Parser::~Parser() { XML_ParserFree(expat_); }

/// No exception may pass through expat, which also sends a few events after it is stopped.
template <class Handle>
void Parser::deliver(void* self, Handle handle) {
  auto& parser = *static_cast<Parser*>(self);
  if (parser.is_stopped_) return;
  try {
    handle(parser);
  } catch (...) {
    parser.thrown_ = std::current_exception();
    parser.thrown_at_ = parser.position();
    parser.stop();
  }
}

void Parser::check_start(const char** attributes) {
  if (++depth_ > kDeepest) throw Error("elements nest over 1,000 levels deep");
  if (!has_doctype_) return;
  // expat counts what entities add, but not what default attributes do.
  for (; *attributes != nullptr; ++attributes) {
    attribute_bytes_ += std::ssize(std::string_view(*attributes)) + 2;
  }
  if (attribute_bytes_ > kFreeExpansion + kMostExpansion * std::max(end_position(), 0)) {
    throw Error(expansion_problem());
  }
}

void Parser::set_handlers() {
  XML_SetUserData(expat_, this);
  XML_SetElementHandler(
      expat_,
      [](void* self, const char* name, const char** attributes) {
        deliver(self, [=](Parser& parser) {
          parser.check_start(attributes);
          parser.on_start(name, attributes);
        });
      },
      [](void* self, const char* /*name*/) {
        deliver(self, [](Parser& parser) {
          parser.root_has_ended_ = --parser.depth_ == 0;
          parser.on_end();
        });
      });
  XML_SetCharacterDataHandler(expat_, [](void* self, const char* text, int size) {
    deliver(self, [=](Parser& parser) { parser.on_text({text, static_cast<size_t>(size)}); });
  });
  XML_SetStartCdataSectionHandler(
      expat_, [](void* self) { deliver(self, [](Parser& parser) { parser.on_cdata(); }); });
  XML_SetProcessingInstructionHandler(expat_, [](void* self, const char* target, const char* data) {
    deliver(self, [=](Parser& parser) { parser.on_instruction(target, data); });
  });
  XML_SetStartDoctypeDeclHandler(
      expat_, [](void* self, const char*, const char* address, const char*, int) {
        deliver(self, [=](Parser& parser) {
          parser.has_doctype_ = true;
          parser.on_doctype(address != nullptr);
        });
      });
  XML_SetExternalEntityRefHandler(
      expat_, [](XML_Parser, const char*, const char*, const char*, const char*) -> int {
        return XML_STATUS_ERROR;
      });
}

std::optional<Failure> Parser::parse(std::string_view preamble, std::string_view text,
                                     bool is_whole) {
  XML_ParserReset(expat_, "UTF-8");
  set_handlers();
  XML_SetBillionLaughsAttackProtectionMaximumAmplification(expat_, float{kMostExpansion});
  XML_SetBillionLaughsAttackProtectionActivationThreshold(expat_, kFreeExpansion);
  // All that is whole in the text must be reported. Pieces that double keep the time linear.
  XML_SetReparseDeferralEnabled(expat_, XML_FALSE);
  origin_ = std::ssize(kDeclaration) + std::ssize(preamble);
  depth_ = 0;
  attribute_bytes_ = 0;
  has_doctype_ = root_has_ended_ = is_stopped_ = false;
  thrown_ = nullptr;

  const auto feed = [&](std::string_view piece, bool is_last) {
    return XML_Parse(expat_, piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0) ==
           XML_STATUS_OK;
  };
  bool goes_on = feed(kDeclaration, false) && feed(preamble, false);
  // expat copies each piece, and a subclass may stop it early.
  for (size_t done = 0, size = size_t{64} << 10; goes_on && done < text.size(); size *= 2) {
    goes_on = feed(text.substr(done, size), false);
    done += size;
  }
  if (goes_on && (!is_whole || feed("", true))) return std::nullopt;
  if (is_stopped_ && !thrown_) return std::nullopt;
  return failure(text);
}

Failure Parser::failure(std::string_view text) const {
  Failure failure{.position = thrown_ ? thrown_at_ : position()};
  failure.position = std::clamp(failure.position, 0, static_cast<int32_t>(text.size()));
  try {
    if (thrown_) std::rethrow_exception(thrown_);
    const XML_Error code = XML_GetErrorCode(expat_);
    const bool is_junk = root_has_ended_ && code == XML_ERROR_INVALID_TOKEN;
    failure.problem = problem_of(is_junk ? XML_ERROR_JUNK_AFTER_DOC_ELEMENT : code);
    if (code == XML_ERROR_UNDEFINED_ENTITY && !has_doctype_) {
      failure.problem.hint =
          "XML lacks HTML's entities: write the character, or its number, such as &#160; for "
          "&nbsp;";
    } else if (code == XML_ERROR_INVALID_TOKEN && !is_junk) {
      failure.problem = slip_before(text, failure.position).value_or(failure.problem);
    }
  } catch (const Error& error) {
    failure.problem = error.problem();
  }
  const std::string_view rest = utf8_prefix(text.substr(failure.position), 40);
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  if (!line.empty()) failure.problem.text = line;
  // The end of a file lies on its last line.
  if (rest.empty() && failure.position > 0) --failure.position;
  return failure;
}

void Parser::stop() {
  if (!std::exchange(is_stopped_, true)) XML_StopParser(expat_, XML_FALSE);
}

int32_t Parser::position() const {
  return static_cast<int32_t>(XML_GetCurrentByteIndex(expat_) - origin_);
}

int32_t Parser::end_position() const { return position() + XML_GetCurrentByteCount(expat_); }

void blame_encoding(const TextBlock& block, Failure& failure) {
  const auto size = static_cast<int32_t>(
      utf8_prefix(block.view(failure.position, block.size()), /*size=*/8).size());
  const bool starts_character = static_cast<uint8_t>(block.text()[failure.position]) >= 0x80;
  if (!starts_character || failure.problem.reason.starts_with("the file is cut")) return;
  try {
    require_utf8(block, failure.position, failure.position + std::max(size, 1));
  } catch (const Error& error) {
    failure.problem = error.problem();
  }
}

}  // namespace decant::xml
