#include "io/folder_target.h"

#include <arrow/filesystem/filesystem.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <future>
#include <ranges>

#include "core/check.h"
#include "core/interruption.h"
#include "io/companions.h"
#include "io/descriptor.h"
#include "io/disk_folder.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/target.h"
#include "io/temporary.h"
#include "io/upload.h"

namespace decant {
namespace {

namespace fs = std::filesystem;

/// Calls `work` for each number below `count`, on `width` threads, and stops at the first error.
void side_by_side(size_t count, int width, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto run = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (const std::exception&) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<size_t>(width, count)) {
    others.push_back(std::async(std::launch::async, run));
  }
  run();
  for (std::future<void>& other : others) other.get();
}

class StoreFolder final : public FolderTarget {
 public:
  explicit StoreFolder(const std::string& url)
      : FolderTarget(url),
        work_(TemporaryFolder::in(spool_folder(), spool_name(), S_IRWXU)),
        stage_(joined_path(work_.path(), "stage")) {
    if (::mkdir(stage_.c_str(), S_IRWXU) != 0) fail_system("cannot create", spool_name());
  }

  [[nodiscard]] const std::string& stage() const override { return stage_; }

  [[nodiscard]] Holdings list(bool with_subfolders) const override {
    Holdings held;
    if (!find_entry(name())) return held;
    for (const Entry& entry : list_folder(name(), with_subfolders)) {
      if (entry.is_folder && entry.path.starts_with(kScratch)) continue;
      held[entry.path] = {.kind = entry.is_folder ? Held::Kind::kFolder : Held::Kind::kFile,
                          .size = entry.size.value_or(0)};
    }
    return held;
  }

  [[nodiscard]] std::string scratch_path() const override {
    return joined_path(name(), std::string(kScratch) + random_name());
  }

  void adopt(const std::string& file, int64_t size, const std::string& path) override {
    adopted_[joined_path(stage_, path)] = {.path = file, .size = size};
  }

 private:
  static constexpr std::string_view kScratch = ".decant-";

  static std::string spool_name() {
    return "the spool folder in " + spool_folder() + " (TMPDIR moves it)";
  }

  bool swap_in(const FolderChange& /*change*/, const Holdings& /*held*/) override { return false; }

  void put(const std::string& staged, const std::string& path) override {
    constexpr int64_t kLargestCopy = int64_t{5} << 30;  // S3's limit.
    const std::string url = joined_path(name(), path);
    const auto adopted = adopted_.find(staged);
    if (adopted == adopted_.end()) return upload(*open_source(staged, /*single_pass=*/false), url);
    const Entry& object = adopted->second;
    if (object.size > kLargestCopy) return upload(*open_object(object.path, object.size), url);
    const StorePath from(object.path);
    in_file(url, [&] { check(from.store->CopyFile(from.path, StorePath(url).path)); });
  }

  void remove(const std::string& path, Held::Kind kind) override {
    const std::string url = joined_path(name(), path);
    const StorePath place(url);
    if (kind != Held::Kind::kFolder) {
      in_file(url, [&] { check(place.store->DeleteFile(place.path)); });
    } else if (find_entry(url) && list_folder(url, /*with_subfolders=*/false).empty()) {
      std::ignore = place.store->DeleteDir(place.path);
    }
  }

  /// A request is mostly waiting.
  [[nodiscard]] int width() const override { return adopted_.empty() ? 8 : 64; }

  TemporaryFolder work_;
  std::string stage_;
  std::map<std::string, Entry> adopted_;  // By their paths in the stage.
};

}  // namespace

std::unique_ptr<FolderTarget> FolderTarget::open(const std::string& path, Notify notify) {
  if (const std::optional<Entry> entry = find_entry(path); entry && !entry->is_folder) {
    throw Error(
        Problem{.reason = "this is a file, and the output is to be a folder", .file = path});
  }
  if (is_url(path)) return std::make_unique<StoreFolder>(path);
  return open_disk_folder(path, std::move(notify));
}

void FolderTarget::restart() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(stage())) fs::remove_all(entry);
}

