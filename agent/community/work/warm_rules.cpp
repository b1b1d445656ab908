#include "agent/community/work/warm_rules.hpp"

#include <algorithm>

#include "agent/community/work/command.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/graph/strips.hpp"

namespace artel {
namespace {

bool stays_warm(const Rule& rule) { return rule.is_warm() && !rule.needs.volunteers; }

}  // namespace

void SharedInputs::follow(const Graph& graph, SubtaskId ready) {
  const Subtask& subtask = graph[ready];
  if (ids_seen_ == 0) {
    files_.assign(subtask.inputs.begin(), subtask.inputs.end());
    std::ranges::copy_if(subtask.after, std::back_inserter(junctions_),
                         [&graph](SubtaskId parent) { return graph.is_junction(parent); });
  }
  narrow_to(graph, subtask);  // It may have been connected again since it was seen.
  for (const SubtaskId id : graph.task().subtasks.ids(std::exchange(ids_seen_, graph.size()))) {
    if (graph[id].rule == subtask.rule && graph.is_command(id) && !graph[id].is_retired) narrow_to(graph, graph[id]);
  }
}

void SharedInputs::narrow_to(const Graph& graph, const Subtask& subtask) {
  std::erase_if(junctions_, [&](SubtaskId junction) {
    if (std::ranges::count(subtask.after, junction) > 0) return false;
    files_.insert(files_.end(), graph[junction].inputs.begin(), graph[junction].inputs.end());
    return true;
  });
  std::erase_if(files_, [&](FileId file) {
    const auto brings_it = [&](SubtaskId parent) {
      return graph.is_junction(parent) && std::ranges::binary_search(graph[parent].inputs, file);
    };
    return !std::ranges::binary_search(subtask.inputs, file) && std::ranges::none_of(subtask.after, brings_it);
  });
}

std::vector<FileId> SharedInputs::files(const Graph& graph) const {
  std::vector<FileId> all = files_;
  for (const SubtaskId junction : junctions_)
    all.insert(all.end(), graph[junction].inputs.begin(), graph[junction].inputs.end());
  sort_unique(all);
  return all;
}

bool WarmRules::is_cold(SubtaskId subtask) const {
  const auto use = uses_.find(replica_.view.graph()[subtask].rule);
  return stays_warm(replica_.view.task().rule_of(subtask)) && (use == uses_.end() || use->second.free_processes == 0);
}

std::optional<Warm> WarmRules::begin_run(SubtaskId subtask) {
  const Graph& graph = replica_.view.graph();
  const RuleId id = graph[subtask].rule;
  const Rule& rule = graph.task().rules[id];
  if (!stays_warm(rule)) return std::nullopt;
  if (!is_cold(subtask)) --uses_[id].free_processes;
  uses_[id].last_run = replica_.clock.now;
  SharedInputs& shared = uses_[id].shared;
  shared.follow(graph, subtask);

  Warm warm{.rule = id, .preload = rule.preload, .env = variables_for_rule(replica_, id, {})};
  for (const FileId file : shared.files(graph)) {
    if (const Blob* content = replica_.view.lineage().content(file))
      warm.inputs.push_back({graph.task().files[file].path, *content});
  }
  if (const std::optional<SubtaskId> lead = lead_of(graph, subtask)) warm.lead = graph.key(*lead);
  return warm;
}

void WarmRules::on_succeeded(SubtaskId subtask) {
  if (const auto use = uses_.find(replica_.view.graph()[subtask].rule); use != uses_.end())
    ++use->second.free_processes;
}

void WarmRules::on_beat() {
  const bool has_cores = replica_.self().offer.resources.cores > 0;
  for (auto use = uses_.begin(); use != uses_.end();) {
    const bool lingers = replica_.view.is_open() && replica_.clock.now < use->second.last_run + warm_linger;
    if (lingers || (has_cores && has_work(use->first, use->second))) {
      ++use;
    } else {
      effects_.emit(EndWarmProcesses{replica_.task, use->first});
      use = uses_.erase(use);
    }
  }
}

void WarmRules::stop() {
  for (const auto& [rule, use] : std::exchange(uses_, {})) effects_.emit(EndWarmProcesses{replica_.task, rule});
}

bool WarmRules::has_work(RuleId rule, Use& use) const {
  const Graph& graph = replica_.view.graph();
  const Rule& facts = graph.task().rules[rule];
  if (facts.is_in_loop && replica_.view.loops().open() == &graph.task().loops[facts.stage]) return true;
  for (std::size_t seen = 0; seen < graph.size(); ++seen, use.next_needed = (use.next_needed + 1) % graph.size()) {
    const auto id = static_cast<SubtaskId>(use.next_needed);
    const bool is_to_come = graph[id].kind == SubtaskKind::placeholder && !graph[id].is_retired;
    if (graph[id].rule == rule && (is_to_come || replica_.view.lineage().is_needed(id))) return true;
  }
  return false;
}

}  // namespace artel
