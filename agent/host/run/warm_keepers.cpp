#include "agent/host/run/warm_keepers.hpp"

#include <algorithm>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

/// So many rules can take turns on every core. More holds more of the owner's memory.
constexpr std::size_t warm_processes_per_core = 8;
constexpr std::size_t strips_per_process_max = 256;

bool share_a_device(const std::string& these, const std::string& those) {
  if (these.empty() || those.empty()) return false;
  const std::vector<std::string> devices = split(these, ",");
  return std::ranges::find_first_of(devices, split(those, ",")) != devices.end();
}

}  // namespace

std::optional<pid_t> WarmKeepers::find(const StartRun& start, const std::string& devices) const {
  const std::optional<Warm>& warm = start.command.warm;
  std::optional<pid_t> found;
  if (!warm) return found;
  for (const Use& use : uses_) {
    if (use.is_busy || use.task != start.task || use.rule != warm->rule || use.devices != devices) continue;
    if (warm->lead && std::ranges::count(use.last_steps, *warm->lead) > 0) return use.keeper;
    if (!found) found = use.keeper;
  }
  return found;
}

void WarmKeepers::on_started(pid_t keeper, const StartRun& start, const std::string& devices) {
  const std::optional<Warm>& warm = start.command.warm;
  if (!warm) return;
  auto use = std::ranges::find(uses_, keeper, &Use::keeper);
  if (use == uses_.end()) use = uses_.insert(use, {keeper, start.task, warm->rule, devices, start.command.memory});
  use->is_busy = true;
  if (warm->lead) std::erase(use->last_steps, *warm->lead);
  if (use->last_steps.size() == strips_per_process_max) use->last_steps.pop_front();
  use->last_steps.push_back(start.subtask);
}

WarmKeepers::Fate WarmKeepers::on_ended(pid_t keeper, bool has_succeeded) {
  const auto use = std::ranges::find(uses_, keeper, &Use::keeper);
  if (use == uses_.end()) return Fate::cold;
  if (!has_succeeded || use->is_dismissed) {
    uses_.erase(use);
    return has_succeeded ? Fate::to_end : Fate::cold;  // After a failure, it has ended its process itself.
  }
  use->is_busy = false;
  uses_.splice(uses_.end(), uses_, use);
  return Fate::warm;
}

void WarmKeepers::forget(pid_t keeper) {
  std::erase_if(uses_, [keeper](const Use& use) { return use.keeper == keeper; });
}

std::vector<pid_t> WarmKeepers::make_room(const std::string& devices, std::uint64_t memory_of_runs) {
  std::uint64_t memory = memory_of_runs;
  for (const Use& use : uses_) memory += use.is_busy ? 0 : use.memory;
  std::size_t count = uses_.size();
  std::vector<pid_t> ended;
  for (const Use& use : uses_) {
    const bool is_in_the_way = count > warm_processes_per_core * offered_.cores ||
                               (use.memory > 0 && memory > offered_.memory) || share_a_device(use.devices, devices);
    if (use.is_busy || !is_in_the_way) continue;
    ended.push_back(use.keeper);
    memory -= use.memory;
    --count;
  }
  for (const pid_t keeper : ended) forget(keeper);
  return ended;
}

std::vector<pid_t> WarmKeepers::dismiss(const EndWarmProcesses& whose) {
  std::vector<pid_t> ended;
  for (Use& use : uses_) {
    if (use.task != whose.task || use.rule != whose.rule) continue;
    use.is_dismissed = true;
    if (!use.is_busy) ended.push_back(use.keeper);
  }
  for (const pid_t keeper : ended) forget(keeper);
  return ended;
}

}  // namespace artel
