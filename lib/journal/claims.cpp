#include "lib/journal/claims.hpp"

#include <algorithm>

namespace artel {

void Claims::raise(SubtaskId subtask, const Title& title) {
  Title& highest = titles_[subtask];
  if (title.claim > highest.claim) {
    highest = title;
  } else if (title.claim == highest.claim) {
    highest.plan = std::max(highest.plan, title.plan);
    highest.use = std::max(highest.use, title.use);
  }
}

std::vector<OpenRun> Claims::open_runs(SubtaskId subtask) const {
  std::vector<OpenRun> runs;
  for (auto run = open_runs_.lower_bound({subtask, {}}); run != open_runs_.end() && run->first.first == subtask;
       ++run) {
    runs.push_back(run->second);
  }
  return runs;
}

Setbacks Claims::setbacks(SubtaskId subtask) const {
  const auto found = setbacks_.find(subtask);
  return found == setbacks_.end() ? Setbacks{} : found->second;
}

}  // namespace artel