void FolderTarget::commit(const FolderChange& change) {
  const Holdings held = list(/*with_subfolders=*/true);
  for (const auto& [path, was] : change.removed) {
    const auto now = held.find(path);
    if (was.kind == Held::Kind::kFolder || (now != held.end() && now->second == was)) continue;
    throw Error(Problem{.reason = "something else changed the file while decant ran",
                        .hint = "nothing was replaced; run the command again",
                        .file = joined_path(name(), path)});
  }
  const std::string marker = joined_path(stage(), kSuccess);
  if (Descriptor(::creat(marker.c_str(), 0666), {}).number() < 0)
    fail_system("cannot write", name());
  if (!swap_in(change, held)) step_in(change, held);
}

std::map<std::string, std::string> FolderTarget::set_companions_aside(const FolderChange& change) {
  std::map<std::string, std::string> copies;
  for (const std::string& path : std::views::keys(change.removed)) {
    if (!is_folder_companion(path)) continue;
    Target copy(copies[path] = joined_path(stage(), "." + random_name()), /*overwrite=*/false);
    copy.write(read_small_file(joined_path(name(), path)));
    copy.commit();
  }
  for (const std::string& path : std::views::keys(copies)) remove(path, Held::Kind::kFile);
  return copies;
}

/// No row is ever missing, and the marker is away for as long as some may be there twice. So is a
/// companion that changes, which would misread either the old files or the new.
void FolderTarget::step_in(const FolderChange& change, const Holdings& held) {
  const std::string marker(kSuccess);
  const std::string tag = random_name();
  if (held.contains(marker)) remove(marker, Held::Kind::kFile);
  const std::map<std::string, std::string> aside = set_companions_aside(change);
  std::vector<std::string> placed(change.added.size());
  try {
    side_by_side(placed.size(), width(), [&](size_t i) {
      if (is_folder_companion(change.added[i])) return;
      check_interruption();
      const std::string path = tagged_path(change.added[i], tag);
      put(joined_path(stage(), change.added[i]), path);
      placed[i] = path;
    });
    settle();
  } catch (const std::exception&) {
    Problem problem = current_error().problem();
    std::erase(placed, "");
    try {
      take_back(placed, held);
      for (const auto& [path, copy] : aside) put(copy, path);
    } catch (const Error&) {
      problem.hint = fmt::format(
          "{} is missing, and any files with {} in their names are left over", kSuccess, tag);
    }
    throw Error(std::move(problem));
  }

  std::vector<std::string> files;
  for (const auto& [path, was] : change.removed) {
    if (was.kind != Held::Kind::kFolder && !aside.contains(path)) files.push_back(path);
  }
  side_by_side(files.size(), width(), [&](size_t i) { remove(files[i], Held::Kind::kFile); });
  for (const auto& [path, was] : std::views::reverse(change.removed)) {
    if (was.kind == Held::Kind::kFolder) remove(path, was.kind);
  }
  for (const std::string& path : change.added) {
    if (is_folder_companion(path)) put(joined_path(stage(), path), path);
  }
  put(joined_path(stage(), marker), marker);
  settle();
}

void FolderTarget::take_back(const std::vector<std::string>& placed, const Holdings& held) {
  side_by_side(placed.size(), width(), [&](size_t i) { remove(placed[i], Held::Kind::kFile); });
  for (const std::string& path : placed) {
    for (std::string folder = parent_path(path); !folder.empty() && !held.contains(folder);
         folder = parent_path(folder)) {
      remove(folder, Held::Kind::kFolder);
    }
  }
  const std::string marker(kSuccess);
  if (held.contains(marker)) put(joined_path(stage(), marker), marker);
}

std::string tagged_path(const std::string& path, std::string_view tag) {
  const size_t dot = std::min(path.find('.', path.rfind('/') + 2), path.size());
  return path.substr(0, dot) + "-" + std::string(tag) + path.substr(dot);
}

std::string parent_path(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

std::string last_step(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

bool lies_in(std::string_view path, std::string_view folder) {
  return folder.empty() || path == folder ||
         (path.starts_with(folder) && (folder.ends_with('/') || path[folder.size()] == '/'));
}

}  // namespace decant
