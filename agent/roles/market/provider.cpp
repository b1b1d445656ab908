#include "agent/roles/market/provider.hpp"

#include <algorithm>

#include "agent/roles/market/trade.hpp"

namespace artel::market {
namespace {

constexpr std::size_t requests_max = 64;
/// In the pool's patiences. Long enough that a graph which came too late for one round serves the next.
constexpr std::uint64_t patiences_remembered = 4;

}  // namespace

bool Provider::take(AgentEvent& event) {
  if (const auto* loaded = std::get_if<GraphLoaded>(&event)) return on_graph_loaded(*loaded);
  if (auto* tender = trade_in<Tender>(event, Role::agent)) on_tender(sender_of(event), std::move(*tender));
  if (const auto* outcome = trade_in<Outcome>(event, Role::agent)) on_outcome(*outcome);
  if (auto* queues = trade_in<Queues>(event, Role::board)) {
    if (const auto request = requests_.find(queues->number); request != requests_.end())
      request->second.queues = std::move(queues->queues);
  }
  return false;
}

void Provider::on_tender(const Address& broker, Tender tender) {
  if (tender.board >= node_.config.boards.size() || requests_.size() >= requests_max) return;
  const Address& board = node_.config.boards[tender.board];
  for (const Lot& lot : tender.lots) {
    KnownLot& known = known_lots_[lot.task];
    known.beat = node_.clock.beat;
    if (known.graph || known.loading) continue;
    known.loading = SeatId{node_.random.next() | 1U};
    known.blob = lot.graph;
    node_.effects.emit(LoadGraph{*known.loading, lot.graph, board, lot.task, lot.seal});
  }
  const std::uint64_t number = node_.random.next();
  requests_[number] = {broker, std::move(tender), node_.clock.now, node_.clock.beat};
  node_.effects.send(board, Trade{ListQueues{number, options_.serves}});
}

void Provider::on_outcome(const Outcome& outcome) {
  const auto known = known_lots_.find(outcome.task);
  if (known == known_lots_.end()) return;
  const std::optional<bool> at_the_budget = std::exchange(known->second.offered_the_budget, std::nullopt);
  if (at_the_budget) outcome.won ? pricer_.on_won(*at_the_budget) : pricer_.on_missed();
}

bool Provider::on_graph_loaded(const GraphLoaded& loaded) {
  const auto found =
      std::ranges::find(known_lots_, loaded.seat, [](const auto& entry) { return entry.second.loading; });
  if (found == known_lots_.end()) return false;
  KnownLot& known = found->second;
  known.loading.reset();
  known.graph = loaded.graph;
  known.problem = loaded.problem;
  if (loaded.graph) node_.stored.insert(known.blob);
  if (loaded.disk_full) node_.disk_full = true;
  return true;
}

void Provider::on_beat() {
  const std::uint64_t patience = node_.clock.timing.patience;
  std::erase_if(requests_, [&](const auto& request) { return request.second.beat + patience < node_.clock.beat; });
  std::erase_if(known_lots_, [&](const auto& known) {
    return !known.second.loading && known.second.beat + (patiences_remembered * patience) < node_.clock.beat;
  });
}

bool Provider::is_ready(const Request& request) const {
  return request.queues && std::ranges::none_of(request.tender.lots, [this](const Lot& lot) {
           return known_lots_.at(lot.task).loading.has_value();
         });
}

void Provider::advance() {
  std::erase_if(requests_, [this](const auto& entry) {
    const Request& request = entry.second;
    if (!is_ready(request)) return false;
    Answers answers{request.tender.number, request.tender.provider};
    for (const Lot& lot : request.tender.lots) answers.answers.push_back(answer(lot, request));
    node_.effects.send(request.broker, Trade{std::move(answers)});
    return true;
  });
}

Answer Provider::answer(const Lot& lot, const Request& request) {
  KnownLot& known = known_lots_.at(lot.task);
  const std::string& name = node_.config.name;
  if (!known.graph) {
    return {lot.task, {{.provider = name, .hindrance = "cannot load the task: " + known.problem, .for_now = true}}};
  }

  std::vector<Quote> quotes;
  for (const Queue& queue : *request.queues) {
    Quote& made = quotes.emplace_back(quote(*known.graph, queue.machines, options_.rules.rentable()));
    if (made.bid.hindrance.empty()) made.bid.takes = with_margin(made.bid.takes);
    made.bid.provider = name;
    made.bid.cluster = queue.cluster;
    made.bid.price = options_.rules.price_of(made, lot.user);
    made.booking.behind = queue.last_place;
  }
  const Terms terms = terms_at(lot.age + (node_.clock.now - request.since), lot.budget, lot.deadline);
  if (std::optional<Quote> offer = pricer_.offer(quotes, terms)) {
    known.offered_the_budget = offer->bid.price == lot.budget;
    return {lot.task, {std::move(offer->bid)}, std::move(offer->booking)};
  }
  Answer misses{lot.task};
  for (Quote& made : quotes) misses.bids.push_back(std::move(made.bid));
  return misses;
}

void Provider::describe(AgentInfo& agent) const {
  if (node_.withdrawing) return;
  Participant& participant = participant_of(agent);
  participant.pricing = pricing_names[index_of(options_.pricing)];
  participant.serves = options_.serves;
}

}  // namespace artel::market
