#include "board/board.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {

void Board::serve_agent(Received& received) {
  const Address& from = received.from;
  std::visit(Overloaded{
                 [&](Presence& presence) { on_presence(from, std::move(presence)); },
                 [&](Sync& sync) { on_sync(from, sync); },
                 [&](Conclude& conclude) { on_conclude(received, conclude); },
                 [&](Repost& repost) { on_repost(received, repost); },
                 [&](Suspect& question) {
                   const bool heard = directory_.has_heard(question.task, question.suspect);
                   send(from, SuspectAnswer{question.task, board_seat, question.from, question.suspect, heard});
                 },
                 [&](market::Trade& trade) { on_trade(from, trade); },
                 [&](Hearsay& hearsay) { volunteers_.on_hearsay(from, hearsay); },
                 [](Ended&) {},
                 [&](auto&) { send(from, Refused{"an agent's credential cannot do this; use user.pool"}); },
             },
             received.message);
}

void Board::on_presence(const Address& from, Presence presence) {
  const AgentDirectory::Present* agent = directory_.update(from, std::move(presence), to_announce_);
  if (agent == nullptr) return;
  if (const AgentInfo& info = agent->presence.agent; info.resources.volunteers)
    volunteers_.on_verifier_seen(info.address);
  for (const SeatReport& report : agent->presence.seats) {
    report.applying ? send(from, admit(agent->presence, report)) : check_seat(from, agent->presence, report);
    if (has_ended(report.task)) send(from, Ended{report.task});
  }
  send_notices(*agent, notices_for(agent->presence, notices()));
  answer_waiting(waiting_for_agents_, true);
}

Admission Board::admit(const Presence& applicant, const SeatReport& application) {
  Admission admission{.task = application.task, .seat = application.seat};
  const TaskState* task_state = find(application.task);
  if (task_state == nullptr || !task_state->is_open()) return admission;

  if (!directory_.seats(application.task).contains(application.seat)) {
    if (is_held_back(application.task)) return admission;
    const Demand vacancy = vacancy_for(applicant, *task_state);
    Resources offer = applicant.agent.resources;
    offer.cores = application.cores;
    offer.cores = useful_cores(vacancy, offer);
    if (offer.cores == 0 && !vacancy.admits_without_cores()) return admission;
    directory_.admit(application.task, application.seat, {applicant.instance, offer, !task_state->is_founded()});
  }
  const AgentDirectory::Seated& seated = directory_.seats(application.task).at(application.seat);
  admission.admitted = true;
  admission.founder = seated.founder;
  admission.cores = seated.resources.cores;
  admission.posting = task_state->record.posting;
  admission.age = task_state->age(now_);
  admission.commission = market_.commission_for(application.task);
  market_.on_joined(application.task, applicant.instance);
  return admission;
}

bool Board::has_ended(TaskId task) {
  const TaskState* task_state = find(task);
  return task_state != nullptr ? task_state->record.ending.has_value() : change_log_.is_forgotten(task);
}

/// A task that we do not know is not said to have ended: this may be the wrong board, and its members should keep their
/// work.
TaskState* Board::open_task_state_for(TaskId task, const Address& member) {
  if (has_ended(task)) send(member, Ended{task});
  TaskState* task_state = find(task);
  if (task_state == nullptr) return nullptr;
  return !task_state->record.ending && task_state->memory == TaskState::Memory::loaded ? task_state : nullptr;
}

void Board::on_sync(const Address& from, const Sync& sync) {
  if (is_lost(sync.task)) return ask_for_posting(from, sync.task, sync.from);
  TaskState* task_state = open_task_state_for(sync.task, from);
  if (task_state == nullptr) return;
  if (sync.direct) return send(from, Sync{.task = sync.task, .from = board_seat, .to = sync.from, .direct = true});
  absorb(*task_state, sync.spans);
  if (sync.ping || sync.rewind || !task_state->journals.covers(sync.cursors))
    send_journals(from, *task_state, sync.from, sync.cursors);
}

void Board::on_conclude(Received& received, const Conclude& conclude) {
  TaskState* task_state = open_task_state_for(conclude.task, received.from);
  if (task_state == nullptr || !task_state->is_open() || !may_conclude(received.from, *task_state)) return;
  if (conclude.ending.state != TaskStatus::done && conclude.ending.state != TaskStatus::failed) return;
  if (!task_state->journals.covers(conclude.cursors))
    return send_journals(received.from, *task_state, conclude.from, conclude.cursors);
  if (!volunteers_.vouches_for(conclude.voters, received.from)) return;
  auto manifest = partial_manifests_.add(conclude.task, received.from, conclude.manifest);
  if (!manifest) {
    const ListCursor cursor = partial_manifests_.cursor(conclude.task, received.from);
    return send(received.from, Lacking{.task = conclude.task, .to = conclude.from, .manifest = cursor});
  }
  Ending ending = conclude.ending;
  ending.manifest = std::move(*manifest);
  close(*task_state, std::move(ending));
  task_state->deferred.push_back(std::move(received));
}

void Board::send_journals(const Address& to, const TaskState& task_state, SeatId seat,
                          std::span<const Cursor> cursors) {
  Cursors reader(cursors);
  Sync sync{
      .task = task_state.record.posting.task, .from = board_seat, .to = seat, .cursors = task_state.journals.cursors()};
  sync.spans = task_state.journals.take_news(reader);
  sync.more = task_state.journals.has_news_for(reader);
  sync.rewind = !task_state.journals.covers(cursors);
  send(to, std::move(sync));
}

}  // namespace artel
