#include "board/market/market.hpp"

#include <fmt/core.h>

#include <algorithm>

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

void Market::on_opened(const std::vector<Settlement>& stored) {
  for (const Settlement& settlement : stored) account_book_.enter(settlement);
}

void Market::on_record_changed(TaskId task) {
  book_.update(task);
  if (!tasks_.contains(task) || account_book_.contains(task)) return;
  if (const auto settlement = settlement_of(tasks_.at(task).record)) settle(*settlement);
}

void Market::settle(const Settlement& settlement) {
  // Until the next sweep stores it, it can be had again from the task's record, or from the board that told us.
  if (account_book_.enter(settlement)) unsaved_settlements_.push_back(settlement);
}

void Market::on_trade(const Address& from, market::Trade& trade) {
  std::visit(Overloaded{
                 [&](const market::ListLots& request) { on_list_lots(from, request); },
                 [&](market::Proposal& proposal) { on_proposal(from, proposal); },
                 [&](const market::ListQueues& request) {
                   market::Queues queues{request.number};
                   for (const std::string& cluster : request.clusters) {
                     if (queues.queues.size() < market::served_clusters_max)
                       queues.queues.push_back(book_.queue_of(cluster));
                   }
                   context_.send(from, market::Trade{std::move(queues)});
                 },
                 [](const auto&) {},
             },
             trade.kind);
}

bool Market::is_seller_of(const TaskState& state) const {
  return siblings_.are_silent_from(state.record.posting.home) && !siblings_.may_know_better(state.task());
}

bool Market::may_sell(TaskId task) const {
  return book_.is_for_sale(task) && tasks_.at(task).is_open() && is_seller_of(tasks_.at(task));
}

void Market::on_list_lots(const Address& from, const market::ListLots& request) {
  market::Lots lots{request.number};
  std::uint64_t subtasks = 0;
  for (const TaskId task : book_.for_sale()) {
    if (!may_sell(task)) continue;
    const TaskRecord& record = tasks_.at(task).record;
    const Posting& posting = record.posting;
    subtasks += posting.subtasks;
    if (lots.lots.size() == lots_max || (!lots.lots.empty() && subtasks > market::quoted_subtasks_max)) break;
    lots.lots.push_back({task, record.sale.number + 1, *posting.budget, posting.deadline, context_.now - record.posted,
                         posting.work, posting.user, posting.graph, posting.seal});
  }
  for (const auto& [instance, present] : directory_.agents()) {
    const AgentInfo& agent = present.presence.agent;
    if (agent.stall && !agent.stall->pricing.empty()) lots.providers.push_back({instance, agent.name, agent.address});
  }
  context_.send(from, market::Trade{std::move(lots)});
}

void Market::on_proposal(const Address& from, market::Proposal& proposal) {
  const auto answer = [&](bool accepted) {
    context_.send(from, market::Trade{market::ProposalAnswer{proposal.number, accepted}});
  };
  market::Sale& sale = proposal.sale;
  if (!may_sell(proposal.task)) return answer(false);
  TaskState& state = tasks_.at(proposal.task);
  if (sale.number != state.record.sale.number + 1) return answer(false);
  sale.at = context_.now - state.record.posted;
  if (!sale.award) {
    tasks_.close(
        state,
        {.state = TaskStatus::rejected, .reason = reason_to_reject(state.record, sale, context_.now), .sale = sale});
    return answer(true);
  }

  // The quote is stale if another broker has since sold the same cluster some work.
  market::Award& award = *sale.award;
  const std::string& cluster = award.bid.cluster;
  const std::uint64_t last_place = book_.last_place_in(cluster);
  if (cluster.empty() || award.booking.behind < last_place || clusters_being_sold_.contains(cluster))
    return answer(false);
  if (!terms_of(state.record, context_.now).are_met_by(award.bid)) return answer(false);
  // Places follow the clock, so that they still rise after a queue has emptied, or on another board.
  award.place = std::max(last_place + 1,
                         static_cast<std::uint64_t>(std::max<Duration>(context_.now.time_since_epoch(), 0s).count()));
  for (market::Slot& slot : award.booking.slots) {
    slot.start += sale.at;
    slot.end += sale.at;
  }
  commit_sale(state, {std::move(sale), from, proposal.number});
}

