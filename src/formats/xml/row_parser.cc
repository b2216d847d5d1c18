#include "formats/xml/row_parser.h"

#include <algorithm>
#include <ranges>

#include "core/strings.h"

namespace decant::xml {
namespace {

/// The open tags before the root and after it. Empty surroundings stand for the usual tags.
constexpr const char* kBeforeRoot = " ";
constexpr const char* kAfterRoot = "<root/>";

/// The next part guesses that it starts at a row, so a part goes this far to end at one.
constexpr int32_t kLongestGap = 32 << 10;
constexpr int32_t kMostNewNames = 200'000;
/// More than are shown.
constexpr size_t kMostNotices = 32;
constexpr size_t kMostNoted = 1024;
/// Elements that lie farther apart might or might not fall into one part.
constexpr int64_t kMostRowsBetween = 100;

}  // namespace

RowParser::RowParser(const Plan& plan, PartContext& context, Tape& tape, bool is_at_root)
    : plan_(plan), context_(context), tape_(tape) {
  if (is_at_root) context.surroundings() = kBeforeRoot;
  open_tags_ = context.surroundings().empty() ? plan.usual_tags : context.surroundings();
}

Taken RowParser::take(const TextBlock& block, const Range& range, int64_t most_nodes) {
  tape_.clear();
  text_ = block.text();
  range_ = range;
  most_nodes_ = most_nodes;
  is_full_ = false;
  taken_ = {.end = range.begin};
  outers_.clear();
  outer_ = kNone;
  outer_names_.clear();
  inners_.clear();
  sighting_.reset();

  const int32_t size = std::max(block.size() - (range.lacks_line_end ? 1 : 0), range.begin);
  const std::string_view text = block.view(range.begin, size);
  std::optional<Failure> failure =
      parse(plan_.doctype.needed_by(text) + open_tags_, text, range.is_last_block);
  if (failure) {
    failure->position += range.begin;
    blame_encoding(block, *failure);
    context_.refuse(failure->position, std::move(failure->problem));
  }
  // The block may have cut a row.
  std::ignore = tape_.end_cell();
  taken_.rows = std::ssize(tape_.rows);
  if (taken_.end > range.begin) open_tags_ = open_tags();
  context_.surroundings() = open_tags_ == plan_.usual_tags ? "" : open_tags_;
  if (range.is_last_block && taken_.reason == Taken::Reason::kMore && !is_full_) {
    taken_.end = block.size();
  }
  return taken_;
}

std::string RowParser::open_tags() const {
  if (outer_at_pause_ == kNone) return root_had_ended_at_pause_ ? kAfterRoot : kBeforeRoot;
  std::vector<std::string> tags;
  for (int32_t at = outer_at_pause_; at != kNone; at = outers_[at].parent) {
    tags.push_back('<' + tape_.names[outers_[at].name].written + '>');
  }
  std::ranges::reverse(tags);
  return join(tags, "");
}

void RowParser::pause_at(int32_t position) {
  taken_.end = position;
  if (sightings_.size() > kMostNoted) sightings_.clear();
  if (const auto hash = std::exchange(sighting_, std::nullopt)) sightings_[*hash] = rows_;
  outer_at_pause_ = outer_;
  root_had_ended_at_pause_ = root_has_ended();
}

bool RowParser::start_outside(int32_t name, const char** attributes) {
  outer_names_.emplace_back(tape_.names[name].written);
  const bool is_preamble = position() < 0;
  const bool is_row = !is_preamble && plan_.path.matches(outer_names_);
  const int32_t at = range_.begin + position();
  if (!is_preamble && text_[at] == '<') {
    pause_at(at);
    if (at - (is_row ? 0 : kLongestGap) >= range_.stop) {
      taken_.reason = Taken::Reason::kStop;
      stop();
      return false;
    }
  } else if (is_row) {
    throw Error("this entity holds a row", "`xmllint --noent` expands entities");
  }
  if (is_row) {
    outer_names_.pop_back();
    row_begin_ = at;
    row_nil_names_.clear();
    return true;
  }

  const uint64_t outer_hash = outer_ == kNone ? 0 : outers_[outer_].path_hash;
  outers_.push_back(
      {.name = name, .parent = outer_, .path_hash = (outer_hash + name) * 0x9E3779B97F4A7C15});
  outer_ = static_cast<int32_t>(outers_.size()) - 1;
  bool has_data = false;
  for (; *attributes != nullptr && !is_preamble; attributes += 2) {
    has_data |= is_data(*attributes);
    if (is_data(*attributes)) note_left_out(*attributes);
  }
  if (!is_preamble && text_[at] == '<') check_for_other_rows(has_data);
  return false;
}

size_t RowParser::steps_on_path() const {
  if (plan_.path.is_named) return outer_names_.size();
  return std::ranges::mismatch(outer_names_, plan_.path.steps).in1 - outer_names_.begin();
}

/// Refuses what would have been refused if it had come in the head: a second record that repeats.
void RowParser::check_for_other_rows(bool has_data) {
  if (steps_on_path() == outer_names_.size()) return;
  Outer& outer = outers_[outer_];
  const auto last = sightings_.find(outer.path_hash);
  outer.repeats = last != sightings_.end() && rows_ - last->second <= kMostRowsBetween;
  sighting_ = outer.path_hash;
  const bool is_parent = outer.parent != kNone && outers_[outer.parent].repeats;
  if (!is_parent && !(outer.repeats && has_data)) return;
  std::string path;
  for (const std::string_view name :
       outer_names_ | std::views::take(outer_names_.size() - (is_parent ? 1 : 0))) {
    path.append("/").append(name);
  }
  throw Error(several_rows("/" + join(plan_.path.steps, "/") + ", " + shortened(path, 200),
                           plan_.path.steps[0]));
}

/// For the open element's attribute or, with none named, its text.
void RowParser::note_left_out(std::string_view attribute) {
  const uint64_t hash = outers_[outer_].path_hash + std::hash<std::string_view>()(attribute);
  if (notices_.size() == kMostNotices || !noted_.insert(hash).second) return;
  if (noted_.size() > kMostNoted) noted_.clear();
  std::string path;
  // No row can lie in the first element off the path, so that is named as a whole.
  const size_t steps = steps_on_path();
  const bool is_aside = steps < outer_names_.size();
  for (const std::string_view name : outer_names_ | std::views::take(steps + 1)) {
    path += "/" + shortened(name, 100);
  }
  if (!is_aside && !attribute.empty()) path += "/@" + shortened(attribute, 100);
  const bool is_whole = is_aside || !attribute.empty();
  const std::string place = (is_whole ? "" : "the text of ") + shortened(path, 400);
  context_.notice(*notices_.insert(place + " lies outside the rows, and is left out").first);
}

void RowParser::on_start(const char* name, const char** attributes) {
  const int32_t number = tape_.names.number(name, /*is_attribute=*/false);
  if (number - known_names_ > kMostNewNames)
    throw Error("over 200,000 different names lie in or before one row");
  if (inners_.empty() && !start_outside(number, attributes)) return;
  const auto index = static_cast<int32_t>(tape_.nodes.size());
  if (!inners_.empty()) {
    end_text();
    tape_.nodes[inners_.back().node].traits |= Node::kMembers | Node::kChildren;
    inners_.back().last_child = index;
  }
  has_cdata_ = false;
  inners_.push_back({.node = index, .last_child = kNone});
  tape_.nodes.push({.name = number});

  for (const char** at = attributes; *at != nullptr; at += 2) {
    if (at[0][0] == 'x' && is_declaration(at[0]) && at[1] == kInstanceNamespace &&
        at[0][5] == ':') {
      row_nil_names_.insert(std::string(at[0] + 6) + ":nil");
    }
  }
  for (const char** at = attributes; *at != nullptr; at += 2) add_attribute(index, at[0], at[1]);
}

void RowParser::add_attribute(int32_t element, const char* name, std::string_view value) {
  const int32_t number = tape_.names.number(name, /*is_attribute=*/true);
  const NameTable::Name& known = tape_.names[number];
  const bool is_nil = known.may_be_nil && (plan_.nil_names.contains(known.written) ||
                                           row_nil_names_.contains(known.written));
  const bool is_member = !is_nil && !known.is_declaration;
  tape_.nodes.push({.name = number,
                    .text = tape_.add_cell(value),
                    .kind = is_member ? Node::Kind::kAttribute : Node::Kind::kMarkupOnly,
                    .traits = Node::kText});
  if (is_member) tape_.nodes[element].traits |= Node::kMembers;
  if (is_nil && (trim(value) == "true" || trim(value) == "1")) {
    tape_.nodes[element].traits |= Node::kNil;
  }
}

void RowParser::end_text() {
  const Inner open = inners_.back();
  const Marks cell = tape_.end_cell();
  const bool is_first = open.last_child == kNone;
  (is_first ? tape_.nodes[open.node].text : tape_.nodes[open.last_child].tail) = cell;
  if (std::exchange(has_cdata_, false) || !is_blank(tape_.view(cell))) {
    tape_.nodes[open.node].traits |= is_first ? Node::kText : Node::kTails;
  }
}

void RowParser::on_end() {
  if (inners_.empty()) {
    outer_ = outers_[outer_].parent;
    outer_names_.pop_back();
    return;
  }
  end_text();
  const int32_t index = inners_.back().node;
  inners_.pop_back();
  Node& element = tape_.nodes[index];
  element.size = static_cast<int32_t>(tape_.nodes.size()) - index;
  if (element.has(Node::kText | Node::kChildren)) element.traits &= ~Node::kNil;
  if (!inners_.empty()) return;

  pause_at(range_.begin + end_position());
  ++rows_;
  known_names_ = tape_.names.size();
  tape_.rows.push_back({.node = index, .begin = row_begin_, .end = taken_.end});
  is_full_ = std::ssize(tape_.rows) == range_.most_rows || std::ssize(tape_.nodes) >= most_nodes_;
  if (is_full_) stop();
}

void RowParser::on_text(std::string_view text) {
  if (!inners_.empty()) {
    tape_.append(text);
  } else if (!is_blank(text)) {
    note_left_out({});
  }
}

void RowParser::on_instruction(std::string_view target, std::string_view data) {
  if (inners_.empty() || target != kEmptyListInstruction || trim(data).empty()) return;
  tape_.nodes[inners_.back().node].traits |= Node::kMembers;
  const int32_t name = tape_.names.number(std::string(trim(data)).c_str(), /*is_attribute=*/false);
  tape_.nodes.push({.name = name, .kind = Node::Kind::kEmptyList});
}

}  // namespace decant::xml
