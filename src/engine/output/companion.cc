#include "engine/output/companion.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <system_error>

#include "core/check.h"
#include "core/strings.h"
#include "io/companions.h"
#include "io/folder.h"
#include "io/on_disk.h"
#include "io/store.h"
#include "schema/schema_file.h"

namespace decant {
namespace {

std::string text_at(const std::string& path) {
  return in_file(path, [&] { return read_small_file(path); });
}

void save(const std::string& path, std::string_view text) {
  Target target(path, /*overwrite=*/false);
  target.write(text);
  target.commit();
}

void remove_file(const std::string& path) {
  if (!find_entry(path)) return;
  if (is_url(path)) {
    const StorePath place(path);
    in_file(path, [&] { check(place.store->DeleteFile(place.path)); });
  } else if (std::remove(path.c_str()) != 0) {
    fail_system("cannot remove", path);
  }
}

void settle(Target& target) {
  if (::fsync(on_disk(target.read_back()).number()) != 0)
    fail_system("cannot write", target.name());
}

void move_file(const std::string& from, const std::string& to) {
  if (is_url(from)) {
    const StorePath place(from);
    in_file(to, [&] { check(place.store->CopyFile(place.path, StorePath(to).path)); });
    remove_file(from);
  } else if (std::rename(from.c_str(), to.c_str()) != 0) {
    fail_system("cannot create", to);
  }
}

constexpr std::string_view kOld = "old";
constexpr std::string_view kNew = "new";

/// Always the same, so that the next writer finds what a killed one left.
std::string waiting_path(const std::string& companion, std::string_view age) {
  const size_t name = companion.rfind('/') + 1;
  return fmt::format("{}.decant-{}-{}", companion.substr(0, name), age, companion.substr(name));
}

bool is_link(const std::string& path) {
  std::error_code unknown;
  return !is_url(path) && std::filesystem::is_symlink(path, unknown);
}

/// Whether a reader who names no message would silently get another than was written.
bool has_other_root(const WriteOptions& options) {
  if (options.message.empty()) return false;
  const SchemaPtr written = read_schema_file(options.schema, options.message);
  try {
    return !read_schema_file(options.schema, {})->Equals(*written, /*check_metadata=*/true);
  } catch (const Error&) {
    return false;  // The reader is asked which.
  }
}

bool is_users_schema(const std::string& path, const WriteOptions& options) {
  if (options.schema.empty()) return false;
  if (!is_same_path(path, options.schema) && text_at(path) != text_at(options.schema)) return false;
  if (!has_other_root(options)) return true;
  throw Error(Problem{.reason = "the output would be read as this schema's outer type, not as " +
                                in_quotes(options.message),
                      .hint = "keep the schema elsewhere, or write elsewhere",
                      .file = path});
}

void require_users_schema(const std::string& path, const WriteOptions& options) {
  if (is_users_schema(path, options)) return;
  throw Error(Problem{.reason = "the new data would be read under this schema, and has another",
                      .hint = "name it as --out-schema, or write elsewhere",
                      .file = path});
}

}  // namespace

Companion companion_for(const Format& format, const SchemaPtr& schema) {
  const FileKind kind({}, {.to = std::string(format.name)});
  Target nowhere("");
  return Encoding(kind, schema, *schema, nowhere).companion().value_or(Companion());
}

std::string companion_suffix(const Format& format) {
  return companion_for(format, arrow::schema({arrow::field("a", arrow::int64())})).suffix;
}

FileCompanion::FileCompanion(const FileKind& kind, Target& data, bool overwrite)
    : kind_(kind), data_(data), overwrite_(overwrite) {
  if (kind.format.companion == nullptr || data.name() == "/dev/null") return;
  // /dev/stdout may lead to a file, but the reader will know that by another name.
  const bool is_alias = data.name().starts_with("/dev/std") || data.name().starts_with("/dev/fd/");
  if (data.can_restart() && !is_alias) {
    path_ = companion_path(data.name(), companion_suffix(kind.format));
  } else if (kind.options.schema.empty()) {
    throw Error(fmt::format("{} cannot be read without its schema, and a pipe has no place for one",
                            kind.format.name),
                fmt::format("--out-schema names one, and `decant schema INPUT --as {}` makes one",
                            companion_suffix(kind.format)));
  }
}

void FileCompanion::plan(const std::optional<Companion>& companion) {
  if (path_.empty()) return;
  text_ = companion.transform([](const Companion& own) { return own.text; });
  if (is_link(data_.name())) {
    // The file behind the link is replaced, and is also read under its own name.
    const auto other = find_companion(resolved_path(data_.name()), companion_suffix(kind_.format));
    if (other && text_at(*other) != text_) require_users_schema(*other, kind_.options);
  }
  const bool is_stale = stale_text().has_value();
  if (!is_stale && find_entry(path_)) return;
  if (is_stale || text_) refuse_if_shared();
  if (text_) return;
  if (const auto outer = find_folder_companion(data_.name(), companion_suffix(kind_.format))) {
    require_users_schema(*outer, kind_.options);
  }
}

/// "events.pb" and "events.pb.gz" have one companion, so that either may become the other.
void FileCompanion::refuse_if_shared() const {
  const std::string stem(companion_stem(data_.name()));
  for (const Codec codec : kind_.format.codecs) {
    const std::string_view suffix = codec_suffix(codec);
    const std::string other = suffix.empty() ? stem : fmt::format("{}.{}", stem, suffix);
    if (other == data_.name() || !find_entry(other)) continue;
    throw Error(Problem{
        .reason =
            fmt::format("this file too would be read under {}, which the output changes", path_),
        .hint = "--out-schema writes with this file's schema; or give the output another name",
        .file = other});
  }
}

std::optional<std::string> FileCompanion::stale_text() const {
  if (!find_entry(path_) || is_users_schema(path_, kind_.options)) return std::nullopt;
  std::string text = text_at(path_);
  if (text == text_) return std::nullopt;
  if (text_ && is_link(path_)) {
    throw Error(Problem{.reason = "this links to another schema, which other files may share",
                        .hint = "--out-schema writes with it; or remove the link",
                        .file = path_});
  }
  if (overwrite_) return text;
  throw Error(Problem{.reason = "the output would be read under this schema, and has another",
                      .hint = "--overwrite replaces it, and --out-schema writes with it",
                      .file = path_});
}

void FileCompanion::commit() {
  if (path_.empty()) return data_.commit();
  const bool has_stale = stale_text().has_value();
  const bool has_fresh = text_ && (has_stale || !find_entry(path_));
  // So that the steps which follow take only a moment.
  if ((has_stale || has_fresh) && !is_url(path_)) settle(data_);
  // A schema without data misleads nobody, and whoever waits for the data finds it readable.
  if (has_fresh && !has_stale && !find_entry(data_.name())) {
    save(path_, text());
    try {
      data_.commit();
    } catch (const std::exception&) {
      remove_file(path_);
      throw;
    }
  } else {
    replace(has_stale, has_fresh);
  }
  for (const std::string_view age : {kOld, kNew}) remove_file(waiting_path(path_, age));
}

/// Until the new data is in place, both schemas wait under names that no reader looks for.
void FileCompanion::replace(bool has_stale, bool has_fresh) {
  const std::string stale = waiting_path(path_, kOld);
  const std::string fresh = waiting_path(path_, kNew);
  if (has_fresh) {
    if (has_stale && !is_url(path_) && ::access(path_.c_str(), W_OK) != 0) {
      fail_system("cannot replace", path_);
    }
    remove_file(fresh);
    save(fresh, text());
    copy_permissions(path_, fresh);
  }
  try {
    if (has_stale) move_file(path_, stale);
    data_.commit();
  } catch (const std::exception&) {
    if (has_stale && !find_entry(path_)) move_file(stale, path_);
    if (has_fresh) remove_file(fresh);
    throw;
  }
  try {
    if (has_fresh) move_file(fresh, path_);
  } catch (Error& error) {
    error.problem().hint = "the new data is in place, and its schema is " + fresh;
    throw;
  }
}

FolderCompanion::FolderCompanion(const FolderTarget& folder, const DataSet& earlier,
                                 const Format& format)
    : folder_(folder),
      earlier_(earlier),
      suffix_(companion_suffix(format)),
      name_(std::string(kFolderCompanion) + suffix_) {}

void FolderCompanion::follow(WriteOptions& options, bool some_stay) const {
  if (!options.schema.empty()) return;
  if (const auto found = find_folder_companion(joined_path(folder_.name(), name_), suffix_)) {
    options.schema = *found;
    return;
  }
  const bool has_bare_file = std::ranges::any_of(earlier_.files(), [&](const std::string& path) {
    if (earlier_.held().contains(companion_path(path, suffix_))) return false;
    for (std::string folder = parent_path(path); !folder.empty(); folder = parent_path(folder)) {
      if (earlier_.held().contains(joined_path(folder, name_))) return false;
    }
    return true;
  });
  if (!some_stay || !has_bare_file) return;
  throw Error(Problem{.reason = fmt::format("the data set has no {}, so the new files could not "
                                            "be given the same field numbers",
                                            name_),
                      .hint = "--out-schema names its schema",
                      .file = folder_.name()});
}

void FolderCompanion::settle(const std::optional<Companion>& companion, const WriteOptions& options,
                             FolderChange& change) const {
  const std::string own = joined_path(folder_.name(), name_);
  if (is_same_path(own, options.schema)) change.removed.erase(name_);
  const auto stays = [&](const std::string& path) {
    return earlier_.held().contains(path) && !change.removed.contains(path);
  };
  for (const auto& [path, held] : earlier_.held()) {
    const bool governs_new_file = last_step(path) == name_ && stays(path) &&
                                  std::ranges::any_of(change.added, [&](const std::string& added) {
                                    return lies_in(added, parent_path(path));
                                  });
    if (!governs_new_file) continue;
    const std::string whole = joined_path(folder_.name(), path);
    if (!companion || text_at(whole) != companion->text) require_users_schema(whole, options);
  }
  if (stays(name_)) return;
  if (companion) {
    save(joined_path(folder_.stage(), name_), companion->text);
    change.added.push_back(name_);
  } else if (const std::string root = resolved_path(folder_.name());
             last_step(root).contains('=')) {
    if (const auto outer = find_folder_companion(root, suffix_))
      require_users_schema(*outer, options);
  }
}

}  // namespace decant