bool Market::adopt_sale(TaskState& state, const Address& from, std::optional<market::Sale>& sale) {
  if (!sale || !state.record.posting.budget || !supersedes(*sale, state.record.sale)) return false;
  state.copied_from = from;
  commit_sale(state, {std::move(*sale)});
  return true;
}

void Market::commit_sale(TaskState& state, TaskState::Selling selling) {
  clusters_being_sold_.insert(selling.sale.award->bid.cluster);
  Commit request{state.record};
  request.record.sale = selling.sale;
  state.selling = std::move(selling);
  context_.emit(std::move(request));
}

Deferred Market::on_sale_committed(TaskState& state, const Committed& committed) {
  TaskState::Selling selling = *std::exchange(state.selling, std::nullopt);
  clusters_being_sold_.erase(clusters_being_sold_.find(selling.sale.award->bid.cluster));
  if (committed.is_written()) {
    context_.log(committed.task, "sold " + market::describe_award(selling.sale));
    state.record.sale = std::move(selling.sale);
    book_.update(committed.task);
    followers_.answer(committed.task);
  }
  if (!selling.broker.empty())
    context_.send(selling.broker, market::Trade{market::ProposalAnswer{selling.number, committed.is_written()}});
  return std::exchange(state.deferred, {});
}

void Market::on_beat() {
  if (book_.is_empty()) return;
  book_.on_beat(std::max(context_.config.timing.patience, idle_beats_between_reports + 1));
  for (const TaskId task : book_.for_sale()) {
    if (!may_sell(task)) continue;
    TaskState& state = tasks_.at(task);
    if (terms_of(state.record, context_.now).time_left.value_or(1s) > 0s) {
      has_lots_to_call_ = true;
      continue;
    }
    const std::optional<market::Award>& award = state.record.sale.award;
    tasks_.close(state, {TaskStatus::rejected,
                         award ? fmt::format("cluster {} was lost, and the deadline has passed", award->bid.cluster)
                               : "the deadline passed before any broker and provider had dealt with it"});
  }
}

std::vector<Market::News> Market::take_news() {
  if (book_.is_empty()) return {};
  std::erase_if(tasks_.to_announce(), [this](TaskId task) {
    book_.mark_changed(task);
    has_lots_to_call_ = has_lots_to_call_ || may_sell(task);
    return book_.contains(task);
  });
  const bool calls = std::exchange(has_lots_to_call_, false);
  const std::set<std::string> clusters = book_.take_changed_clusters();
  if (!calls && clusters.empty()) return {};
  std::vector<News> news;
  for (const auto& [instance, agent] : directory_.agents()) {
    const std::optional<market::Participant>& participant = agent.presence.agent.stall;
    if (!participant) continue;
    news.push_back({&agent, calls && !participant->policy.empty(), clusters.contains(participant->cluster)});
  }
  return news;
}

std::optional<market::Contract> Market::on_admitted(TaskId task, std::uint64_t instance) {
  book_.on_joined(task, instance);
  return book_.contract_for(task);
}

void Market::check_seat(const AgentDirectory::Present& agent, const SeatReport& report) {
  const TaskState* state = tasks_.find(report.task);
  if (state == nullptr || !state->record.sale.award || !state->is_open()) return;
  const bool is_awarded = cluster_of(agent.presence.agent) == state->record.sale.award->bid.cluster;
  if (is_awarded) return book_.on_joined(report.task, agent.presence.instance);
  if (is_seller_of(*state))
    context_.send(agent.connection, Admission{.task = report.task, .seat = report.seat, .dismissed = true});
}

bool Market::may_conclude(const Address& member, const TaskState& state) const {
  if (!state.record.posting.budget) return true;
  const std::optional<market::Award>& award = state.record.sale.award;
  return award && std::ranges::any_of(directory_.agents(), [&](const auto& agent) {
           return agent.second.connection == member && cluster_of(agent.second.presence.agent) == award->bid.cluster;
         });
}

}  // namespace artel
