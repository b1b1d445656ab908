#include <fmt/core.h>

#include <algorithm>

#include "board/board.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

/// Of one round. The rest come up in the next.
constexpr std::size_t lots_max = 256;

market::Terms terms_of(const TaskRecord& record, TimePoint now) {
  return market::terms_at(now - record.posted, record.posting.budget.value_or(0), record.posting.deadline);
}

std::string reason_to_reject(const TaskRecord& record, const market::Sale& sale, TimePoint now) {
  std::string reason = "no offer meets its terms";
  if (record.sale.award) reason = fmt::format("cluster {} was lost, and {}", record.sale.award->bid.cluster, reason);
  if (sale.bids.empty()) return reason;
  const market::Bid& nearest = sale.bids.front();
  return fmt::format("{}; the nearest, {}provider {}, {}", reason,
                     nearest.cluster.empty() ? "" : fmt::format("cluster {} of ", nearest.cluster), nearest.provider,
                     market::describe_miss(nearest, terms_of(record, now)));
}

/// Boards that could not reach each other may each have accepted a sale. All come to keep the same one.
bool supersedes(const market::Sale& sale, const market::Sale& other) {
  if (!sale.award || !other.award) return sale.award.has_value();
  if (sale.number != other.number) return sale.number > other.number;
  return std::tie(sale.at, sale.award->bid.cluster, sale.award->place) <
         std::tie(other.at, other.award->bid.cluster, other.award->place);
}

}  // namespace

void Board::on_trade(const Address& from, market::Trade& trade) {
  std::visit(Overloaded{
                 [&](const market::Browse& browse) { on_browse(from, browse); },
                 [&](market::Proposal& proposal) { on_proposal(from, proposal); },
                 [&](const market::Survey& survey) {
                   market::Queues queues{survey.number};
                   for (const std::string& cluster : survey.clusters) {
                     if (queues.queues.size() < market::served_clusters_max)
                       queues.queues.push_back(market_.queue_of(cluster));
                   }
                   send(from, market::Trade{std::move(queues)});
                 },
                 [](const auto&) {},
             },
             trade.kind);
}

bool Board::speaks_for(const TaskState& task_state) const {
  const std::vector<Address>& boards = config_.boards;
  const bool knows_its_address = siblings_.size() < boards.size();
  for (std::size_t step = 0; step < boards.size(); ++step) {
    const auto sibling = siblings_.find(boards[(task_state.record.posting.home + step) % boards.size()]);
    if (sibling == siblings_.end()) break;
    if (sibling->second.is_answering()) return false;
    if (!knows_its_address) break;
  }
  return !is_held_back(task_state.record.posting.task);
}

bool Board::may_sell(TaskId task) const {
  return market_.is_for_sale(task) && task_states_.at(task).is_open() && speaks_for(task_states_.at(task));
}

void Board::on_browse(const Address& from, const market::Browse& browse) {
  market::Lots lots{browse.number};
  std::uint64_t subtasks = 0;
  for (const TaskId task : market_.for_sale()) {
    if (!may_sell(task)) continue;
    const TaskRecord& record = task_states_.at(task).record;
    const Posting& posting = record.posting;
    subtasks += posting.subtasks;
    if (lots.lots.size() == lots_max || (!lots.lots.empty() && subtasks > market::quoted_subtasks_max)) break;
    lots.lots.push_back({task, record.sale.number + 1, *posting.budget, posting.deadline, now_ - record.posted,
                         posting.work, posting.user, posting.graph, posting.seal});
  }
  for (const auto& [instance, present] : directory_.agents()) {
    const AgentInfo& agent = present.presence.agent;
    if (agent.stall && !agent.stall->pricing.empty()) lots.providers.push_back({instance, agent.name, agent.address});
  }
  send(from, market::Trade{std::move(lots)});
}

void Board::on_proposal(const Address& from, market::Proposal& proposal) {
  const auto rule = [&](bool accepted) { send(from, market::Trade{market::Ruling{proposal.number, accepted}}); };
  market::Sale& sale = proposal.sale;
  if (!may_sell(proposal.task)) return rule(false);
  TaskState& task_state = task_states_.at(proposal.task);
  if (sale.number != task_state.record.sale.number + 1) return rule(false);
  sale.at = now_ - task_state.record.posted;
  if (!sale.award) {
    close(task_state,
          {.state = TaskStatus::rejected, .reason = reason_to_reject(task_state.record, sale, now_), .sale = sale});
    return rule(true);
  }

  // The quote is stale if another broker has since sold the same cluster some work.
  market::Award& award = *sale.award;
  const std::string& cluster = award.bid.cluster;
  const std::uint64_t last_place = market_.last_place_in(cluster);
  if (cluster.empty() || award.booking.behind < last_place || clusters_being_sold_.contains(cluster))
    return rule(false);
  if (!terms_of(task_state.record, now_).are_met_by(award.bid)) return rule(false);
  // Places follow the clock, so that they still rise after a queue has emptied, or on another board.
  award.place =
      std::max(last_place + 1, static_cast<std::uint64_t>(std::max<Duration>(now_.time_since_epoch(), 0s).count()));
  for (market::Slot& slot : award.booking.slots) {
    slot.start += sale.at;
    slot.end += sale.at;
  }
  commit_sale(task_state, {std::move(sale), from, proposal.number});
}

