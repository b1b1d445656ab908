#include "board/agent_directory.hpp"
#include "lib/wire/crowds.hpp"

#include <algorithm>

namespace artel {
namespace {

/// An agent with a seat reports at each of its rounds, which may fall anywhere between ours.
constexpr std::uint32_t silent_beats_still_heard = 2;
/// Every member is sent the list at each heartbeat.
constexpr std::size_t departures_kept = 32;

}  // namespace

const AgentDirectory::Present* AgentDirectory::update(const Address& connection, Presence presence,
                                                      std::set<TaskId>& freed) {
  Present& agent = agents_[presence.instance];
  if (presence.sequence < agent.presence.sequence) return nullptr;
  for (const SeatReport& before : agent.presence.seats) {
    const bool kept = std::ranges::find(presence.seats, before.seat, &SeatReport::seat) != presence.seats.end();
    if (!kept) unseat(before.task, before.seat, freed);
  }
  for (const SeatReport& report : presence.seats) {
    if (report.applying) continue;
    Seated& seated = seats_[report.task][report.seat];
    if (seated.instance != 0 && report.cores < seated.resources.cores) freed.insert(report.task);
    Resources resources = presence.agent.resources;
    resources.cores = report.cores;
    if (seated.instance == 0 || seated.resources != resources) changed_.insert(report.task);
    seated.instance = presence.instance;
    seated.resources = std::move(resources);
  }
  agent = {connection, std::move(presence)};
  return &agent;
}

template <class Predicate>
void AgentDirectory::remove_if(Predicate gone, std::set<TaskId>& freed) {
  std::erase_if(agents_, [&](const auto& agent) {
    if (!gone(agent.second)) return false;
    for (const SeatReport& report : agent.second.presence.seats) unseat(report.task, report.seat, freed);
    departures_.push_back(beat_);
    return true;
  });
  for (; departures_.size() > departures_kept; departures_.pop_front()) departures_since_ = departures_.front() + 1;
}

void AgentDirectory::on_closed(const Address& connection, std::set<TaskId>& freed) {
  remove_if([&](const Present& agent) { return agent.connection == connection; }, freed);
}

void AgentDirectory::on_beat(std::uint32_t patience, std::set<TaskId>& freed) {
  ++beat_;
  for (auto& [instance, agent] : agents_) ++agent.silent_beats;
  remove_if(
      [this, patience](const Present& agent) {
        if (agent.silent_beats <= patience) return false;
        std::uint32_t allowed = agent.presence.seats.empty() ? patience + idle_beats_between_reports : patience;
        for (const SeatReport& seat : agent.presence.seats)
          allowed = std::max(allowed, patience * beats_per_round(seats(seat.task).size()));
        return agent.silent_beats > allowed;
      },
      freed);
}

const AgentDirectory::Seats& AgentDirectory::seats(TaskId task) const {
  static const Seats none;
  const auto found = seats_.find(task);
  return found == seats_.end() ? none : found->second;
}

std::uint32_t AgentDirectory::free_cores(const Presence& agent) const {
  std::uint32_t cores = agent.agent.free_cores;
  for (const SeatReport& report : agent.seats) {
    const auto seated = seats(report.task).find(report.seat);
    if (report.applying && seated != seats(report.task).end()) cores -= std::min(cores, seated->second.resources.cores);
  }
  return cores;
}

bool AgentDirectory::has_heard(TaskId task, SeatId seat) const {
  const auto seated = seats(task).find(seat);
  return seated != seats(task).end() && agents_.at(seated->second.instance).silent_beats <=
                                            silent_beats_still_heard * beats_per_round(seats(task).size());
}

Departures AgentDirectory::departures(Duration heartbeat) const {
  Departures departures{heartbeat * (beat_ - departures_since_)};
  for (const std::int64_t beat : departures_) departures.ages.push_back(heartbeat * (beat_ - beat));
  return departures;
}

void AgentDirectory::unseat(TaskId task, SeatId seat, std::set<TaskId>& freed) {
  const auto found = seats_.find(task);
  if (found == seats_.end() || found->second.erase(seat) == 0) return;
  freed.insert(task);
  changed_.insert(task);
  if (found->second.empty()) seats_.erase(found);
}

}  // namespace artel
