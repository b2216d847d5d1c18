#pragma once

// Puts the rows of a block on a tape, and passes over what lies between them.
//
// A block starts at a tag outside any row. expat is brought there by a preamble: the document's DTD
// and the start tags that are open, which are the part's `surroundings`.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/text_file.h"
#include "formats/xml/doctype.h"
#include "formats/xml/parser.h"
#include "formats/xml/row_path.h"
#include "formats/xml/tape.h"

namespace decant::xml {

/// What all parts of one file know.
struct Plan {
  RowPath path;
  Doctype doctype;
  std::string usual_tags;  ///< Those that are open around the first row, as in "<a><b>".
  Names nil_names;         ///< What the head says xsi:nil is called.
  bool has_escapes = false;
  std::vector<std::string> nulls;
  TextRules rules;
};

class RowParser final : Parser {
 public:
  RowParser(const Plan& plan, PartContext& context, Tape& tape, bool is_at_root);

  /// Fills the tape anew, and stops at the row that brings it to `most_nodes`.
  Taken take(const TextBlock& block, const Range& range, int64_t most_nodes);
  /// Whether the block ended inside a row.
  [[nodiscard]] bool is_in_row() const { return !inners_.empty(); }

 private:
  /// An element outside the rows.
  struct Outer {
    int32_t name;
    int32_t parent;
    uint64_t path_hash;
    bool repeats = false;  ///< Beside rows that were guessed.
  };
  /// An element that is open in a row.
  struct Inner {
    int32_t node;
    int32_t last_child;
  };
  static constexpr int32_t kNone = -1;

  void on_start(const char* name, const char** attributes) override;
  void on_end() override;
  void on_text(std::string_view text) override;
  void on_cdata() override { has_cdata_ = true; }
  void on_instruction(std::string_view target, std::string_view data) override;

  /// Returns whether the element is a row, and this part's.
  bool start_outside(int32_t name, const char** attributes);
  void add_attribute(int32_t element, const char* name, std::string_view value);
  void end_text();
  /// The next block, or the next part, may start here.
  void pause_at(int32_t position);
  /// How many of the open elements lead to guessed rows. All, if the rows were named.
  [[nodiscard]] size_t steps_on_path() const;
  void check_for_other_rows(bool has_data);
  void note_left_out(std::string_view attribute);
  [[nodiscard]] std::string open_tags() const;

  const Plan& plan_;
  PartContext& context_;
  Tape& tape_;
  std::string open_tags_;
  std::set<uint64_t> noted_;  // Hashes of paths that need no second look.
  Names notices_;
  int64_t rows_ = 0;
  int32_t known_names_ = 0;                // At the end of the last row.
  std::map<uint64_t, int64_t> sightings_;  // By a path's hash: the rows before its last element.

  // For one call of `take`.
  const char* text_ = nullptr;
  Range range_;
  int64_t most_nodes_ = 0;
  Taken taken_;
  std::vector<Outer> outers_;
  int32_t outer_ = kNone;
  int32_t outer_at_pause_ = kNone;
  bool root_had_ended_at_pause_ = false;
  std::vector<std::string_view> outer_names_;
  std::vector<Inner> inners_;
  std::optional<uint64_t> sighting_;  // Since the last pause, so it may be parsed again.
  int32_t row_begin_ = 0;
  bool is_full_ = false;
  bool has_cdata_ = false;
  Names row_nil_names_;
};

}  // namespace decant::xml
