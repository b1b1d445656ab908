#include "board/invitations/invitations.hpp"
#include "board/invitations/queue_report.hpp"

#include <algorithm>

namespace artel {
namespace {

/// A priority window lasts this part of a heartbeat: many round trips, and little for a task to lose.
constexpr int windows_per_beat = 10;
/// An agent with no free core needs only enough to choose among as its runs end.
constexpr std::size_t notices_per_busy_agent = 8;

bool has_a_seat(const Presence& agent, TaskId task) {
  return std::ranges::count(agent.seats, task, &SeatReport::task) > 0;
}

}  // namespace

void Invitations::on_presence(const AgentDirectory::Present& agent) {
  std::vector<Admission> admissions;
  for (const SeatReport& report : agent.presence.seats) {
    if (report.applying) admissions.push_back(admit(agent.presence, report));
    if (!report.applying) market_.check_seat(agent, report);
    if (tasks_.has_ended(report.task)) context_.send(agent.connection, Ended{report.task});
    if (TaskState* state = tasks_.find(report.task)) state->meter(agent.presence.agent.name, report);
  }
  refresh_queue();
  const std::optional<CoreTransfer> transfer = transfers_.answer(agent.presence);
  Notices notices = notices_for(agent.presence, first_for(agent.presence));
  notices.transfer = transfer;
  context_.send(agent.connection, std::move(notices));
  // One that is refused chooses again at once, and must have the news by then.
  for (Admission& admission : admissions) context_.send(agent.connection, std::move(admission));
}

void Invitations::on_query(const Address& user, const QueueQuery& query) {
  context_.send(user, report_on_queue(query, queue_, directory_, tasks_));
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
  refresh_queue();
  transfers_.on_beat();
  queue_.on_beat();
}

void Invitations::refresh_queue() {
  std::set<TaskId> changed = directory_.take_changed();
  changed.insert(tasks_.to_announce().begin(), tasks_.to_announce().end());
  for (const TaskId task : changed) queue_.review(task);
}

std::vector<Entitlement> Invitations::first_for(const Presence& agent) const {
  const std::size_t most = agent.agent.free_cores > 0 ? notices_per_agent_max : notices_per_busy_agent;
  return queue_.first_for(agent.agent.resources, most, [&](TaskId task) {
    // A member takes spare cores by itself, and needs the notice only against other tasks.
    if (queue_.size() == 1 && has_a_seat(agent, task)) return false;
    return windows_.may_hear(task, agent.instance) && !siblings_.may_know_better(task);
  });
}

Notices Invitations::notices_for(const Presence& agent, std::vector<Entitlement> first) const {
  Notices message{market_.notices_for(agent), directory_.size(), queue_.size()};
  std::erase_if(message.notices, [this](const Notice& notice) { return siblings_.may_know_better(notice.task); });
  for (Entitlement& entitlement : first) {
    const TaskId task = entitlement.task;
    message.notices.push_back(tasks_.at(task).notice(*queue_.vacancy_of(task), std::move(entitlement)));
    message.notices.back().is_being_founded = tasks_.at(task).is_being_founded(directory_.seats(task));
  }
  if (!agent.seats.empty()) message.departures = directory_.departures(context_.config.timing.heartbeat);
  for (const SeatReport& seat : agent.seats) {
    if (const TaskState* state = tasks_.find(seat.task)) message.seats.push_back(queue_.entitlement_of(*state));
  }
  return message;
}

void Invitations::announce() {
  refresh_queue();
  announce_market();
  if (tasks_.to_announce().empty() && windows_ended_.empty()) return;
  std::set<TaskId> news = std::exchange(tasks_.to_announce(), {});
  std::set<TaskId> concerned = windows_.open();
  concerned.insert(news.begin(), news.end());
  concerned.insert(windows_ended_.begin(), windows_ended_.end());
  std::vector<Notice> changed;
  for (const TaskId task : concerned) {
    const Demand* vacancy = queue_.vacancy_of(task);
    if (vacancy != nullptr && tasks_.at(task).can_be_joined(directory_.seats(task)) && !siblings_.may_know_better(task))
      changed.push_back(tasks_.at(task).notice(*vacancy, queue_.entitlement_of(tasks_.at(task))));
  }
  std::ranges::sort(changed, goes_first, &Notice::entitlement);
  const Audience audience = changed.empty() ? Audience() : audience_for(changed, directory_);
  for (const TaskId task : windows_ended_) news.erase(task);
  windows_.update(changed, directory_, audience, news,
                  context_.now + (context_.config.timing.heartbeat / windows_per_beat));
  news.merge(std::exchange(windows_ended_, {}));
  for (const AgentDirectory::Present* agent : audience) {
    const auto is_news = [&](TaskId task) {
      return news.contains(task) && (agent->presence.seats.size() > 1 || !has_a_seat(agent->presence, task));
    };
    if (std::ranges::none_of(changed, is_news, &Notice::task)) continue;
    std::vector<Entitlement> first = first_for(agent->presence);
    if (std::ranges::any_of(first, is_news, &Entitlement::task))
      context_.send(agent->connection, notices_for(agent->presence, std::move(first)));
  }
}

void Invitations::announce_market() {
  for (const Market::News& news : market_.take_news()) {
    if (news.is_called) context_.send(news.agent->connection, market::Trade{market::Call{}});
    if (!news.has_queue_changed) continue;
    Notices message = notices_for(news.agent->presence, first_for(news.agent->presence));
    if (!message.notices.empty() && message.notices.front().entitlement.turn)
      context_.send(news.agent->connection, std::move(message));
  }
}

}  // namespace artel
