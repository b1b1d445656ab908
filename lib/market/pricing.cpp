#include "lib/market/pricing.hpp"

#include <algorithm>

namespace artel::market {
namespace {

constexpr std::uint32_t wins_to_raise = 5;
constexpr std::uint32_t misses_to_lower = 3;
/// Of the cheapest quote. A larger step finds the market's price sooner, and loses more tasks around it.
constexpr Rate markup_step = 1000;
constexpr Rate markup_max = 100 * whole_rate;

long double share_of(Rate rate) { return static_cast<long double>(rate) / whole_rate; }

}  // namespace

std::vector<std::string> PriceRules::rentable() const {
  std::vector<std::string> tags;
  for (const auto& [tag, rent] : rents) tags.push_back(tag);
  return tags;
}

Amount PriceRules::price_of(const Quote& quote, const std::string& user) const {
  long double price = quote.bid.price;
  if (std::ranges::count(local_users, user) > 0) price *= 1 - share_of(local_discount);
  if (quote.bid.price > volume_above) price *= 1 - share_of(volume_discount);
  for (const std::string& tag : quote.booking.rented) price *= 1 + share_of(rents.at(tag));
  return round_amount(price);
}

std::optional<Quote> Pricer::offer(std::span<const Quote> quotes, const Terms& terms) const {
  const auto is_preferred = [&](const Bid& one, const Bid& other) {
    return pricing_ == Pricing::max && one.price != other.price ? one.price > other.price
                                                                : is_better(one, other, terms);
  };
  const Quote* chosen = nullptr;
  for (const Quote& quote : quotes) {
    if (terms.are_met_by(quote.bid) && (chosen == nullptr || is_preferred(quote.bid, chosen->bid))) chosen = &quote;
  }
  if (chosen == nullptr) return std::nullopt;
  Quote offer = *chosen;
  offer.bid.price = std::min(round_amount(offer.bid.price * (1 + share_of(markup_))), terms.budget);
  return offer;
}

void Pricer::on_won(bool at_the_budget) {
  misses_ = 0;
  if (pricing_ != Pricing::adaptive || ++wins_ < wins_to_raise) return;
  wins_ = 0;
  if (!at_the_budget) markup_ = std::min(markup_ + markup_step, markup_max);
}

void Pricer::on_missed() {
  wins_ = 0;
  if (++misses_ < misses_to_lower) return;
  misses_ = 0;
  markup_ -= std::min(markup_, markup_step);
}

}  // namespace artel::market
