#include "lib/client/follower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "lib/client/file_transfer.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/market/terms.hpp"
#include "lib/wire/codec.hpp"

namespace artel {

std::shared_ptr<const Graph> fetch_graph(Connection& connection, const Summary& summary) {
  if (summary.set_aside) throw Refusal(fmt::format("task {}: {}", to_string(summary.task), set_aside_reason));
  const std::string name = "the graph of task " + to_string(summary.task);
  if (summary.graph.size > task_bytes_max) throw InputError(name + " is larger than this release can read");
  TemporaryFolder scratch;
  const std::filesystem::path file = scratch.new_path();
  download(connection, {{summary.graph, file, name}});
  std::string bytes(summary.graph.size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw Refusal(fmt::format("the board has lost {}; submit the task again", name));
  }
  return std::make_shared<const Graph>(decode_task(bytes));
}

Follower::Follower(Connection& connection, const Summary& summary)
    : Follower(connection, summary, fetch_graph(connection, summary)) {}

Follower::Follower(Connection& connection, Summary summary, std::shared_ptr<const Graph> graph)
    : connection_(connection), summary_(std::move(summary)), event_log_(std::move(graph)) {}

std::vector<TaskEvent> Follower::read(Patience patience) {
  const bool waits = caught_up_ && patience != Patience::none;
  Page page = connection_.ask<Page>(
      Read{.task = summary_.task, .cursors = event_log_.cursors(), .wait = waits, .manifest = manifest_.cursor()});
  summary_ = std::move(page.summary);
  caught_up_ = !page.more;
  journal_damaged_ = page.journal_damaged;
  write_problem_ = std::move(page.write_problem);
  ending_.reset();
  if (page.ending) {
    auto manifest = manifest_.add(page.manifest);
    caught_up_ = manifest.has_value();
    if (manifest) ending_.emplace(std::move(*page.ending)).manifest = std::move(*manifest);
  }

  std::vector<TaskEvent> events = event_log_.read(page.spans);
  if (!events.empty()) latest_event_ = std::max(latest_event_, events.back().time);
  if (page.sale && page.sale->award && (!sale_ || sale_->number != page.sale->number)) {
    const auto later =
        std::ranges::find_if(events, [&](const TaskEvent& event) { return event.time >= page.sale->at; });
    events.insert(later, {.time = page.sale->at, .event = "sold", .reason = market::describe_award(*page.sale)});
  }
  sale_ = std::move(page.sale);
  if (!std::exchange(begun_, true)) events.insert(events.begin(), {.event = "posted"});
  if (ending_) {
    // The agents' clocks may run a little ahead of the board's.
    events.push_back({.time = std::max(latest_event_, summary_.elapsed),
                      .event = std::string(to_string(ending_->state)),
                      .reason = ending_->reason});
  }
  return events;
}

void Follower::catch_up() {
  while (!caught_up_) read();
}

Status Follower::status() const {
  return {summary_, event_log_.progress(summary_.elapsed, ending_.has_value()), ending_ ? ending_->reason : "",
          view().task().budget, sale_};
}

std::vector<RuleNeeds> Follower::unmet_needs() const {
  std::set<const Resources*> seen;
  std::set<RuleNeeds> all;
  for (const SubtaskId subtask : view().graph().subtasks()) {
    if (view().lineage().is_needed(subtask) && seen.insert(&view().needs(subtask)).second)
      all.emplace(view().graph()[subtask].rule, view().needs(subtask));
  }
  return {all.begin(), all.end()};
}

}  // namespace artel
