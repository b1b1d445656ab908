#include "lib/base/few.hpp"

#include <doctest/doctest.h>

#include "lib/base/random.hpp"

namespace artel {

TEST_CASE("a Few behaves as a vector does, in itself and on the heap") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    Few<std::uint16_t> few;
    std::vector<std::uint16_t> vector;
    for (std::uint16_t step = 0; step < 30; ++step) {
      const auto at = static_cast<std::ptrdiff_t>(random.below(vector.size() + 1));
      if (random.chance(0.7)) {
        few.insert(few.begin() + at, step);
        vector.insert(vector.begin() + at, step);
      } else if (random.chance(0.5)) {
        few.erase(few.begin() + (at / 2), few.begin() + at);
        vector.erase(vector.begin() + (at / 2), vector.begin() + at);
      } else {
        Few<std::uint16_t> copy = few;
        few = std::move(copy);
      }
      REQUIRE(std::ranges::equal(few, vector));
    }
  }
}

}  // namespace artel
