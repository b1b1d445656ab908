#include "lib/client/named_files.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "lib/base/text.hpp"
#include "lib/store/store.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

/// For agents to say that they have a file.
constexpr Duration time_to_offer = 2s;

/// The first so many parts.
std::string head_of(const std::string& path, std::ptrdiff_t parts) {
  std::size_t end = 0;
  for (; parts > 0 && end != std::string::npos; --parts) end = path.find('/', end + 1);
  return path.substr(0, end);
}

bool names(const std::string& whole_pattern, const File& file) {
  const std::string pattern =
      file.is_directory() ? head_of(whole_pattern, std::ranges::count(file.path, '/')) : whole_pattern;
  return (file.path + '/').starts_with(pattern + '/') ||
         fnmatch(pattern.c_str(), file.path.c_str(), FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}

[[noreturn]] void refuse_pattern(const View& view, const std::string& pattern) {
  task_file::Suggestion suggestion(pattern);
  for (const FileId id : view.task().files.ids()) {
    const File& file = view.task().files[id];
    if (!file.maker) continue;
    const bool is_settled = is_before(view.loops().stamp_of(*file.maker), view.loops().settled().round);
    if (view.graph()[*file.maker].is_retired && !is_settled) continue;
    suggestion.consider(file.path);
    if (!names(pattern, file)) continue;
    const std::string maker = printable(name_of(view.task(), *file.maker));
    if (view.graph()[*file.maker].is_retired)
      throw InputError(
          fmt::format("the round of {} is long over, and its files are gone; to keep {}, list it under `results`",
                      maker, printable(pattern)));
    if (view.lineage().is_skipped(*file.maker))
      throw InputError(fmt::format("{} was skipped, so there is no {}", maker, printable(file.path)));
    throw InputError(fmt::format("{} has {} {}", maker, view.lineage().is_absent(id) ? "left out" : "not made",
                                 printable(file.path)));
  }
  throw InputError(fmt::format(
      "the task has no file {}; {}", task_file::quote(pattern),
      suggestion.or_else("name an input or an output, with its variables filled in, and put a glob in quotes")));
}

void copy_from(const Store& store, const std::vector<FileTransfer>& transfer) {
  for (const FileTransfer& item : transfer) {
    if (store.has(item.blob.digest)) store.copy_out(item.blob, item.file);
  }
}

/// Returns whether any is on its way to a board.
bool ask_agents_for(Connection& connection, std::span<const FileTransfer> transfer) {
  bool promised = false;
  while (!transfer.empty()) {
    Collect request;
    for (const FileTransfer& item : transfer.first(std::min(transfer.size(), collected_files_max)))
      request.files.push_back(item.blob);
    transfer = transfer.subspan(request.files.size());
    for (const auto& [board, answer] : connection.ask_all<Collect>(request)) promised |= !answer.files.empty();
  }
  return promised;
}

}  // namespace

std::vector<ResultFile> files_named(const View& view, const std::string& pattern) {
  const std::string normal(without_slash(std::filesystem::path(pattern).lexically_normal().native()));
  std::vector<ResultFile> files;
  for (const FileId id : view.task().files.ids()) {
    const File& file = view.task().files[id];
    if (file.maker && view.graph()[*file.maker].is_retired) continue;
    const Blob* content = file.shipped ? &*file.shipped : view.lineage().content(id);
    if (content != nullptr && names(normal, file)) files.push_back({file.path, *content});
  }
  // An open task may have shipped several versions of one path.
  std::set<std::string> later;
  const auto is_replaced = [&later](const ResultFile& file) { return !later.insert(file.path).second; };
  files.erase(files.begin(), std::remove_if(files.rbegin(), files.rend(), is_replaced).base());
  if (files.empty()) refuse_pattern(view, normal);
  return files;
}

void collect(Connection& connection, std::span<const FileTransfer> wanted,
             const std::vector<std::filesystem::path>& stores, const std::filesystem::path& results) {
  std::vector transfer(wanted.begin(), wanted.end());
  const auto drop_arrived = [&transfer] {
    std::erase_if(transfer, [](const FileTransfer& item) { return std::filesystem::exists(item.file); });
  };
  for (const std::filesystem::path& folder : stores) {
    copy_from(Store(folder), transfer);
    drop_arrived();
  }
  for (TimePoint give_up = Loop::now() + time_to_offer; !transfer.empty(); connection.pause()) {
    const bool is_last_try = Loop::now() > give_up;
    download(connection, transfer, results);
    drop_arrived();
    if (transfer.empty() || is_last_try) return;
    if (ask_agents_for(connection, transfer)) give_up = Loop::now() + time_to_offer;
  }
}

}  // namespace artel
