#include "formats/xml/xml_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/text/slots.h"
#include "formats/text/text_reader.h"
#include "formats/xml/columns.h"
#include "formats/xml/head.h"
#include "formats/xml/row_end.h"
#include "formats/xml/row_parser.h"
#include "formats/xml/survey.h"

namespace decant::xml {
namespace {

class XmlRecords final : public RecordDecoder {
 public:
  XmlRecords(const Plan& plan, PartContext& context, bool is_at_root)
      : plan_(plan), context_(context), parser_(plan, context, tape_, is_at_root) {
    if (context.is_surveying() || context.typing().choice().rows_only) return;
    columns_ = std::make_unique<Columns>(plan, context, tape_);
    most_nodes_ = items_at_once(*context.typing().batch_schema());
  }

  void load(TextBlock& block) override { block_ = &block; }

  Taken take(const Range& range) override {
    Taken taken = parser_.take(*block_, range, most_nodes_);
    if (columns_ && !context_.is_surveying()) convert(taken);
    if (context_.is_surveying()) survey(plan_, tape_, context_.shape(), fields_);
    return taken;
  }

  [[nodiscard]] RecordEnd record_end() const override {
    return parser_.is_in_row() ? element_end() : next_tag_end();
  }

  [[nodiscard]] int64_t slots() const override { return columns_ ? columns_->slots() : 0; }

  arrow::ArrayDataVector finish_batch() override {
    return columns_ ? columns_->finish() : arrow::ArrayDataVector();
  }

 private:
  /// Gives up at a miss, after which the part surveys.
  void convert(Taken& taken) {
    const int32_t first_row = columns_->rows();
    std::vector<const Tape::Row*> added;
    std::vector<std::pair<const Tape::Row*, Problem>> mismatches;
    for (const Tape::Row& row : tape_.rows) {
      std::optional<Problem> mismatch = columns_->add(tape_.nodes[row.node]);
      if (!mismatch) {
        added.push_back(&row);
        continue;
      }
      if (context_.report_miss()) return;
      mismatches.emplace_back(&row, std::move(*mismatch));
      if (!context_.takes_rejects()) break;
    }
    if (std::ssize(tape_.nodes) >= most_nodes_ && !added.empty()) {
      const Tape::Row& last = *added.back();
      if (const auto problem = sparseness_problem(slots(), last.end - last.begin)) {
        context_.refuse(last.begin, *problem);
      }
    }
    std::vector<JsonDecoder::Misfit> misfits = columns_->flush();
    if (!misfits.empty() && context_.report_miss()) return;

    // Without --rejects the first bad row is the error, whichever way it is bad.
    std::ranges::stable_sort(misfits, {}, &JsonDecoder::Misfit::row);
    for (auto& [index, problem, is_inferred] : misfits) {
      const Tape::Row& row = *added[index - first_row];
      context_.reject(row.begin, row.end, std::move(problem), index);
    }
    for (auto& [row, problem] : mismatches)
      context_.reject(row->begin, row->end, std::move(problem));
    taken.rows = std::ssize(added);

    const ColumnChoice& choice = context_.typing().choice();
    if (choice.is_reading() && choice.selects_all() && !added.empty()) {
      context_.report_keys(columns_->has_read_column());
    }
  }

  const Plan& plan_;
  PartContext& context_;
  const TextBlock* block_ = nullptr;
  int64_t fields_ = 0;
  int64_t most_nodes_ = INT64_MAX;
  Tape tape_;
  RowParser parser_;
  std::unique_ptr<Columns> columns_;
};

class XmlFile final : public TextFile {
 public:
  XmlFile(Plan plan, Layout layout, std::string row_opening)
      : plan_(std::move(plan)), layout_(std::move(layout)), row_opening_(std::move(row_opening)) {}

  [[nodiscard]] Layout layout() const override { return layout_; }

  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    const std::string_view all = block.view(0, block.size());
    for (size_t at = 0; (at = all.find(row_opening_, at + 1)) != std::string_view::npos;) {
      const char next = block.text()[at + row_opening_.size()];
      if (is_space(next) || next == '>' || next == '/') return static_cast<int32_t>(at);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t start) const override {
    return std::make_unique<XmlRecords>(plan_, context, start == layout_.first_record);
  }

 private:
  Plan plan_;
  Layout layout_;
  std::string row_opening_;  // As in "<book".
};

Plan plan_of(const Head& head, const RowChoice& rows, const ReadRequest& request) {
  Plan plan{.path = rows.path,
            .doctype = Doctype(head.doctype),
            .nil_names = {"xsi:nil"},
            .has_escapes = head.is_own,
            .nulls = request.options.nulls,
            .rules = request.columns.rules};
  // Rows that come only after the head are taken to be the root's children.
  for (const std::string& name :
       head.path_of(rows.first > 0 ? head.elements[rows.first].parent : 0)) {
    plan.usual_tags += '<' + name + '>';
  }
  for (const auto& [attribute, uri] : head.namespaces) {
    if (uri == kInstanceNamespace && attribute != "xmlns") {
      plan.nil_names.insert(attribute.substr(attribute.find(':') + 1) + ":nil");
    }
  }
  return plan;
}

/// Keeps what a writer needs to give the rows their names and namespaces again. The first file
/// decides.
void keep_names(const Head& head, const RowChoice& rows, Typing& typing) {
  if (rows.first < 0) return;
  const std::string& row = head.elements[rows.first].name;
  const std::string names = rows.first == 0 ? row : head.elements[0].name + "/" + row;
  const std::string& earlier = typing.metadata().try_emplace(kRowMetadata, names).first->second;
  if (const std::string other = earlier.substr(earlier.find('/') + 1);
      !rows.path.is_named && other != row) {
    throw Error(fmt::format("its rows seem to be {}, and another file's {}", in_quotes(row),
                            in_quotes(other)),
                "--row names the element to read in all");
  }
  for (const auto& [attribute, uri] : head.namespaces) {
    if (attribute != "xmlns:xsi") typing.metadata().try_emplace(attribute, uri);
  }
}

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  if (request.options.skip_rows) throw Error("--skip-rows is for delimited text, and this is XML");
  std::shared_ptr<Source> source = decoded_source(request);
  const Head head = read_head(*source);
  const RowChoice rows = choose_rows(head, request.options.row);
  if (!rows.notice.empty()) request.text_inputs.notice(request.name + ": " + rows.notice);
  if (head.has_external_dtd) {
    request.text_inputs.notice(request.name +
                               ": its external DTD is not read, so no defaults come from there");
  }

  Typing& typing = request.text_inputs.typing("xml");
  typing.arrange_by(arranged);
  typing.allow_columns(kMostColumns);
  keep_names(head, rows, typing);

  TextFile::Layout layout{.first_record = head.root_offset,
                          .bytes_per_value_byte = 3,
                          .too_long_hint = "--row reads the elements that repeat inside it"};
  std::string name = rows.path.steps.back();
  if (rows.first >= 0) {
    const Outline& row = head.elements[rows.first];
    layout.bytes_per_record =
        std::max(static_cast<double>(row.bytes) / static_cast<double>(row.count), 8.0);
    name = row.name;
  }
  auto file =
      std::make_unique<XmlFile>(plan_of(head, rows, request), std::move(layout), '<' + name);
  return std::make_unique<TextReader>(request, std::move(source), typing, std::move(file));
}

}  // namespace decant::xml
