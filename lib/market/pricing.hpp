#pragma once

#include <array>
#include <map>
#include <span>
#include <string_view>

#include "lib/market/quote.hpp"
#include "lib/market/terms.hpp"

namespace artel::market {

/// Hundredths of a percent.
using Rate = std::uint32_t;
inline constexpr Rate whole_rate = 10'000;

/// What a provider makes of a cluster's cost. Those that apply are multiplied.
struct PriceRules {
  std::vector<std::string> local_users;
  Rate local_discount = 0;
  Amount volume_above = 0;  // Of the cluster's cost, before any rule.
  Rate volume_discount = 0;
  std::map<std::string, Rate> rents;  // The surcharge for each tag that it will rent.

  std::vector<std::string> rentable() const;
  Amount price_of(const Quote& quote, const std::string& user) const;
};

enum class Pricing : std::uint8_t { min, max, adaptive };
inline constexpr std::array<std::string_view, 3> pricing_names{"min", "max", "adaptive"};

/// Makes one offer of a provider's quotes.
class Pricer {
 public:
  explicit Pricer(Pricing pricing) : pricing_(pricing) {}

  /// None if no quote meets the terms.
  std::optional<Quote> offer(std::span<const Quote> quotes, const Terms& terms) const;
  /// A win at the whole budget says nothing of what more the market would bear.
  void on_won(bool at_the_budget);
  void on_missed();

 private:
  Pricing pricing_;
  Rate markup_ = 0;
  std::uint32_t wins_ = 0;
  std::uint32_t misses_ = 0;
};

}  // namespace artel::market
