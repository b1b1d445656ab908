#include "agent/roles/market/broker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "agent/roles/market/trade.hpp"

namespace artel::market {
namespace {

constexpr std::size_t bids_kept_max = 256;
constexpr std::size_t tasks_put_off_max = 10'000;
/// In the pool's patiences: how long a task is not rejected while a provider is silent, or a cluster away or busy.
constexpr std::uint32_t patiences_put_off = 2;

}  // namespace

bool Broker::take(AgentEvent& event) {
  if (trade_in<Call>(event, Role::board) != nullptr)
    rounds_due_.try_emplace(sender_of(event), node_.clock.now + options_.round);
  if (auto* answers = trade_in<Answers>(event, Role::agent)) on_answers(std::move(*answers));
  if (!round_) return false;
  if (auto* lots = trade_in<Lots>(event, Role::board)) on_lots(std::move(*lots));
  if (const auto* answer = trade_in<ProposalAnswer>(event, Role::board)) on_proposal_answer(*answer);
  if (const auto* closed = std::get_if<Closed>(&event)) on_closed(closed->address);
  return false;
}

void Broker::on_lots(Lots lots) {
  if (round_->step != Step::listing || lots.number != round_->number) return;
  rounds_due_.erase(round_->board);  // Those calls were for these.
  round_->step = Step::tendering;
  round_->listed = node_.clock.now;
  round_->providers = std::move(lots.providers);
  std::erase_if(silent_, [this](std::uint64_t provider) {
    return std::ranges::count(round_->providers, provider, &Seller::instance) == 0;
  });
  if (round_->providers.empty()) return;
  for (Lot& lot : lots.lots) round_->items.push_back({std::move(lot)});
  round_->items.sort([this](const Item& one, const Item& other) { return priority(one) > priority(other); });
}

void Broker::on_answers(Answers answers) {
  silent_.erase(answers.provider);
  if (!round_ || round_->step != Step::tendering || answers.number != round_->number) return;
  round_->awaited.erase(answers.provider);
  std::map<TaskId, Answer*> by_task;
  for (Answer& answer : answers.answers) by_task[answer.task] = &answer;
  for (Item& item : round_->items) {
    if (const auto found = by_task.find(item.lot.task); found != by_task.end())
      item.answers[answers.provider] = std::move(*found->second);
  }
}

void Broker::on_proposal_answer(const ProposalAnswer& reply) {
  if (round_->step != Step::proposing || reply.number != round_->number) return;
  round_->step = Step::tendering;
  const Item item = std::move(round_->items.front());
  round_->items.pop_front();
  put_off_since_.erase(item.lot.task);
  if (!round_->proposed) return;

  const Winner& winner = *round_->proposed;
  for (const Seller& provider : round_->providers) {
    const auto answer = item.answers.find(provider.instance);
    if (!reply.accepted || answer == item.answers.end() || !answer->second.is_offer()) continue;
    node_.effects.send(provider.address, Trade{Outcome{item.lot.task, provider.instance == winner.provider}});
  }
  // The queue has moved on, by this award or by the one that beat it. Another provider may serve that cluster too.
  for (Item& other : round_->items) {
    std::erase_if(other.answers, [&](const auto& answer) {
      if (!answer.second.is_offer()) return false;  // A miss stays one.
      return answer.first == winner.provider || answer.second.bids.front().cluster == winner.cluster;
    });
  }
}

void Broker::on_closed(const Address& address) {
  if (address == round_->board) return round_.reset();
  for (const Seller& provider : round_->providers) {
    if (provider.address == address && round_->awaited.contains(provider.instance)) fall_silent(provider);
  }
}

void Broker::advance() {
  if (round_ && node_.clock.now >= round_->timeout && round_->step != Step::tendering) round_.reset();
  if (round_ && node_.clock.now >= round_->timeout) {
    for (const Seller& provider : round_->providers) {
      if (!round_->awaited.contains(provider.instance)) continue;
      fall_silent(provider);
      node_.effects.emit(HangUp{provider.address});
    }
  }
  if (round_ && round_->step == Step::tendering && round_->awaited.empty()) go_on();
  if (!round_) begin_round();
}

void Broker::begin_round() {
  const auto due = std::ranges::min_element(rounds_due_, {}, [](const auto& entry) { return entry.second; });
  if (due == rounds_due_.end() || due->second > node_.clock.now) return;
  const Address board = rounds_due_.extract(due).key();
  if (std::ranges::count(node_.config.boards, board) == 0) return;
  round_ = {.board = board};
  begin_step(Step::listing);
  node_.effects.send(board, Trade{ListLots{round_->number}});
}

void Broker::begin_step(Step step) {
  round_->step = step;
  round_->number = node_.random.next();
  round_->timeout = node_.clock.now + (node_.clock.timing.longest_silence() / 2);
}

void Broker::fall_silent(const Seller& provider) {
  node_.effects.log(LogLevel::info, fmt::format("provider {} does not answer; going on without it", provider.name));
  round_->awaited.erase(provider.instance);
  silent_.insert(provider.instance);
}

void Broker::go_on() {
  std::list<Item>& items = round_->items;
  while (!items.empty()) {
    if (tender()) return;
    if (compares_offers(options_.policy)) {
      const auto best = std::ranges::max_element(items, {}, std::bind_front(&Broker::priority, this));
      items.splice(items.begin(), items, best);
    }
    if (propose()) return;
    items.pop_front();
  }
  round_.reset();
}

bool Broker::tender() {
  const std::vector<Address>& boards = node_.config.boards;
  const auto board = static_cast<std::uint32_t>(std::ranges::find(boards, round_->board) - boards.begin());
  begin_step(Step::tendering);
  for (const Seller& provider : round_->providers) {
    const bool is_silent = silent_.contains(provider.instance);
    if (is_silent && round_->asked.contains(provider.instance)) continue;
    Tender tender{round_->number, provider.instance, board};
    for (const Item& item : round_->items) {
      if (!item.answers.contains(provider.instance)) {
        tender.lots.push_back(item.lot);
        tender.lots.back().age += node_.clock.now - round_->listed;
      }
      if (!compares_offers(options_.policy)) break;
    }
    if (tender.lots.empty()) continue;
    round_->asked.insert(provider.instance);
    if (!is_silent) round_->awaited.insert(provider.instance);
    node_.effects.send(provider.address, Trade{std::move(tender)});
  }
  return !round_->awaited.empty();
}

bool Broker::propose() {
  const Item& item = round_->items.front();
  const Terms terms = terms_of(item);
  Sale sale{.number = item.lot.sale, .broker = node_.config.name, .bids = bids_on(item)};
  round_->proposed.reset();
  for (const auto& [provider, answer] : item.answers) {
    if (!answer.is_offer() || !terms.are_met_by(answer.bids.front())) continue;
    if (sale.award && !is_better(answer.bids.front(), sale.award->bid, terms)) continue;
    sale.award = {answer.bids.front(), *answer.booking};
    round_->proposed = {provider, sale.award->bid.cluster};
  }

  if (!sale.award && std::ranges::any_of(sale.bids, &Bid::for_now)) {
    if (put_off_since_.size() >= tasks_put_off_max) put_off_since_.clear();
    const TimePoint since = put_off_since_.try_emplace(item.lot.task, node_.clock.now).first->second;
    if (node_.clock.now - since < node_.clock.timing.longest_silence() * patiences_put_off) return false;
  }
  begin_step(Step::proposing);
  node_.effects.send(round_->board, Trade{Proposal{round_->number, item.lot.task, std::move(sale)}});
  return true;
}

Terms Broker::terms_of(const Item& item) const {
  return terms_at(item.lot.age + (node_.clock.now - round_->listed), item.lot.budget, item.lot.deadline);
}

std::vector<Bid> Broker::bids_on(const Item& item) const {
  std::vector<Bid> bids;
  for (const Seller& provider : round_->providers) {
    if (const auto answer = item.answers.find(provider.instance); answer != item.answers.end()) {
      std::ranges::copy(answer->second.bids, std::back_inserter(bids));
    } else {
      bids.push_back({.provider = provider.name, .hindrance = "did not answer", .for_now = true});
    }
  }
  const Terms terms = terms_of(item);
  std::ranges::stable_sort(bids, [&terms](const Bid& one, const Bid& other) { return is_better(one, other, terms); });
  bids.resize(std::min(bids.size(), bids_kept_max));
  return bids;
}

double Broker::priority(const Item& item) const {
  const Terms terms = terms_of(item);
  std::optional<Amount> cheapest;
  for (const auto& [provider, answer] : item.answers) {
    for (const Bid& bid : answer.bids) {
      if (terms.are_met_by(bid)) cheapest = std::min(bid.price, cheapest.value_or(bid.price));
    }
  }
  // With no offer it gains nothing by waiting, and its user hears the sooner.
  if (!cheapest && compares_offers(options_.policy)) return std::numeric_limits<double>::infinity();
  return priority_of(options_.policy, terms, item.lot.work, cheapest.value_or(0));
}

std::optional<TimePoint> Broker::next_wake() const {
  if (round_) return round_->timeout;
  std::optional<TimePoint> next;
  for (const auto& [board, due] : rounds_due_) next = std::min(due, next.value_or(due));
  return next;
}

void Broker::describe(AgentInfo& agent) const {
  if (!node_.withdrawing) participant_of(agent).policy = policy_names[index_of(options_.policy)];
}

}  // namespace artel::market
