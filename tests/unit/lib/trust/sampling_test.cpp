#include "lib/trust/sampling.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace artel::trust {

TEST_CASE("the chance of drawing saboteurs is the hypergeometric tail") {
  const std::vector<SamplingFrame> draws{{10, 50}, {10, 49}, {10, 48}, {10, 47}, {10, 46}};
  constexpr double panels = 2'118'760;  // 50 choose 5.
  CHECK(chance_of_saboteurs(draws, 5) * panels == doctest::Approx(252));
  CHECK(chance_of_saboteurs(draws, 4) * panels == doctest::Approx(252 + (210 * 40)));
  CHECK(chance_of_saboteurs(draws, 0) == doctest::Approx(1));
  CHECK(chance_of_saboteurs(draws, 6) == 0);
  CHECK(saboteurs_among(100, 0.29) == 29);
  CHECK(saboteurs_among(9, 0.2) == 1);
}

TEST_CASE("all the ways to an accepted answer share one error") {
  double sum = 0;
  for (std::size_t misses = 0; misses < 64; ++misses) {
    for (std::uint32_t repeats = 0; repeats < 64; ++repeats) sum += risk_allowed(1, misses, repeats);
  }
  CHECK(sum == doctest::Approx(1));
}

TEST_CASE("a shortlist is as short as the risk allows, but has three quarters of the candidates") {
  CHECK(shortlist_size({10, 50}, 5, 0.001) == 38);
  CHECK(shortlist_size({10, 50}, 5, 0.0003) == 42);
  CHECK(shortlist_size({10, 50}, 5, 0.0001) == 50);
  CHECK(shortlist_size({0, 3}, 5, 0.001) == 3);
}

}  // namespace artel::trust
