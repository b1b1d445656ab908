#include "board/user_requests.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t open_tasks_max = 10'000;
constexpr std::size_t tasks_listed_max = 100'000;

}  // namespace

void UserRequests::on_post(Received& received, const Post& post) {
  const TaskId task = post.posting.task;
  if (const TaskState* state = tasks_.find(task)) return context_.send(received.from, Accepted{tasks_.summary(*state)});
  if (tasks_.is_forgotten(task)) return context_.send(received.from, Refused{"the task has ended, and been forgotten"});
  const auto is_open = [this](TaskId known) { return !tasks_.at(known).record.ending; };
  if (tasks_.in_memory().size() >= open_tasks_max &&
      std::cmp_greater_equal(std::ranges::count_if(tasks_.in_memory(), is_open), open_tasks_max)) {
    return context_.send(
        received.from,
        Refused{fmt::format("the board has {} unfinished tasks, its limit; wait or cancel some", open_tasks_max)});
  }

  if (!tasks_.contains(task)) {
    auto files = partial_posts_.add(task, received.from, post.files);
    if (!files) return context_.send(received.from, Accepted{{task}, partial_posts_.cursor(task, received.from)});
    tasks_.commit(tasks_.add(post.posting, 0s, std::move(*files)));
  }
  tasks_.at(task).deferred.push_back(std::move(received));
}

void UserRequests::on_cancel(Received& received, const Cancel& cancel) {
  TaskState* state = tasks_.find(cancel.task);
  if (state == nullptr) return context_.send(received.from, tasks_.refusal_for_missing(cancel.task));
  if (state->record.ending) return context_.send(received.from, Accepted{tasks_.summary(*state)});
  const std::string& user = state->record.posting.user;
  if (received.sender != user && received.sender != pool_key_name) {
    return context_.send(
        received.from, Refused{fmt::format("task {} belongs to '{}'; only that user, or --pool pool.key, can cancel it",
                                           to_string(cancel.task), user)});
  }
  if (!tasks_.ensure_loaded(*state, received)) return;
  if (state->is_open())
    tasks_.close(*state, {TaskStatus::cancelled,
                          received.sender == user ? "cancelled by its user" : "cancelled with the pool's key"});
  state->deferred.push_back(std::move(received));
}

void UserRequests::on_list(const Address& from, const List& list) {
  Listing listing;
  for (const auto& [task, state] : tasks_.all()) {
    if (state.posted && to_string(task).starts_with(list.prefix)) listing.tasks.push_back(tasks_.summary(state));
  }
  for (const auto& [task, aside] : tasks_.damaged()) {
    if (to_string(task).starts_with(list.prefix))
      listing.tasks.emplace_back(aside.summary).age += context_.now - aside.since;
  }
  std::ranges::stable_sort(listing.tasks, {}, &Summary::age);
  listing.tasks.resize(
      std::min({listing.tasks.size(), list.limit == 0 ? tasks_listed_max : list.limit, tasks_listed_max}));
  context_.send(from, std::move(listing));
}

void UserRequests::on_who_is_there(Received& received, const WhoIsThere& question, bool may_wait) {
  if (may_wait && directory_.agents().size() < question.at_least)
    return waiting_for_agents_.push_back(std::move(received));
  Directory answer = volunteers_.list();
  for (const auto& [instance, agent] : directory_.agents()) {
    std::vector<TaskId>& tasks = answer.agents.emplace_back(agent.presence.agent).tasks;
    for (const SeatReport& seat : agent.presence.seats) {
      if (!seat.applying) tasks.push_back(seat.task);
    }
  }
  std::ranges::stable_sort(answer.agents, {}, &AgentInfo::name);
  context_.send(received.from, std::move(answer));
}

void UserRequests::on_drain(Received& received, const Drain& drain, bool may_wait) {
  const bool is_repeat = !drain.instances.empty();
  Drain answer{drain.agent};
  for (const auto& [instance, agent] : directory_.agents()) {
    if (agent.presence.agent.name != drain.agent) continue;
    if (!is_repeat || std::ranges::count(drain.instances, instance) > 0) answer.instances.push_back(instance);
  }
  const std::vector<std::uint64_t> agents = answer.instances;
  volunteers_.drain(drain, answer);
  if (may_wait && is_repeat && !answer.instances.empty()) return waiting_for_agents_.push_back(std::move(received));
  for (const std::uint64_t instance : agents)
    context_.send(directory_.agents().at(instance).connection, Drain{drain.agent});
  context_.send(received.from, std::move(answer));
}

void UserRequests::answer_waiting(bool may_wait) {
  for (Received& request : std::exchange(waiting_for_agents_, {})) {
    const auto* drain = std::get_if<Drain>(&request.message);
    drain != nullptr ? on_drain(request, *drain, may_wait)
                     : on_who_is_there(request, std::get<WhoIsThere>(request.message), may_wait);
  }
}

void UserRequests::on_beat() {
  partial_posts_.on_beat();
  answer_waiting(false);
}

}  // namespace artel
