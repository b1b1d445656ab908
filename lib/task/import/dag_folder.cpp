#include "lib/task/import/dag_folder.hpp"

#include <algorithm>

#include "lib/base/paths.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

// Every node with a script is sent all of these.
constexpr std::size_t script_files_max = 10'000;
constexpr std::size_t script_bytes_max = 1024 * mebibyte;

}  // namespace

std::string path_from(const fs::path& folder, const fs::path& path) {
  const fs::path whole = (folder / path).lexically_normal();
  const fs::path inside = whole.lexically_relative(folder);
  if (inside == ".") return "";
  return std::string(without_slash((is_within(whole.native(), folder.native()) ? inside : whole).native()));
}

DagFolder::DagFolder(fs::path folder, const fs::path& task_file)
    : folder_(std::move(folder)),
      task_folder_(fs::weakly_canonical(fs::absolute(task_file).parent_path())),
      task_name_(task_file.filename()),
      links_folder_(task_file.stem().string() + ".inputs") {}

bool DagFolder::is_directory(const std::string& path) const {
  std::error_code ignored;
  return fs::is_directory(folder_ / path, ignored);
}

std::optional<std::string> DagFolder::shipped(const std::string& path, bool is_written, const Place& place) {
  const fs::path target = folder_ / path;
  if (std::error_code ignored; !fs::exists(target, ignored)) return std::nullopt;
  const std::string slash = is_directory(path) ? "/" : "";
  // A task ships only from its own folder, and never a path that it makes. A link gets round both.
  if (!is_written && is_safe_path(path) && task_folder_ == folder_) return path + slash;
  if (is_within(task_folder_.native(), target.lexically_normal().native())) {
    refuse_in(place, "the input {} would hold the task itself; list what the job needs of it", quote(target.string()));
  }
  const std::string link = fmt::format("{}/{}/{}", links_folder_, links_.size() + 1, target.filename().string());
  return links_.try_emplace(target, link).first->second + slash;
}

const std::vector<std::string>& DagFolder::entries_for_scripts(const Place& place) {
  if (entries_) return *entries_;
  entries_.emplace();
  try {
    add_entries(folder_, place);
  } catch (const fs::filesystem_error& error) {
    refuse_in(place, "scripts get the DAG's folder, but {} cannot be read; move it out", quote(error.path1().string()));
  }
  std::ranges::sort(*entries_);
  return *entries_;
}

void DagFolder::add_entries(const fs::path& folder, const Place& place) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const bool is_ours = folder == task_folder_ && (name == task_name_ || name == links_folder_);
    const bool is_result = (name == "results" || name == "unlisted") && entry.is_directory();
    if (name.starts_with('.') || is_ours || is_result || !(entry.is_regular_file() || entry.is_directory())) continue;
    if (is_within(task_folder_.native(), entry.path().native())) {
      add_entries(entry.path(), place);
      continue;
    }
    entries_->push_back(path_from(folder_, entry.path()));
    count_entry(entry, place);
    if (!entry.is_directory()) continue;
    for (const auto& inner : fs::recursive_directory_iterator(entry.path())) count_entry(inner, place);
  }
}

void DagFolder::count_entry(const fs::directory_entry& entry, const Place& place) {
  if (entry.is_regular_file()) bytes_ += entry.file_size();
  if (++files_ <= script_files_max && bytes_ <= script_bytes_max) return;
  refuse_in(place, "scripts get the DAG's folder, which has over {} files or {} MiB; move out what they do not need",
            script_files_max, script_bytes_max / mebibyte);
}

void DagFolder::make_links() const {
  for (const auto& [target, name] : links_) {
    const fs::path link = task_folder_ / name;
    std::error_code error;
    if (fs::is_symlink(link, error)) fs::remove(link, error);
    fs::create_directories(link.parent_path(), error);
    fs::create_symlink(target, link, error);
    if (!error) continue;
    throw InputError(fmt::format("cannot make the link {}: {}; clear its place", link.string(), error.message()));
  }
}

}  // namespace artel::task_file
