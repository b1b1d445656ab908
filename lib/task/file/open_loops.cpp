#include "lib/task/file/open_loops.hpp"

namespace artel::task_file {

LoopId OpenLoops::add(OpenLoop loop, const UnorderedTask& unordered) {
  const LoopId id = unmet_.add(0);
  const auto wait = [&](std::vector<LoopId>& waiters) {
    if (!waiters.empty() && waiters.back() == id) return;
    waiters.push_back(id);
    ++unmet_[id];
  };
  for (const FileId directory : loop.start.awaited->links.files) {
    if (!unordered.listings.contains(directory)) wait(by_directory_[directory]);
  }
  for (const SubtaskId placeholder : loop.start.awaited->links.after) wait(by_loop_[loop_of(placeholder)]);
  loops_.emplace(id, std::move(loop));
  return id;
}

void OpenLoops::add_placeholder(LoopId loop, SubtaskId placeholder) {
  loops_.at(loop).placeholders.push_back(placeholder);
  loop_of_.emplace(placeholder, loop);
}

OpenLoop OpenLoops::take(LoopId id) {
  OpenLoop loop = std::move(loops_.extract(id).mapped());
  for (const SubtaskId placeholder : loop.placeholders) loop_of_.erase(placeholder);
  return loop;
}

}  // namespace artel::task_file
