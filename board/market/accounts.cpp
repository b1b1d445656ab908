#include "board/market/accounts.hpp"

#include <algorithm>
#include <cmath>

namespace artel {
namespace {

constexpr std::size_t earnings_per_message_max = 20'000;

std::vector<Earning> reward_shares(const TaskRecord& record) {
  const Amount reward = record.ending->state == TaskStatus::done ? to_amount(record.posting.reward) : 0;
  const auto weight = [](const Share& share) { return std::max(to_seconds(share.work), 1e-6); };
  double total = 0;
  for (const Share& share : record.ending->shares) total += weight(share);

  // Rounding the running sum, and not each share, leaves nothing over.
  std::vector<Earning> earnings;
  double so_far = 0;
  Amount paid = 0;
  for (const Share& share : record.ending->shares) {
    so_far += weight(share);
    const auto due = static_cast<Amount>(std::llround(static_cast<double>(reward) * (so_far / total)));
    earnings.push_back({share.agent, share.work, due - std::exchange(paid, due)});
  }
  return earnings;
}

}  // namespace

std::optional<Charge> charge_of(const TaskRecord& record) {
  const std::optional<Ending>& ending = record.ending;
  const std::optional<Amount>& budget = record.posting.budget;
  if (!ending || ending->state != TaskStatus::done || !budget || !ending->sale || !ending->sale->award)
    return std::nullopt;
  const long double charged = 1 - std::clamp(ending->waived, 0.0, 1.0);
  return Charge{round_amount(charged * *budget),
                round_amount(charged * std::min(ending->sale->award->bid.price, *budget))};
}

std::optional<Settlement> settlement_of(const TaskRecord& record) {
  if (!record.ending) return std::nullopt;
  const Ending& ending = *record.ending;
  Settlement settlement{record.posting.task, reward_shares(record)};
  Duration work{};
  for (const Share& share : ending.shares) work += std::clamp<Duration>(share.work, 0s, Duration::max() - work);
  if (const std::optional<Charge> charge = charge_of(record)) {
    settlement.earnings.push_back({record.posting.user, work, charge->paid, Party::user});
    settlement.earnings.push_back({ending.sale->award->bid.provider, work, charge->price, Party::provider});
    settlement.earnings.push_back({ending.sale->broker, work, charge->paid - charge->price, Party::broker});
  } else if (!ending.shares.empty()) {
    settlement.earnings.push_back({record.posting.user, work, 0, Party::user});
  }
  return settlement.earnings.empty() ? std::nullopt : std::optional(settlement);
}

bool AccountBook::enter(const Settlement& settlement) {
  const auto [known, is_new] = earnings_.try_emplace(settlement.task);
  if (!is_new && known->second <= settlement.earnings) return false;
  known->second = settlement.earnings;
  entered_.push_back(settlement.task);
  return true;
}

std::vector<Settlement> AccountBook::entered_since(std::uint64_t position) const {
  std::vector<Settlement> settlements;
  for (std::size_t earnings = 0; position < entered_.size() && earnings < earnings_per_message_max; ++position) {
    settlements.push_back({entered_[position], earnings_.at(entered_[position])});
    earnings += settlements.back().earnings.size() + 1;
  }
  return settlements;
}

Accounts AccountBook::accounts() const {
  std::map<std::pair<std::string_view, Party>, Account> by_holder;
  for (const auto& [task, earnings] : earnings_) {
    for (const Earning& earning : earnings) {
      Account& account = by_holder[{earning.name, earning.party}];
      ++account.tasks;
      account.core_seconds += to_seconds(earning.work);
      Amount& total = earning.party == Party::user ? account.paid : account.earned;
      total += std::min(earning.amount, ~total);  // It stops at the top, and never wraps.
    }
  }
  Accounts accounts{.settled = earnings_.size()};
  for (auto& [holder, account] : by_holder) {
    std::tie(account.name, account.party) = holder;
    accounts.accounts.push_back(std::move(account));
  }
  return accounts;
}

}  // namespace artel
