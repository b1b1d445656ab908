#include <fmt/core.h>

#include <algorithm>

#include "board/board.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

constexpr std::size_t open_tasks_max = 10'000;
constexpr std::size_t tasks_listed_max = 100'000;

}  // namespace

void Board::serve_user(Received& received, bool may_wait) {
  std::visit(
      Overloaded{
          [&](const Post& post) { on_post(received, post); },
          [&](const Cancel& cancel) { on_cancel(received, cancel); },
          [&](const List& list) { on_list(received.from, list); },
          [&](const Read& read) { on_read(received, read, may_wait); },
          [&](const WhoIsThere& question) { on_who_is_there(received, question, may_wait); },
          [&](const Drain& drain) { on_drain(received, drain, may_wait); },
          [&](const Audit&) { send(received.from, account_book_.accounts()); },
          [&](const auto&) { send(received.from, Refused{"a user's credential cannot do this; use agent.pool"}); },
      },
      std::as_const(received.message));
}

void Board::on_post(Received& received, const Post& post) {
  const TaskId task = post.posting.task;
  if (const TaskState* task_state = find(task)) return send(received.from, Accepted{summary(*task_state)});
  if (change_log_.is_forgotten(task)) return send(received.from, Refused{"the task has ended, and been forgotten"});
  const auto is_open = [this](TaskId known) { return !task_states_.at(known).record.ending; };
  if (in_memory_.size() >= open_tasks_max &&
      std::cmp_greater_equal(std::ranges::count_if(in_memory_, is_open), open_tasks_max)) {
    return send(received.from, Refused{fmt::format("the board has {} unfinished tasks, its limit; wait or cancel some",
                                                   open_tasks_max)});
  }

  if (!task_states_.contains(task)) {
    auto files = partial_posts_.add(task, received.from, post.files);
    if (!files) return send(received.from, Accepted{{task}, partial_posts_.cursor(task, received.from)});
    commit(
        task_states_.try_emplace(task, TaskRecord{post.posting, now_, std::nullopt, std::move(*files)}).first->second);
  }
  task_states_.at(task).deferred.push_back(std::move(received));
}

void Board::on_cancel(Received& received, const Cancel& cancel) {
  TaskState* task_state = find(cancel.task);
  if (task_state == nullptr) return send(received.from, refusal_for_missing(cancel.task));
  if (task_state->record.ending) return send(received.from, Accepted{summary(*task_state)});
  const std::string& user = task_state->record.posting.user;
  if (received.sender != user && received.sender != pool_key_name) {
    return send(received.from,
                Refused{fmt::format("task {} belongs to '{}'; only that user, or --pool pool.key, can cancel it",
                                    to_string(cancel.task), user)});
  }
  if (!ensure_loaded(*task_state, received)) return;
  if (task_state->is_open())
    close(*task_state,
          {TaskStatus::cancelled, received.sender == user ? "cancelled by its user" : "cancelled with the pool's key"});
  task_state->deferred.push_back(std::move(received));
}

void Board::on_list(const Address& from, const List& list) {
  Listing listing;
  for (const auto& [task, task_state] : task_states_) {
    if (task_state.posted && to_string(task).starts_with(list.prefix)) listing.tasks.push_back(summary(task_state));
  }
  for (const auto& [task, aside] : set_aside_) {
    if (to_string(task).starts_with(list.prefix)) listing.tasks.emplace_back(aside.summary).age += now_ - aside.since;
  }
  std::ranges::stable_sort(listing.tasks, {}, &Summary::age);
  listing.tasks.resize(
      std::min({listing.tasks.size(), list.limit == 0 ? tasks_listed_max : list.limit, tasks_listed_max}));
  send(from, std::move(listing));
}

void Board::on_read(Received& received, const Read& read, bool may_wait) {
  TaskState* task_state = find(read.task);
  if (task_state == nullptr) return send(received.from, refusal_for_missing(read.task));
  if (!ensure_loaded(*task_state, received)) return;
  task_state->last_read_beat = beat_;

  Cursors reader(read.cursors);
  if (may_wait && read.wait && !task_state->record.ending && !task_state->journals.has_news_for(reader)) {
    return task_state->followers.push_back(std::move(received));
  }
  send(received.from, page_of(*task_state, std::move(reader), read.manifest));
}

Page Board::page_of(const TaskState& task_state, Cursors reader, ListCursor manifest) const {
  Page page{.summary = summary(task_state), .spans = task_state.journals.take_news(reader)};
  page.more = task_state.journals.has_news_for(reader);
  if (const std::optional<Ending>& ending = task_state.record.ending; ending && !page.more) {
    page.ending = {ending->state, ending->reason, {}, ending->elapsed, ending->shares, ending->sale};
    page.manifest = next_part(ending->manifest, task_state.manifest_fingerprint, manifest, config_.part_bytes);
  }
  page.sale = task_state.sale();
  page.write_problem = task_state.write_problem;
  page.journal_damaged = task_state.journal_damaged;
  return page;
}

void Board::on_who_is_there(Received& received, const WhoIsThere& question, bool may_wait) {
  if (may_wait && directory_.agents().size() < question.at_least)
    return waiting_for_agents_.push_back(std::move(received));
  Directory answer{.volunteers = volunteers_.present(), .blacklist = volunteers_.blacklist()};
  for (const auto& [instance, agent] : directory_.agents()) {
    std::vector<TaskId>& tasks = answer.agents.emplace_back(agent.presence.agent).tasks;
    for (const SeatReport& seat : agent.presence.seats) {
      if (!seat.applying) tasks.push_back(seat.task);
    }
  }
  std::ranges::stable_sort(answer.agents, {}, &AgentInfo::name);
  send(received.from, std::move(answer));
}

void Board::on_drain(Received& received, const Drain& drain, bool may_wait) {
  const bool is_repeat = !drain.instances.empty();
  Drain answer{drain.agent};
  for (const auto& [instance, agent] : directory_.agents()) {
    if (agent.presence.agent.name != drain.agent) continue;
    if (!is_repeat || std::ranges::count(drain.instances, instance) > 0) answer.instances.push_back(instance);
  }
  const std::vector<std::uint64_t> agents = answer.instances;
  volunteers_.drain(drain, answer);
  if (may_wait && is_repeat && !answer.instances.empty()) return waiting_for_agents_.push_back(std::move(received));
  for (const std::uint64_t instance : agents) {
    send(directory_.agents().at(instance).connection, Drain{drain.agent});
  }
  send(received.from, std::move(answer));
}

void Board::answer_waiting(std::vector<Received>& requests, bool may_wait_on) {
  for (Received& request : std::exchange(requests, {})) serve_user(request, may_wait_on);
}

Summary Board::summary(const TaskState& task_state) const {
  return task_state.summary(directory_.seats(task_state.record.posting.task), now_);
}

}  // namespace artel
