#include "cli/sale.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/market/terms.hpp"

namespace artel::cli {

std::vector<AgentInfo> agents_open_to(const Task& task, const std::optional<market::Sale>& sale,
                                      std::vector<AgentInfo> agents) {
  if (!task.budget) return agents;
  if (!sale || !sale->award) return {};
  const market::Award& award = *sale->award;
  std::erase_if(agents,
                [&](const AgentInfo& agent) { return !agent.stall || agent.stall->cluster != award.bid.cluster; });
  for (AgentInfo& agent : agents) {
    std::vector<std::string> tags;
    std::ranges::set_union(agent.resources.tags, award.booking.rented, std::back_inserter(tags));
    agent.resources.tags = std::move(tags);
  }
  return agents;
}

std::string describe_lack(const Task& task, const std::vector<RuleNeeds>& rules,
                          const std::optional<market::Sale>& sale, const std::vector<AgentInfo>& agents) {
  if (!task.budget) return describe_misfit(task, rules, agents);
  std::string lost;
  if (sale && sale->award) {
    const std::vector<AgentInfo> cluster = agents_open_to(task, sale, agents);
    if (describe_misfit(task, rules, cluster).empty()) return {};
    lost = fmt::format("cluster {} cannot go on, so the task is for sale again", printable(sale->award->bid.cluster));
  }
  for (const char* role : {"broker", "provider"}) {
    const auto hosts_it = [role](const AgentInfo& agent) {
      return std::ranges::count(roles_hosted_by(agent), role) > 0;
    };
    if (std::ranges::any_of(agents, hosts_it)) continue;
    return fmt::format("{0}, and no {1} is in the pool; start one with `artel agent --role {1}`",
                       lost.empty() ? "it has a budget" : lost, role);
  }
  return lost;
}

std::string verdict_on(const market::Bid& bid, const Status& status) {
  const market::Sale& sale = *status.sale;
  if (sale.award && bid.provider == sale.award->bid.provider && bid.cluster == sale.award->bid.cluster)
    return "awarded";
  const std::string miss =
      market::describe_miss(bid, market::terms_at(sale.at, status.budget.value_or(0), status.progress.deadline));
  return miss.empty() ? "outbid" : miss;
}

std::string tabulate_bids(const Status& status) {
  if (!status.sale) return {};
  std::vector<Row> rows{{"PROVIDER", "CLUSTER", "PRICE", "ENDS BY", "VERDICT"}};
  for (const market::Bid& bid : status.sale->bids) {
    const bool is_quoted = bid.hindrance.empty();
    rows.push_back({printable(bid.provider), bid.cluster.empty() ? "-" : printable(bid.cluster),
                    is_quoted ? format_amount(bid.price) : "-",
                    is_quoted ? format_duration(status.sale->at + bid.takes) : "-",
                    printable(verdict_on(bid, status))});
  }
  return "\n" + tabulate(rows);
}

}  // namespace artel::cli
