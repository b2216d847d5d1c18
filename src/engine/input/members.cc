#include "engine/input/members.h"

#include <arrow/type.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/check.h"
#include "core/input_note.h"
#include "core/limits.h"
#include "engine/input/logged_files.h"
#include "engine/ordered_work.h"
#include "io/store.h"
#include "io/unchanged.h"
#include "schema/avro_types.h"
#include "schema/descriptions.h"
#include "schema/soundness.h"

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

bool are_alike(const arrow::Schema& a, const arrow::Schema& b) {
  const auto writable = [](const auto& field) { return writable_of(*field); };
  return a.Equals(b) && avro_text_of(a) == avro_text_of(b) &&
         std::ranges::equal(a.fields(), b.fields(), {}, writable, writable);
}

}  // namespace

bool has_layout(const Reader& reader, const arrow::Schema& schema,
                const arrow::Schema& batch_schema) {
  return are_alike(*reader.schema(), schema) && reader.batch_schema()->Equals(batch_schema);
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
  const FoundFile& file = *member.file;
  Input input = open_input(file.path, options_,
                           {.size = file.size,
                            .bytes_read = run_.on_explain ? &bytes_read_ : nullptr,
                            .stop = run_.stop});
  // One of many files may be opened long after it was listed, and once for each pass.
  if (const std::optional<int64_t> size = input.stored->size(); file.size && size != file.size) {
    refuse_changed_input(member.name, *file.size, size.value_or(0));
  }
  return input;
}

std::shared_ptr<Reader> Members::read(const Input& input) {
  note_input(input.name);
  const ReadRequest request{.name = input.name,
                            .source = input.source,
                            .is_file = input.is_file,
                            .options = options_,
                            .columns = choice_,
                            .text_inputs = text_inputs_,
                            .tally = tally_,
                            .companion = input.companion};
  return in_file(input.name, [&] {
    const RoomToExpand room(Budget(run_).room_to_expand);
    std::unique_ptr<Reader> reader = input.format->open(request);
    if (!input.format->is_text()) require_sound_schema(*reader->schema());
    return reader;
  });
}

OpenMember Members::reader_of(const Member& member) {
  if (member.reader) return {.reader = member.reader, .stored = member.stored};
  const FoundFile& file = *member.file;
  if (!file.place_in_table) {
    const Input input = open(member);
    return {.reader = read(input), .stored = input.stored};
  }
  return in_file(member.name, [&]() -> OpenMember {
    const auto stored = open_logged_file(file, run_.on_explain ? &bytes_read_ : nullptr);
    return {.reader = logged_.at(file.table.get()).scan->open(*file.place_in_table, stored, tally_),
            .stored = stored};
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

std::pair<SchemaPtr, SchemaPtr> Members::shared(const SchemaPtr& schema,
                                                const SchemaPtr& batch_schema) {
  size_t hash = 0;
  for (const auto& field : schema->fields()) {
    hash = 31 * hash + std::hash<std::string>()(field->name()) + field->type()->Hash();
  }
  for (auto [known, end] = schemas_.equal_range(hash); known != end; ++known) {
    const auto& [own, own_batch] = known->second;
    if (are_alike(*schema, *own) && batch_schema->Equals(*own_batch)) return known->second;
  }
  return schemas_.emplace(hash, std::pair(schema, batch_schema))->second;
}

bool Members::look_in_log(Member& member) {
  const FoundFile& file = *member.file;
  auto& [scan, schemas] = logged_[file.table.get()];
  if (!scan) {
    scan = file.table->scan(choice_);
    schemas = shared(file.table->schema(), scan->batch_schema());
  }
  member.format = file.logged_format;
  std::tie(member.schema, member.batch_schema) = schemas;
  member.row_count = file.place_in_table ? file.table->files()[*file.place_in_table].rows : 0;
  return member.row_count.has_value();
}

void Members::look_at(std::vector<Member*> members) {
  std::erase_if(members, [this](Member* member) {
    return member->is_known() || (member->file->table && look_in_log(*member));
  });
  const auto look = [this](Member& member) -> Errand::Finish {
    if (member.file->table) {
      return [&member, rows = reader_of(member).reader->row_count()] { member.row_count = rows; };
    }
    Input input = open(member);
    // Text files are typed together, so they are opened in order.
    std::shared_ptr<Reader> reader = input.format->is_text() ? nullptr : read(input);
    return [this, &member, input = std::move(input), reader = std::move(reader)] {
      member.reader = reader ? reader : read(input);
      member.stored = input.stored;
      member.format = input.format;
      if (member.is_text()) return;
      std::tie(member.schema, member.batch_schema) =
          shared(reader->schema(), reader->batch_schema());
      if (choice_.rows_only || members_.size() > 1) {
        note_input(member.name);
        member.row_count = in_file(member.name, [&] { return reader->row_count(); });
      }
      if (members_.size() > kMostKeptReaders && member.file->size) {
        member.reader = nullptr;
        member.stored = nullptr;
      }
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
  for (auto& [member, family] : adopted_) {
    if (!member.is_text()) continue;
    member.schema = text_inputs_.typing(family).schema();
    member.batch_schema = text_inputs_.typing(family).batch_schema();
  }
}

std::vector<const Member*> Members::kinds() const {
  std::vector<const Member*> kinds;
  std::set<const arrow::Schema*> seen;
  const auto note = [&](const Member& member) {
    if (member.is_known() && seen.insert(member.schema.get()).second) kinds.push_back(&member);
  };
  std::ranges::for_each(adopted_, note, &Adopted::member);
  std::ranges::for_each(members_, note);
  return kinds;
}

bool Members::mix_text() const {
  const auto is_typed = [](const Member& member) { return member.is_known() && !member.is_text(); };
  const bool has_typed = std::ranges::any_of(members_, is_typed) ||
                         std::ranges::any_of(adopted_, is_typed, &Adopted::member);
  return text_inputs_.family_count() > (has_typed ? 0 : 1);
}

std::vector<MemberKind> Members::describe_kinds() const {
  std::vector<MemberKind> described;
  for (const Member* member : kinds()) {
    MemberKind& kind = described.emplace_back(member->name, member->format);
    if (member->is_text()) {
      kind.family = text_inputs_.family_of(member->schema);
    } else {
      kind.schema = member->schema;
      kind.batch_schema = member->batch_schema;
    }
  }
  return described;
}

void Members::adopt(const MemberKind& kind) {
  Member member{.file = nullptr, .place = -1, .name = kind.name, .format = kind.format};
  if (!member.is_text()) {
    std::tie(member.schema, member.batch_schema) = shared(kind.schema, kind.batch_schema);
  }
  const bool is_new = std::ranges::none_of(adopted_, [&](const Adopted& other) {
    return member.is_text() ? other.family == kind.family : other.member.schema == member.schema;
  });
  if (is_new) adopted_.emplace_back(std::move(member), kind.family);
}

void Members::adopt_logged(Member& member) {
  look_in_log(member);
  if (!adopted_.empty() && adopted_.back().member.schema == member.schema) return;
  adopt({.name = member.name,
         .format = member.format,
         .schema = member.schema,
         .batch_schema = member.batch_schema});
}

}  // namespace decant
