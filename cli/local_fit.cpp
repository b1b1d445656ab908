#include "cli/local_fit.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "agent/host/probe/engines.hpp"
#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/system_files.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

void scale_down(Task& task, const Resources& machine) {
  std::vector<std::string> too_wide;
  for (const auto& [rule, needs] : needs_in_use(task)) {
    if (needs.cores > machine.cores) too_wide.push_back(task.rules[rule].name);
  }
  sort_unique(too_wide);
  if (!too_wide.empty())
    note(fmt::format("this run's agents have {}, so that is all for {}", counted(machine.cores, "core"),
                     abridge(too_wide)));
  task.cores_max = machine.cores;
  change_settings(task, [&machine](Settings& settings) {
    settings.needs.cores = std::min(settings.needs.cores, machine.cores);
    for (std::uint64_t& size : settings.larger_memory) size = std::min(size, machine.memory);
  });
}

void require_features(const Rule& rule, const Resources& machine) {
  for (const std::string& feature : rule.needs.features) {
    if (std::ranges::binary_search(machine.features, feature)) continue;
    throw InputError(fmt::format("{} needs {}; {}, or name a pool that has it with --pool", printable(rule.name),
                                 describe_feature(feature),
                                 feature.starts_with(secret_feature_mark) ? "export it" : "put that on your PATH"));
  }
}

void require_fit(const Task& task, Resources machine) {
  const std::vector<RuleNeeds> all = needs_in_use(task);
  std::string remedy;
  for (const auto& [rule, needs] : all) {
    require_features(task.rules[rule], machine);
    for (const auto& [name, count] : needs.named) {
      if (machine.count_of(name) < count) remedy = fmt::format("give --resource {}={}, or ", name, count);
    }
  }
  const std::string misfit = describe_misfit(task, all, {{.resources = machine}});
  if (misfit.empty()) return;
  machine.features.clear();
  throw InputError(fmt::format("{}; this run's agents have {}: {}name a pool that fits with --pool", misfit,
                               describe(machine), remedy));
}

/// That of a later subtask may yet be written by an earlier one, and is looked for in its turn.
void require_absolute_inputs(const Task& task) {
  for (const SubtaskId id : task.subtasks.ids()) {
    bool has_parents = false;
    task.for_each_parent(id, [&has_parents](SubtaskId) { has_parents = true; });
    for (const std::string& path : task.subtasks[id].absolute_paths()) {
      if (has_parents || access(path.c_str(), R_OK) == 0) continue;
      throw InputError(fmt::format("{} reads {}: {}; mend the path, or name a pool that has it with --pool",
                                   printable(name_of(task, id)), printable(path), describe_errno(errno)));
    }
  }
}

/// The word of the user's own machines needs no vote.
void do_without_volunteers(Task& task) {
  if (!task.rules.front().needs.volunteers) return;
  note("the task has `verify`, but with no --pool there are no volunteers; running it on your own agents alone");
  change_settings(task, [](Settings& settings) { settings.needs.volunteers = false; });
}

}  // namespace

Resources this_machine(std::uint32_t cores, std::vector<NamedCount> named, std::vector<std::string> secrets) {
  std::erase_if(secrets, [](const std::string& name) { return own_variable(name.c_str()).empty(); });
  const auto gpus = static_cast<std::uint32_t>(visible_gpus(std::getenv(gpus_variable), "/dev").size());
  return {.cores = cores,
          .memory = memory_bytes(),
          .gpus = gpus,
          .named = std::move(named),
          .features = features_of(find_engines(), secrets)};
}

void fit_to_own_pool(Task& task) {
  if (task.budget)
    throw InputError("a task with a budget needs a pool with a market; name one with --pool, or remove 'budget'");
  do_without_volunteers(task);
}

void fit_to_this_machine(Task& task, const Resources& machine) {
  fit_to_own_pool(task);
  require_absolute_inputs(task);
  scale_down(task, machine);
  require_fit(task, machine);
  task.has_fixed_pool = true;
}

}  // namespace artel::cli
