#include "engine/input/members.h"

#include <arrow/type.h>

#include <algorithm>
#include <functional>

#include "core/check.h"
#include "engine/input/logged_files.h"
#include "engine/ordered_work.h"
#include "io/store.h"
#include "schema/avro_types.h"
#include "schema/descriptions.h"

namespace decant {
namespace {

constexpr size_t kMostKeptReaders = 16;
/// A store is waited for, not computed.
constexpr int kStoreThreads = 16;

/// Work on any thread, and then a step in order.
class Errand final : public Part {
 public:
  using Finish = std::function<void()>;

  explicit Errand(std::function<Finish()> work) : work_(std::move(work)) {}
  void decode(const BatchSink& /*sink*/) override { finish_ = work_(); }
  std::optional<double> commit() override {
    finish_();
    return std::nullopt;
  }

 private:
  std::function<Finish()> work_;
  Finish finish_;
};

void run_errands(OrderedWork::NextPart next_part, const Budget& budget) {
  const auto process = [](Part& part, const OrderedWork::Emit&) { part.decode({}); };
  OrderedWork(std::move(next_part), process, budget).next();
}

}  // namespace

bool has_layout(const Reader& reader, const arrow::Schema& schema,
                const arrow::Schema& batch_schema) {
  const auto writable = [](const auto& field) { return writable_of(*field); };
  return reader.schema()->Equals(schema) && reader.batch_schema()->Equals(batch_schema) &&
         avro_text_of(*reader.schema()) == avro_text_of(schema) &&
         std::ranges::equal(reader.schema()->fields(), schema.fields(), {}, writable, writable);
}

Members::Members(std::span<const FoundFile> files, const ReadOptions& options,
                 const RunOptions& run, const ColumnChoice& choice, TextInputs& text_inputs,
                 const Input* opened)
    : options_(options), run_(run), choice_(choice), text_inputs_(text_inputs) {
  text_inputs.run_parts = [&run](const TextInputs::NextPart& next_part) {
    run_errands(next_part, Budget(run));
  };
  if (opened != nullptr) opened_ = *opened;
  for (const FoundFile& file : files) {
    if (is_same_path(options.rejects, file.path) && file.path != "-") {
      throw Error("--rejects names an input");
    }
    members_.push_back({.file = &file,
                        .place = static_cast<int32_t>(members_.size()),
                        .name = opened != nullptr ? opened->name : shown_name(file.path)});
  }
}

bool Members::seems_typed(const Member& member) const {
  const Format* const format =
      options_.from.empty() ? FileName(member.file->path).format : &format_named(options_.from);
  return format != nullptr && !format->is_text() && member.file->size && !member.file->table;
}

Input Members::open(const Member& member) {
  if (opened_) return *opened_;
  return open_input(member.file->path, options_,
                    {.size = member.file->size,
                     .bytes_read = run_.on_explain ? &bytes_read_ : nullptr,
                     .stop = run_.stop});
}

std::shared_ptr<Reader> Members::read(const Input& input) {
  const ReadRequest request{.name = input.name,
                            .source = input.source,
                            .is_file = input.is_file,
                            .options = options_,
                            .columns = choice_,
                            .text_inputs = text_inputs_,
                            .tally = tally_,
                            .companion = input.companion};
  return in_file(input.name, [&] { return input.format->open(request); });
}

std::shared_ptr<Reader> Members::reader_of(const Member& member) {
  if (member.reader) return member.reader;
  const FoundFile& file = *member.file;
  if (!file.place_in_table) return read(open(member));
  return in_file(member.name, [&] {
    return scans_.at(file.table.get())
        ->open(*file.place_in_table,
               open_logged_file(file, run_.on_explain ? &bytes_read_ : nullptr), tally_);
  });
}

SchemaPtr Members::first_schema() {
  constexpr size_t kMostTries = 8;
  for (const Member& member : std::span(members_).first(std::min(members_.size(), kMostTries))) {
    if (member.file->table) return member.file->table->schema();
    if (!member.file->size) continue;
    try {
      const Input input = open(member);
      return input.format->is_text() ? nullptr : read(input)->schema();
    } catch (const Error&) {
      continue;  // It is an error only if the file's rows are wanted.
    }
  }
  return nullptr;
}

std::pair<SchemaPtr, SchemaPtr> Members::shared(const Reader& reader) {
  const SchemaPtr schema = reader.schema();
  size_t hash = 0;
  for (const auto& field : schema->fields()) {
    hash = 31 * hash + std::hash<std::string>()(field->name()) + field->type()->Hash();
  }
  for (auto [known, end] = schemas_.equal_range(hash); known != end; ++known) {
    if (has_layout(reader, *known->second.first, *known->second.second)) return known->second;
  }
  return schemas_.emplace(hash, std::pair(schema, reader.batch_schema()))->second;
}

bool Members::look_in_log(Member& member) {
  const FoundFile& file = *member.file;
  std::unique_ptr<LoggedTable::Scan>& scan = scans_[file.table.get()];
  if (!scan) scan = file.table->scan(choice_);
  member.format = file.logged_format;
  member.schema = file.table->schema();
  member.batch_schema = scan->batch_schema();
  member.row_count = file.place_in_table ? file.table->files()[*file.place_in_table].rows : 0;
  return member.row_count.has_value();
}

void Members::look_at(std::vector<Member*> members) {
  std::erase_if(members, [this](Member* member) {
    return member->is_known() || (member->file->table && look_in_log(*member));
  });
  const auto look = [this](Member& member) -> Errand::Finish {
    if (member.file->table) {
      return [&member, rows = reader_of(member)->row_count()] { member.row_count = rows; };
    }
    Input input = open(member);
    // Text files are typed together, so they are opened in order.
    std::shared_ptr<Reader> reader = input.format->is_text() ? nullptr : read(input);
    return [this, &member, input = std::move(input), reader = std::move(reader)] {
      member.reader = reader ? reader : read(input);
      member.format = input.format;
      if (member.is_text()) return;
      std::tie(member.schema, member.batch_schema) = shared(*reader);
      if (choice_.rows_only || members_.size() > 1) {
        member.row_count = in_file(member.name, [&] { return reader->row_count(); });
      }
      if (members_.size() > kMostKeptReaders && member.file->size) member.reader = nullptr;
    };
  };
  if (members.size() <= 1) {
    for (Member* member : members) look (*member)();
    return;
  }
  Budget budget(run_);
  if (is_url(members[0]->file->path)) budget.threads = std::max(budget.threads, kStoreThreads);
  run_errands(
      [&, next = size_t{0}]() mutable -> std::unique_ptr<Part> {
        if (next == members.size()) return nullptr;
        return std::make_unique<Errand>(
            [&look, member = members[next++]] { return look(*member); });
      },
      budget);
}

void Members::update_texts() {
  for (Member& member : members_) {
    if (!member.is_text()) continue;
    member.schema = member.reader->schema();
    member.batch_schema = member.reader->batch_schema();
  }
}

}  // namespace decant