bool Board::adopt_sale(TaskState& task_state, const Address& from, std::optional<market::Sale>& sale) {
  if (!sale || !task_state.record.posting.budget || !supersedes(*sale, task_state.record.sale)) return false;
  task_state.copied_from = from;
  commit_sale(task_state, {std::move(*sale)});
  return true;
}

void Board::commit_sale(TaskState& task_state, TaskState::Selling selling) {
  clusters_being_sold_.insert(selling.sale.award->bid.cluster);
  Commit request{task_state.record};
  request.record.sale = selling.sale;
  task_state.selling = std::move(selling);
  effects_.emplace_back(std::move(request));
}

void Board::on_sale_committed(TaskState& task_state, const Committed& committed) {
  TaskState::Selling selling = *std::exchange(task_state.selling, std::nullopt);
  clusters_being_sold_.erase(clusters_being_sold_.find(selling.sale.award->bid.cluster));
  if (committed.is_written()) {
    log(committed.task, "sold " + market::describe_award(selling.sale));
    task_state.record.sale = std::move(selling.sale);
    market_.update(committed.task);
    answer_waiting(task_state.followers, false);
  }
  if (!selling.broker.empty())
    send(selling.broker, market::Trade{market::Ruling{selling.number, committed.is_written()}});
  resume(task_state.deferred);
}

void Board::look_after_market() {
  if (market_.is_empty()) return;
  market_.on_beat(std::max(config_.timing.patience, idle_beats_between_reports + 1));
  for (const TaskId task : market_.for_sale()) {
    if (!may_sell(task)) continue;
    TaskState& task_state = task_states_.at(task);
    if (terms_of(task_state.record, now_).time_left.value_or(1s) > 0s) {
      has_lots_to_call_ = true;
      continue;
    }
    const std::optional<market::Award>& award = task_state.record.sale.award;
    close(task_state, {TaskStatus::rejected,
                       award ? fmt::format("cluster {} was lost, and the deadline has passed", award->bid.cluster)
                             : "the deadline passed before any broker and provider had dealt with it"});
  }
}

void Board::announce_market() {
  if (market_.is_empty()) return;
  std::erase_if(to_announce_, [this](TaskId task) {
    market_.stir(task);
    has_lots_to_call_ = has_lots_to_call_ || may_sell(task);
    return market_.contains(task);
  });
  const bool calls = std::exchange(has_lots_to_call_, false);
  const std::set<std::string> clusters = market_.take_stirred();
  if (!calls && clusters.empty()) return;
  std::optional<std::vector<Notice>> unsold;
  for (const auto& [instance, agent] : directory_.agents()) {
    const std::optional<market::Stall>& stall = agent.presence.agent.stall;
    if (stall && calls && !stall->policy.empty()) send(agent.connection, market::Trade{market::Call{}});
    if (!stall || !clusters.contains(stall->cluster)) continue;
    if (!unsold) unsold = notices();
    std::vector<Notice> fitting = notices_for(agent.presence, *unsold);
    if (!fitting.empty() && fitting.front().turn) send_notices(agent, std::move(fitting));
  }
}

Demand Board::vacancy_for(const Presence& agent, const TaskState& task_state) const {
  const TaskId task = task_state.record.posting.task;
  if (!task_state.record.posting.budget) return task_state.vacancy(directory_.seats(task));
  const std::vector<Notice> notices = market_.notices_for(agent, notices_per_agent_max);
  const auto notice = std::ranges::find(notices, task, &Notice::task);
  return notice == notices.end() ? Demand{} : notice->vacancy;
}

void Board::check_seat(const Address& from, const Presence& agent, const SeatReport& report) {
  const TaskState* task_state = find(report.task);
  if (task_state == nullptr || !task_state->record.sale.award || !task_state->is_open()) return;
  const bool is_awarded = cluster_of(agent.agent) == task_state->record.sale.award->bid.cluster;
  if (is_awarded) market_.on_joined(report.task, agent.instance);
  if (!is_awarded && speaks_for(*task_state))
    send(from, Admission{.task = report.task, .seat = report.seat, .dismissed = true});
}

bool Board::may_conclude(const Address& member, const TaskState& task_state) const {
  if (!task_state.record.posting.budget) return true;
  const std::optional<market::Award>& award = task_state.record.sale.award;
  return award && std::ranges::any_of(directory_.agents(), [&](const auto& agent) {
           return agent.second.connection == member && cluster_of(agent.second.presence.agent) == award->bid.cluster;
         });
}

}  // namespace artel
