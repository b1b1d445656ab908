#include "sim/soak/audit.hpp"

#include <algorithm>

#include "lib/market/terms.hpp"
#include "lib/wire/codec.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr int market_promise = 6;

bool is_same_award(const market::Sale& one, const market::Sale& other) {
  return one.number == other.number && one.broker == other.broker &&
         one.award->bid.fields() == other.award->bid.fields();
}

/// Gives what the user paid.
Amount audit_charge(const Ledger& ledger, std::vector<Earning> earnings) {
  std::erase_if(earnings, [](const Earning& earning) { return earning.party == Party::agent; });
  std::vector<Ending> endings;
  std::ranges::transform(ledger.endings, std::back_inserter(endings), decode_ending);
  const std::optional<Amount>& budget = ledger.workload.task.budget;
  if (earnings.empty() || (earnings.size() == 1 && earnings.front().amount == 0)) {
    const auto is_done = [](const Ending& ending) { return ending.state == TaskStatus::done; };
    require(!budget || !std::ranges::all_of(endings, is_done), market_promise, "a task is done, and never charged");
    return 0;
  }

  const auto is_settled = [&](const Ending& ending) {
    if (!budget || ending.state != TaskStatus::done || !ending.sale || !ending.sale->award) return false;
    const market::Bid& bid = ending.sale->award->bid;
    const Duration work = earnings.front().work;
    const bool is_late = ending.elapsed > ledger.workload.task.deadline.value_or(Duration::max());
    const long double charged = is_late ? 0 : 1 - ending.waived;
    const Amount paid = round_amount(charged * *budget);
    const Amount price = round_amount(charged * bid.price);
    return std::ranges::any_of(ledger.sales, std::bind_front(is_same_award, *ending.sale)) &&
           earnings == std::vector<Earning>{{earnings.front().name, work, paid, Party::user},
                                            {bid.provider, work, price, Party::provider},
                                            {ending.sale->broker, work, paid - price, Party::broker}};
  };
  require(std::ranges::any_of(endings, is_settled), market_promise, "a charge is not that of a done task's award");
  return earnings.front().amount;
}

}  // namespace

void audit_award(World& world, const TaskRecord& record, const market::Sale& before) {
  Ledger& ledger = world.ledgers.at(record.posting.task);
  const market::Sale& sale = record.sale;
  const Task& task = ledger.workload.task;
  require(task.budget && market::terms_at(sale.at, *task.budget, task.deadline).are_met_by(sale.award->bid),
          market_promise, "an award does not meet the task's terms");
  require(sale.number >= before.number, market_promise, "a board goes back to an earlier award");
  if (std::ranges::any_of(ledger.sales, std::bind_front(is_same_award, sale))) return;  // A copy.

  require(sale.number == before.number + 1, market_promise, "a board accepts two awards for one sale");
  require(ledger.sales.empty() || world.checker.faults.count > 0, market_promise, "a task is sold twice with no fault");
  ledger.sales.push_back(sale);
}

Resources audit_start(const Ledger& ledger, const std::string& cluster, Resources needs) {
  bool is_awarded = false;
  for (const market::Sale& sale : ledger.sales) {
    if (sale.award->bid.cluster != cluster) continue;
    is_awarded = true;
    market::waive(sale.award->booking.rented, needs);
  }
  require(is_awarded || !ledger.workload.task.budget, market_promise, "a subtask starts outside the awarded cluster");
  return needs;
}

void audit_rejection(const Ledger& ledger, const Ending& ending, bool after_faults) {
  require(ledger.workload.task.budget && !ending.reason.empty(), 1, "a task is rejected with no cause");
  require(ledger.sales.empty() || after_faults, market_promise, "a sold task is rejected with no fault");
}

void audit_accounts(const Ledgers& ledgers, const std::deque<BoardMachine>& boards) {
  std::optional<std::string> agreed;
  for (const BoardMachine& board : boards) {
    if (!board.is_up()) continue;
    std::map<TaskId, std::vector<Earning>> settled;
    for (Settlement& settlement : board.account_book().entered_since(0))
      settled[settlement.task] = std::move(settlement.earnings);
    Amount charged = 0;
    for (const auto& [task, ledger] : ledgers) charged += audit_charge(ledger, settled[task]);

    const Accounts accounts = board.account_book().accounts();
    Amount paid = 0;
    Amount earned = 0;
    for (const Account& account : accounts.accounts) {
      paid += account.paid;
      if (account.party != Party::agent) earned += account.earned;
    }
    require(paid == charged && earned == charged, market_promise, "{} charged {}, but has {} paid and {} earned",
            board.name, charged, paid, earned);
    const std::string seen = encode(Message(accounts));
    require(std::exchange(agreed, seen).value_or(seen) == seen, market_promise, "two boards' accounts differ");
  }
}

}  // namespace artel::sim
