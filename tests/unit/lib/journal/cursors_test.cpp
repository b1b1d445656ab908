#include "lib/journal/cursors.hpp"

#include <doctest/doctest.h>

#include <map>

#include "lib/base/random.hpp"

namespace artel {

TEST_CASE("cursors keep the highest count of each seat, in whatever order they are told") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    Cursors cursors;
    std::map<SeatId, std::uint32_t> highest;
    for (int telling = 0; telling < 5; ++telling) {
      std::vector<Cursor> told(random.below(8));
      bool is_old = true;
      for (Cursor& cursor : told) {
        cursor = {SeatId{random.between(1, 10)}, static_cast<std::uint32_t>(random.between(1, 20))};
        is_old &= cursor.count <= highest[cursor.seat];
        highest[cursor.seat] = std::max(highest[cursor.seat], cursor.count);
      }
      CHECK(cursors.covers(told) == is_old);
      cursors.raise_to(told);
    }
    CHECK(cursors.all().size() == highest.size());
    for (const auto& [seat, count] : highest) CHECK(cursors.of(seat) == count);
    CHECK(cursors.of(SeatId{11}) == 0);
  }
}

}  // namespace artel
