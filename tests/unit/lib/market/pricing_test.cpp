#include "lib/market/pricing.hpp"

#include "tests/unit/agent/roles/market/market_story.hpp"

namespace artel::market {
namespace {

Amount asked(const Pricer& pricer, double budget = 1000) {
  const std::vector<Quote> quotes{{{.price = sim::credits(200), .takes = 1s}},
                                  {{.price = sim::credits(100), .takes = 1s}},
                                  {{.price = sim::credits(1), .takes = 1h}},
                                  {{.hindrance = "has no agent"}}};
  const std::optional<Quote> offer = pricer.offer(quotes, {sim::credits(budget), 1s});
  return offer ? offer->bid.price / amount_unit : 0;
}

TEST_CASE("min and max choose among the quotes that meet the terms") {
  CHECK(asked(Pricer(Pricing::min)) == 100);
  CHECK(asked(Pricer(Pricing::max)) == 200);
  CHECK(asked(Pricer(Pricing::max), 150) == 100);
  CHECK(asked(Pricer(Pricing::min), 99) == 0);
}

TEST_CASE("adaptive rises after five wins in a row and falls after three misses, between the quote and the budget") {
  Pricer pricer(Pricing::adaptive);
  const auto after = [&pricer](std::string_view outcomes) {
    for (const char outcome : outcomes) outcome == '-' ? pricer.on_missed() : pricer.on_won(outcome == '=');
    return asked(pricer);
  };
  CHECK(after("++++-++++") == 100);
  CHECK(after("+") == 110);
  CHECK(after("+++++") == 120);
  CHECK(asked(pricer, 105) == 105);
  CHECK(after("=====") == 120);
  CHECK(after("--+--") == 120);
  CHECK(after("-") == 110);
  CHECK(after("---------") == 100);
}

TEST_CASE("price rules multiply") {
  const PriceRules rules{{"ann"}, 2500, sim::credits(5000), 1000, {{"matlab", 1500}}};
  const auto price = [&rules](double cost, const std::string& user, std::vector<std::string> rented = {}) {
    return format_amount(rules.price_of({{.price = sim::credits(cost)}, {.rented = std::move(rented)}}, user));
  };
  CHECK(price(5000, "bob") == "5000");
  CHECK(price(100, "ann") == "75");
  CHECK(price(6000, "bob") == "5400");
  CHECK(price(100, "bob", {"matlab"}) == "115");
  CHECK(price(6000, "ann", {"matlab"}) == "4657.5");
}

}  // namespace
}  // namespace artel::market
