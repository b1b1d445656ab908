#include "agent/community/files/path_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/sort_unique.hpp"

namespace artel {
namespace {

constexpr std::size_t paths_per_entry_max = 20'000;
/// Between two looks for what the node lacks: so many, and one more for each so many paths.
constexpr std::uint64_t beats_between_reviews = 4;
constexpr std::size_t paths_reviewed_per_beat = 500;

}  // namespace

void PathCheck::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  const std::span<const std::string> paths = view.graph()[subtask].absolute_paths();
  if (paths.empty()) return;
  for (const std::string& path : paths) {
    if (is_checked_.try_emplace(path, false).second) due_.paths.push_back(path);
  }
  if (!view.lineage().is_ready(subtask) || !replica_.is_ours_to_start(subtask)) return;
  // A parent may just have written it, or a run may have failed since it has gone.
  const std::size_t failures = view.track_records().failed_runs(subtask).size();
  if (failures == 0 && view.lacked_paths().lacked_by(replica_.me, view.graph()[subtask]) == nullptr) return;
  const auto [last, is_first] = rechecked_.try_emplace(view.graph().key(subtask), failures);
  if (!is_first && std::exchange(last->second, failures) == failures) return;
  due_.paths.insert(due_.paths.end(), paths.begin(), paths.end());
  due_.ready.insert(view.graph().key(subtask));
}

void PathCheck::advance() {
  if (underway_ || due_.paths.empty()) return;
  underway_ = std::exchange(due_, {});
  underway_->beat = replica_.clock.beat;
  sort_unique(underway_->paths);
  effects_.emit(CheckPaths{replica_.me, underway_->paths});
}

void PathCheck::on_checked(const PathsChecked& checked) {
  const Check check = *std::exchange(underway_, std::nullopt);
  note(check.paths, checked.present);
  if (replica_.view.task().has_fixed_pool)
    std::ranges::for_each(check.ready, [this](auto key) { fail_if_lacking(key); });
}

void PathCheck::on_beat() {
  const std::uint64_t beat = replica_.clock.beat;
  if (underway_) {
    // A file system that hangs is as good as absent, until it answers.
    if (beat < underway_->beat + replica_.clock.timing.patience) return;
    std::vector<std::string> unknown;
    for (const auto& [path, is_checked] : is_checked_) {
      if (!is_checked) unknown.push_back(path);
    }
    return note(unknown, std::vector<bool>(unknown.size()));
  }
  if (beat < next_review_beat_) return;
  next_review_beat_ = beat + beats_between_reviews + (lacked_.size() / paths_reviewed_per_beat);
  due_.paths.insert(due_.paths.end(), lacked_.begin(), lacked_.end());
}

void PathCheck::note(const std::vector<std::string>& paths, const std::vector<bool>& present) {
  bool has_news = false;
  for (const bool lacked : {true, false}) {
    PathsLacked entry{.lacked = lacked};
    for (std::size_t index = 0; index < paths.size(); ++index) {
      const std::string& path = paths[index];
      has_news |= !std::exchange(is_checked_.at(path), true);
      if (present[index] != lacked && (lacked ? lacked_.insert(path).second : lacked_.erase(path) > 0))
        entry.paths.push_back(key_of_path(path));
      if (entry.paths.size() < paths_per_entry_max && (entry.paths.empty() || index + 1 < paths.size())) continue;
      replica_.write(std::exchange(entry, {.lacked = lacked}));
      replica_.push_to_all();
      has_news = true;
    }
  }
  if (has_news) replica_.view.touch_all_of(replica_.me);
}

void PathCheck::fail_if_lacking(SubtaskKey key) {
  const View& view = replica_.view;
  const std::optional<SubtaskId> subtask = view.graph().find(key);
  if (!subtask || !view.lineage().is_ready(*subtask) || !replica_.is_ours_to_start(*subtask)) {
    rechecked_.erase(key);
  } else if (const std::string* path = view.lacked_paths().lacked_by(replica_.me, view.graph()[*subtask])) {
    replica_.give_up(*subtask,
                     {.reason = fmt::format("its input {} is not on this machine, or cannot be read", *path)});
  }
}

bool PathCheck::holds_back(SubtaskId subtask) const {
  return std::ranges::any_of(replica_.view.graph()[subtask].absolute_paths(), [this](const std::string& path) {
    const auto known = is_checked_.find(path);
    return known == is_checked_.end() || !known->second;
  });
}

}  // namespace artel
