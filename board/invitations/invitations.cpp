#include "board/invitations/invitations.hpp"

#include <algorithm>

namespace artel {
namespace {

/// A priority window lasts this part of a heartbeat: many round trips, and little for a task to lose.
constexpr int windows_per_beat = 10;

}  // namespace

void Invitations::on_presence(const AgentDirectory::Present& agent) {
  for (const SeatReport& report : agent.presence.seats) {
    report.applying ? context_.send(agent.connection, admit(agent.presence, report))
                    : market_.check_seat(agent, report);
    if (tasks_.has_ended(report.task)) context_.send(agent.connection, Ended{report.task});
  }
  send_notices(agent, notices_for(agent.presence, notices()));
}

Admission Invitations::admit(const Presence& applicant, const SeatReport& application) {
  Admission admission{.task = application.task, .seat = application.seat};
  const TaskState* state = tasks_.find(application.task);
  if (state == nullptr || !state->is_open()) return admission;

  if (!directory_.seats(application.task).contains(application.seat)) {
    if (siblings_.may_know_better(application.task)) return admission;
    const Demand vacancy = vacancy_for(applicant, *state);
    Resources offer = applicant.agent.resources;
    offer.cores = application.cores;
    offer.cores = useful_cores(vacancy, offer);
    if (offer.cores == 0 && !vacancy.admits_without_cores()) return admission;
    directory_.admit(application.task, application.seat, {applicant.instance, offer, !state->is_founded()});
  }
  const AgentDirectory::Seated& seated = directory_.seats(application.task).at(application.seat);
  admission.admitted = true;
  admission.founder = seated.founder;
  admission.cores = seated.resources.cores;
  admission.posting = state->record.posting;
  admission.age = state->age(context_.now);
  admission.contract = market_.on_admitted(application.task, applicant.instance);
  return admission;
}

Demand Invitations::vacancy_for(const Presence& agent, const TaskState& state) const {
  const TaskId task = state.task();
  if (!state.record.posting.budget) return state.vacancy(directory_.seats(task));
  const std::vector<Notice> notices = market_.notices_for(agent);
  const auto notice = std::ranges::find(notices, task, &Notice::task);
  return notice == notices.end() ? Demand{} : notice->vacancy;
}

void Invitations::on_beat() {
  maybe_vacant_ = tasks_.in_memory();
  share_ = share_in_a_busy_pool();
}

double Invitations::share_in_a_busy_pool() const {
  double cores = 0;
  for (const auto& [instance, agent] : directory_.agents()) cores += agent.presence.agent.resources.cores;
  double needed = 0;
  double tasks = 0;
  for (const TaskId task : tasks_.in_memory()) {
    const TaskState& state = tasks_.at(task);
    if (!state.is_open() || state.status(directory_.seats(task)) != TaskStatus::running) continue;
    needed += state.demand().needed;
    ++tasks;
  }
  return tasks > 1 && 2 * needed > cores ? cores / tasks : 0;
}

std::vector<Notice> Invitations::notices() {
  std::vector<Notice> notices;
  maybe_vacant_.insert(tasks_.to_announce().begin(), tasks_.to_announce().end());
  for (const TaskId task : std::exchange(maybe_vacant_, {})) {
    if (!tasks_.in_memory().contains(task)) continue;
    const TaskState& state = tasks_.at(task);
    if (state.record.posting.budget) continue;
    Demand vacancy = state.vacancy(directory_.seats(task));
    if (vacancy.wants.empty() && !vacancy.admits_without_cores()) continue;
    maybe_vacant_.insert(task);
    if (!siblings_.may_know_better(task)) notices.push_back(state.notice(std::move(vacancy), context_.now));
  }
  std::ranges::stable_sort(notices, std::greater{}, appeal_of);
  return notices;
}

std::vector<Notice> Invitations::notices_for(const Presence& agent, const std::vector<Notice>& notices) const {
  std::vector<Notice> fitting = market_.notices_for(agent);
  std::erase_if(fitting, [this](const Notice& notice) { return siblings_.may_know_better(notice.task); });
  for (const Notice& notice : notices) {
    if (fitting.size() == notices_per_agent_max) break;
    if (!windows_.may_hear(notice.task, agent.instance)) continue;
    const bool seated = std::ranges::find(agent.seats, notice.task, &SeatReport::task) != agent.seats.end();
    if (!seated && could_use(notice.vacancy, agent.agent)) fitting.push_back(notice);
  }
  return fitting;
}

void Invitations::send_notices(const AgentDirectory::Present& agent, std::vector<Notice> notices) {
  Notices message{std::move(notices), directory_.size(), share_};
  if (!agent.presence.seats.empty()) message.departures = directory_.departures(context_.config.timing.heartbeat);
  context_.send(agent.connection, std::move(message));
}

void Invitations::announce() {
  announce_market();
  if (tasks_.to_announce().empty() && windows_ended_.empty()) return;
  const std::vector<Notice> all = notices();
  std::set<TaskId> news = std::exchange(tasks_.to_announce(), {});
  std::vector<Notice> changed;
  std::ranges::copy_if(all, std::back_inserter(changed), [&](const Notice& notice) {
    return news.contains(notice.task) || windows_ended_.contains(notice.task) || windows_.is_open(notice.task);
  });
  const Audience audience = audience_for(changed, directory_);
  for (const TaskId task : windows_ended_) news.erase(task);
  windows_.update(changed, directory_, audience, news,
                  context_.now + (context_.config.timing.heartbeat / windows_per_beat));
  news.merge(std::exchange(windows_ended_, {}));
  for (const AgentDirectory::Present* agent : audience) {
    std::vector<Notice> fitting = notices_for(agent->presence, all);
    if (std::ranges::any_of(fitting, [&news](const Notice& notice) { return news.contains(notice.task); }))
      send_notices(*agent, std::move(fitting));
  }
}

void Invitations::announce_market() {
  std::optional<std::vector<Notice>> unsold;
  for (const Market::News& news : market_.take_news()) {
    if (news.is_called) context_.send(news.agent->connection, market::Trade{market::Call{}});
    if (!news.has_queue_changed) continue;
    if (!unsold) unsold = notices();
    std::vector<Notice> fitting = notices_for(news.agent->presence, *unsold);
    if (!fitting.empty() && fitting.front().turn) send_notices(*news.agent, std::move(fitting));
  }
}

}  // namespace artel
