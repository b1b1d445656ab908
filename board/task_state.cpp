#include "board/task_state.hpp"

#include <algorithm>

#include "board/market/accounts.hpp"

namespace artel {

std::optional<Span> TaskState::merge(const Span& span) {
  const std::uint32_t known = journals.count(span.seat);
  journals.merge(span, [&](SeatId author, const KeptEntry& entry) {
    parked.read(author, entry);
    if (const auto* file = entry.get_if<Parked>()) {
      const bool is_graph_back = file->parked && file->digest == record.posting.graph.digest;
      if (is_graph_back) graph_lost_everywhere = false;
      if (is_graph_back && std::exchange(graph_lost, false)) ++demand_revision_;
    }
    if (const auto* added = entry.get_if<Added>()) {
      record.posting.subtasks = added->batch->commands;
      for (const File& file : added->batch->files) {
        if (file.shipped) unchecked_files.push_back(*file.shipped);
      }
    }
    const auto* joined = entry.get_if<Joined>();
    if (joined != nullptr && joined->founder && !std::exchange(is_founded_, true)) ++demand_revision_;
    const auto* wanted = entry.get_if<Wanted>();
    if (wanted == nullptr || Edition{wanted->epoch, author} < wanted_edition_) return;
    wanted_edition_ = {wanted->epoch, author};
    wanted_ = wanted->demand;
    ++demand_revision_;
  });
  if (journals.count(span.seat) == known) return std::nullopt;
  return journals.copy(span.seat, known);
}

void TaskState::unload() {
  journals = {};
  record.ending->manifest = std::vector<ResultFile>();
  record.shipped = std::vector<Blob>();
  parked = {};
  unchecked_files = {};
  metered_.clear();
  memory = Memory::on_disk;
}

std::vector<Blob> TaskState::files_to_commit() const {
  std::vector<Blob> files;
  if (closing) {
    for (const ResultFile& result : closing->manifest) files.push_back(result.blob);
  } else {
    files = record.shipped;
    files.push_back(record.posting.graph);
  }
  return files;
}

std::optional<Duration> TaskState::ended_for(TimePoint now) const {
  if (!record.ending) return std::nullopt;
  return std::max<Duration>(now - record.posted - record.ending->elapsed, 0s);
}

Demand TaskState::vacancy(const AgentDirectory::Seats& seats) const {
  return can_be_joined(seats) ? room_beside(seats) : Demand{};
}

Demand TaskState::room_beside(const AgentDirectory::Seats& seats) const {
  std::vector<Resources> taken;
  for (const auto& [seat, seated] : seats) taken.push_back(seated.resources);
  Demand open = vacancy_in(demand(), std::move(taken));
  // When all members are gone their last notice may be out of date, and any agent can look into that.
  if (seats.empty()) open.spare = is_founded_;
  return open;
}

Entitlement TaskState::entitlement(TimePoint now) const {
  const Posting& posting = record.posting;
  // Were a task that is lost anyway to go first, it would make the next one late too.
  const bool is_lost = demand().hopeless || age(now) > posting.deadline.value_or(0s);
  Entitlement entitlement{.task = posting.task,
                          .usage = {posting.user},
                          .priority = posting.priority,
                          .reward_per_work = posting.reward / std::max(posting.work, 1e-3),
                          .age = now - record.posted,
                          .deadline = is_lost ? std::nullopt : posting.deadline,
                          .needed = demand().needed};
  if (!demand().wants.empty())
    entitlement.narrowest =
        std::ranges::min(demand().wants, {}, [](const Want& want) { return want.needs.cores; }).needs.cores;
  return entitlement;
}

Notice TaskState::notice(Demand vacancy, Entitlement entitlement) const {
  return {task(), std::move(vacancy), record.posting.home, is_founded_, std::move(entitlement)};
}

void TaskState::meter(const std::string& agent, const SeatReport& report) {
  if (!record.ending && report.activity.work > 0s) metered_[report.seat] = {agent, report.activity.work};
}

std::vector<Share> TaskState::with_all_that_ran(const std::vector<Share>& standing) const {
  std::map<std::string, Duration> by_agent;
  for (const auto& [seat, share] : metered_) by_agent[share.agent] += share.work;
  for (const Share& share : standing) by_agent[share.agent] = std::max(by_agent[share.agent], share.work);
  std::vector<Share> shares;
  shares.reserve(by_agent.size());
  for (const auto& [agent, work] : by_agent) shares.push_back({agent, work});
  return shares;
}

std::optional<Duration> TaskState::work_left() const {
  if (!record.posting.is_estimated) return std::nullopt;
  Duration left = from_seconds(std::clamp(record.posting.work, 0.0, 1e12));
  for (const auto& [seat, share] : metered_) left -= std::min(left, share.work);
  return left;
}

std::optional<market::Sale> TaskState::sale() const {
  if (record.ending) return record.ending->sale;
  return record.sale.award ? std::optional(record.sale) : std::nullopt;
}

TaskStatus TaskState::status(const AgentDirectory::Seats& seats) const {
  if (record.ending) return record.ending->state;
  const bool worked_on = std::ranges::any_of(seats, [](const auto& seat) { return seat.second.resources.cores > 0; });
  return worked_on ? TaskStatus::running : TaskStatus::waiting;
}

Summary TaskState::summary(const AgentDirectory::Seats& seats, TimePoint now) const {
  const Posting& posting = record.posting;
  const std::optional<Ending>& ending = record.ending;
  const market::Sale& last_sale = ending && ending->sale ? *ending->sale : record.sale;
  std::uint32_t cores = 0;
  for (const auto& [seat, seated] : seats) cores += seated.resources.cores;
  return {.task = posting.task,
          .name = posting.name,
          .graph = posting.graph,
          .subtasks = posting.subtasks,
          .state = status(seats),
          .age = age(now),
          .elapsed = ending ? ending->elapsed : age(now),
          .home = posting.home,
          .user = posting.user,
          .budget = posting.budget,
          .award = last_sale.award ? std::optional(last_sale.award->bid) : std::nullopt,
          .cores = ending ? 0 : cores,
          .charge = charge_of(record)};
}

}  // namespace artel
