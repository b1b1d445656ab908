#include <algorithm>

#include "board/board.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

/// A turn lasts this part of a heartbeat: many round trips, and little for a task to lose.
constexpr int turns_per_beat = 10;

}  // namespace

std::vector<Notice> Board::notices_for(const Presence& agent, const std::vector<Notice>& notices) const {
  std::vector<Notice> fitting = market_.notices_for(agent, notices_per_agent_max);
  std::erase_if(fitting, [this](const Notice& notice) { return is_held_back(notice.task); });
  for (const Notice& notice : notices) {
    if (fitting.size() == notices_per_agent_max) break;
    if (!turns_.may_hear(notice.task, agent.instance)) continue;
    const bool seated = std::ranges::find(agent.seats, notice.task, &SeatReport::task) != agent.seats.end();
    if (!seated && (notice.vacancy.admits_without_cores() || useful_cores(notice.vacancy, agent.agent.resources) > 0))
      fitting.push_back(notice);
  }
  return fitting;
}

void Board::serve_agent(Received& received) {
  const Address& from = received.from;
  std::visit(Overloaded{
                 [&](Presence& presence) { on_presence(from, std::move(presence)); },
                 [&](Sync& sync) { on_sync(from, sync); },
                 [&](Conclude& conclude) { on_conclude(received, conclude); },
                 [&](Suspect& question) {
                   const bool heard = directory_.has_heard(question.task, question.suspect);
                   send(from, Testimony{question.task, board_seat, question.from, question.suspect, heard});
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
  send(from, Notices{notices_for(agent->presence, notices()), directory_.size(), share_});
  answer_waiting(waiting_for_agents_, true);
}

Admission Board::admit(const Presence& applicant, const SeatReport& application) {
  Admission admission{.task = application.task, .seat = application.seat};
  const Dossier* dossier = find(application.task);
  if (dossier == nullptr || !dossier->is_open()) return admission;

  if (!directory_.seats(application.task).contains(application.seat)) {
    if (is_held_back(application.task)) return admission;
    const Demand vacancy = vacancy_for(applicant, *dossier);
    Resources offer = applicant.agent.resources;
    offer.cores = application.cores;
    offer.cores = useful_cores(vacancy, offer);
    if (offer.cores == 0 && !vacancy.admits_without_cores()) return admission;
    directory_.admit(application.task, application.seat, {applicant.instance, offer, dossier->journals.empty()});
  }
  const AgentDirectory::Seated& seated = directory_.seats(application.task).at(application.seat);
  admission.admitted = true;
  admission.founder = seated.founder;
  admission.cores = seated.resources.cores;
  admission.graph = dossier->record.posting.graph;
  admission.seal = dossier->record.posting.seal;
  admission.age = summary(*dossier).age;
  admission.commission = market_.commission_for(application.task);
  market_.on_joined(application.task, applicant.instance);
  return admission;
}

bool Board::has_ended(TaskId task) {
  const Dossier* dossier = find(task);
  return dossier != nullptr ? dossier->record.ending.has_value() : catalogue_.is_forgotten(task);
}

/// A task that we do not know gets no answer: this may be the wrong board, and its members should keep their work.
Dossier* Board::open_dossier_for(TaskId task, const Address& member) {
  if (has_ended(task)) send(member, Ended{task});
  Dossier* dossier = find(task);
  if (dossier == nullptr) return nullptr;
  return !dossier->record.ending && dossier->memory == Dossier::Memory::loaded ? dossier : nullptr;
}

void Board::on_sync(const Address& from, const Sync& sync) {
  Dossier* dossier = open_dossier_for(sync.task, from);
  if (dossier == nullptr) return;
  if (sync.brief) return send(from, Sync{.task = sync.task, .from = board_seat, .to = sync.from, .brief = true});
  absorb(*dossier, sync.spans);
  if (sync.ping || sync.rewind || !dossier->journals.covers(sync.cursors))
    send_journals(from, *dossier, sync.from, sync.cursors);
}

void Board::on_conclude(Received& received, const Conclude& conclude) {
  Dossier* dossier = open_dossier_for(conclude.task, received.from);
  if (dossier == nullptr || !dossier->is_open() || !may_conclude(received.from, *dossier)) return;
  if (conclude.ending.state != TaskState::done && conclude.ending.state != TaskState::failed) return;
  if (!dossier->journals.covers(conclude.cursors))
    return send_journals(received.from, *dossier, conclude.from, conclude.cursors);
  if (!volunteers_.vouches_for(conclude.voters, received.from)) return;
  close(*dossier, conclude.ending);
  dossier->deferred.push_back(std::move(received));
}

void Board::send_journals(const Address& to, const Dossier& dossier, SeatId seat, std::span<const Cursor> cursors) {
  Cursors reader = to_cursors(cursors);
  Sync sync{.task = dossier.record.posting.task, .from = board_seat, .to = seat, .cursors = dossier.journals.cursors()};
  sync.spans = dossier.journals.take_news(reader);
  sync.more = dossier.journals.has_news_for(reader);
  sync.rewind = !dossier.journals.covers(cursors);
  send(to, std::move(sync));
}

double Board::share_in_a_busy_pool() const {
  double cores = 0;
  for (const auto& [instance, agent] : directory_.agents()) cores += agent.presence.agent.resources.cores;
  double needed = 0;
  double tasks = 0;
  for (const TaskId task : in_memory_) {
    const Dossier& dossier = dossiers_.at(task);
    if (!dossier.is_open() || dossier.summary(directory_.seats(task), now_).state != TaskState::running) continue;
    needed += dossier.demand().needed;
    ++tasks;
  }
  return tasks > 1 && 2 * needed > cores ? cores / tasks : 0;
}

std::vector<Notice> Board::notices() {
  std::vector<Notice> notices;
  maybe_vacant_.insert(to_announce_.begin(), to_announce_.end());
  for (const TaskId task : std::exchange(maybe_vacant_, {})) {
    if (!in_memory_.contains(task)) continue;
    const Dossier& dossier = dossiers_.at(task);
    if (dossier.record.posting.budget) continue;
    Demand vacancy = dossier.vacancy(directory_.seats(task));
    if (vacancy.wants.empty() && !vacancy.admits_without_cores()) continue;
    maybe_vacant_.insert(task);
    if (is_held_back(task)) continue;
    const Posting& posting = dossier.record.posting;
    notices.push_back({task, std::move(vacancy), now_ - dossier.record.posted, posting.deadline,
                       posting.reward / std::max(posting.work, 1e-3), posting.home, !dossier.journals.empty()});
  }
  std::ranges::stable_sort(notices, std::greater{}, appeal_of);
  return notices;
}

void Board::announce() {
  if (to_announce_.empty() && turns_ended_.empty()) return;
  const std::vector<Notice> all = notices();
  std::set<TaskId> news = std::exchange(to_announce_, {});
  std::vector<Notice> stirring;
  std::ranges::copy_if(all, std::back_inserter(stirring), [&](const Notice& notice) {
    return news.contains(notice.task) || turns_ended_.contains(notice.task) || turns_.has_turn(notice.task);
  });
  const Audience audience = audience_for(stirring, directory_);
  for (const TaskId task : turns_ended_) news.erase(task);
  turns_.update(stirring, directory_, audience, news, now_ + (config_.timing.heartbeat / turns_per_beat));
  news.merge(std::exchange(turns_ended_, {}));
  for (const AgentDirectory::Present* agent : audience) {
    std::vector<Notice> fitting = notices_for(agent->presence, all);
    if (std::ranges::any_of(fitting, [&news](const Notice& notice) { return news.contains(notice.task); })) {
      send(agent->connection, Notices{std::move(fitting), directory_.size(), share_});
    }
  }
}

}  // namespace artel
