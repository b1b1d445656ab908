#include "lib/journal/claims.hpp"

#include <algorithm>

namespace artel {

void Claims::raise(SubtaskId subtask, const Ownership& ownership) {
  Ownership& highest = ownerships_[subtask];
  if (ownership.claim > highest.claim) {
    highest = ownership;
  } else if (ownership.claim == highest.claim) {
    highest.plan = std::max(highest.plan, ownership.plan);
    highest.use = std::max(highest.use, ownership.use);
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
