#include "cli/commands/market_flags.hpp"

#include <fmt/core.h>

#include <set>

#include "cli/commands/price_rules.hpp"
#include "lib/base/error.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t cluster_name_bytes_max = 100;

std::string checked_cluster(const std::string& flag, const std::string& name) {
  if (!name.empty() && name.size() <= cluster_name_bytes_max && name.find(',') == std::string::npos) return name;
  throw InputError(
      fmt::format("{}: expected a name of 1 to {} bytes with no comma, not '{}'", flag, cluster_name_bytes_max, name));
}

}  // namespace

std::vector<Option> cluster_flags() {
  return {{"--cluster", "NAME", "Sell its cores in the market, as part of this cluster"},
          {"--price", "X", "With --cluster: credits for one core for one second"}};
}

std::vector<Option> provider_flags() {
  return {{.name = "--serves",
           .value = "CLUSTER...",
           .help = "As a provider: the clusters that it speaks for",
           .repeats = true},
          {"--pricing", "NAME", "As a provider: min (the default), max or adaptive"},
          {"--price-rules", "FILE", "As a provider: its discounts and surcharges"}};
}

std::vector<Option> broker_flags() {
  return {{"--policy", "NAME", "As a broker: deadline (the default), cost-per-work or benefit"},
          {"--round", "DURATION", "As a broker: how long it gathers tasks before it sells them (default: 500ms)"}};
}

void read_cluster(const Arguments& arguments, RoleOptions& options) {
  const std::optional<std::string> name = arguments.text("--cluster");
  const std::optional<double> price = arguments.number("--price", 0, units_max);
  if (name.has_value() != price.has_value())
    throw InputError("--cluster and --price go together; give both, or neither");
  if (!name) return;
  if (*price > 0 && to_amount(*price) == 0) throw InputError("--price: the smallest, after 0, is 0.000001");
  options.cluster = {checked_cluster("--cluster", *name), to_amount(*price)};
}

void read_provider(const Arguments& arguments, RoleOptions& options) {
  std::set<std::string> clusters;
  for (const std::string& name : arguments.all("--serves")) clusters.insert(checked_cluster("--serves", name));
  if (clusters.empty() || clusters.size() > market::served_clusters_max) {
    throw InputError(fmt::format("--role provider needs --serves, with 1 to {} clusters", market::served_clusters_max));
  }
  const std::optional<std::string> rules = arguments.text("--price-rules");
  options.provider = {
      {clusters.begin(), clusters.end()},
      arguments.choice<market::Pricing>("--pricing", market::pricing_names).value_or(market::Pricing::min),
      rules ? load_price_rules(*rules) : market::PriceRules{}};
}

void read_broker(const Arguments& arguments, RoleOptions& options) {
  options.broker = {
      arguments.choice<market::Policy>("--policy", market::policy_names).value_or(market::Policy::deadline),
      arguments.duration("--round", 0s, 1h).value_or(market::BrokerOptions{}.round)};
}

}  // namespace artel::cli
