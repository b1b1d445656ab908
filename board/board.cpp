#include "board/board.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

BoardEffects Board::handle(BoardEvent event, TimePoint now) {
  context_.now = now;
  std::visit([this](auto& alternative) { this->on(alternative); }, event);
  anti_entropy_.pull_tasks();
  invitations_.announce();
  set_timer();
  return std::exchange(context_.effects, {});
}

void Board::on(Opened& opened) {
  volunteers_.on_opened(opened.reputations);
  market_.on_opened(opened.settlements);
  for (const TaskId task : opened.forgotten) tasks_.change_log().forget(task);
  for (TaskRecord& record : opened.records) market_.on_record_changed(tasks_.restore(std::move(record)));
  for (DamagedRecord& record : opened.damaged) tasks_.set_aside(std::move(record));
  siblings_.pull_changes(true);
  next_beat_ = context_.now + context_.config.timing.heartbeat;
}

void Board::on(Received& received) {
  switch (received.role) {
    case Role::board:
      return anti_entropy_.serve(received);
    case Role::user:
      return serve_user(received);
    case Role::agent:
      return serve_agent(received);
    case Role::volunteer:
      return volunteers_.serve(received);
  }
}

void Board::serve_user(Received& received) {
  const Address& from = received.from;
  std::visit(Overloaded{
                 [&](Post& post) { users_.on_post(received, post); },
                 [&](Add&) { open_tasks_.on_add(received); },
                 [&](Cancel& cancel) { users_.on_cancel(received, cancel); },
                 [&](Forget& request) { retention_.on_forget(received, request); },
                 [&](List& list) { users_.on_list(from, list); },
                 [&](WhoIsThere& question) { users_.on_who_is_there(received, question); },
                 [&](Drain& drain) { users_.on_drain(received, drain); },
                 [&](Read&) { followers_.on_read(received); },
                 [&](Collect& request) { collector_.on_request(from, std::move(request)); },
                 [&](QueueQuery& query) { invitations_.on_query(from, query); },
                 [&](Audit&) {
                   Accounts accounts = account_book().accounts();
                   accounts.recent = invitations_.recent_use();
                   context_.send(from, std::move(accounts));
                 },
                 [&](auto&) { context_.send(from, Refused{"a user's credential cannot do this; use agent.pool"}); },
             },
             received.message);
}

void Board::serve_agent(Received& received) {
  const Address& from = received.from;
  std::visit(Overloaded{
                 [&](Presence& presence) { on_presence(from, std::move(presence)); },
                 [&](Sync& sync) {
                   recovery_.is_lost(sync.task) ? recovery_.ask_for_posting(from, sync.task, sync.from)
                                                : members_.on_sync(from, sync);
                 },
                 [&](Conclude& conclude) { members_.on_conclude(received, conclude); },
                 [&](Repost& repost) { recovery_.on_repost(received, repost); },
                 [&](Suspect& question) {
                   const bool heard = directory_.has_heard(question.task, question.suspect);
                   context_.send(from,
                                 SuspectAnswer{question.task, board_seat, question.from, question.suspect, heard});
                 },
                 [&](market::Trade& trade) { market_.on_trade(from, trade); },
                 [&](ReputationSync& sync) { volunteers_.on_reputation_sync(from, sync); },
                 [&](Collect& offer) { collector_.on_offer(from, std::move(offer)); },
                 [&](KeepFiles& request) { retention_.on_keep_files(std::move(request)); },
                 [](Ended&) {},
                 [&](auto&) { context_.send(from, Refused{"an agent's credential cannot do this; use user.pool"}); },
             },
             received.message);
}

void Board::on_presence(const Address& from, Presence presence) {
  const AgentDirectory::Present* agent = directory_.update(from, std::move(presence), tasks_.to_announce());
  if (agent == nullptr) return;
  volunteers_.on_agent_seen(agent->presence.agent);
  invitations_.on_presence(*agent);
  users_.answer_waiting(true);
}

void Board::on(const Closed& closed) {
  directory_.on_closed(closed.address, tasks_.to_announce());
  volunteers_.on_closed(closed.address);
  anti_entropy_.on_closed(closed.address);
}

void Board::on(BoardsChanged& changed) {
  context_.config.boards = std::move(changed.boards);
  siblings_.follow_the_pool();
  siblings_.pull_changes(true);
  tasks_.announce_all();
}

void Board::on(const Woken& /*woken*/) {
  const TimePoint due = std::max(context_.now, std::exchange(timer_, std::nullopt).value_or(context_.now));
  invitations_.on_woken(due);
  if (due >= next_beat_) on_beat();
}

void Board::set_timer() {
  const TimePoint wake = std::min(next_beat_, invitations_.next_wake().value_or(next_beat_));
  if (timer_ && *timer_ <= wake) return;
  timer_ = wake;
  context_.emit(WakeAt{wake});
}

void Board::on_beat() {
  ++context_.beat;
  next_beat_ = context_.now + context_.config.timing.heartbeat;
  directory_.on_beat(context_.config.timing.patience, tasks_.to_announce());
  volunteers_.on_beat();
  members_.on_beat();
  anti_entropy_.on_beat();
  recovery_.on_beat();
  market_.on_beat();
  users_.on_beat();
  collector_.on_beat();
  invitations_.on_beat();
  followers_.answer_all();
  for (const TaskId task : tasks_.next_in_turn()) {
    invitations_.review(task);
    if (!tasks_.at(task).record.ending) retention_.release_replaced(tasks_.at(task));
    file_repair_.copy_files_of_batches(tasks_.at(task));
    file_repair_.replace_graph_if_lost(tasks_.at(task));
    tasks_.unload_if_idle(tasks_.at(task));
  }
  retention_.sweep_if_due();
  if (context_.beat == 1) retention_.make_measuring_due();
  retention_.measure_if_due();
}

void Board::on(const Committed& committed) {
  TaskState& state = tasks_.at(committed.task);
  if (std::exchange(state.write_problem, committed.problem) != committed.problem && !committed.problem.empty())
    context_.log(committed.task, committed.problem, LogLevel::warning);
  if (file_repair_.fetch_lacking(state, committed)) return;
  anti_entropy_.on_committed(state, committed);
  Deferred deferred;
  if (state.selling) {
    deferred = market_.on_sale_committed(state, committed);
  } else if (state.posted) {
    deferred = tasks_.on_ending_committed(state, committed);
    if (committed.is_written()) on_ended(state);
  } else {
    deferred = tasks_.on_posting_committed(state, committed);
    market_.on_record_changed(committed.task);
    retention_.make_measuring_due();
  }
  for (Received& request : deferred) on(request);
}

void Board::on_ended(TaskState& state) {
  market_.on_record_changed(state.task());
  retention_.release_parked(state);
  retention_.make_measuring_due();
  retention_.measure_if_due();
  followers_.answer(state.task());
  for (const auto& [seat, seated] : directory_.seats(state.task()))
    context_.send(directory_.agents().at(seated.instance).connection, Ended{state.task()});
}

void Board::on(TaskLoaded& loaded) {
  Deferred deferred = tasks_.on_loaded(loaded);
  if (loaded.damage == Damage::record) {
    market_.on_record_changed(loaded.task);
    anti_entropy_.start_over();
  }
  for (Received& request : deferred) on(request);
}

}  // namespace artel
