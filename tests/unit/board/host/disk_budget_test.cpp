#include "board/host/disk_budget.hpp"

#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {

TEST_CASE("the room that is left outlasts a board's orderly stop, and not its crash") {
  const Scratch folder;
  const StoreLock lock(folder.path());
  const Store store(folder.path());
  const auto looks = [](DiskBudget& budget, std::uint64_t bytes, std::uint64_t arrived) {
    bool has_looked = false;
    budget.measure({.budget = bytes}, arrived, [&](const DiskBudget::FileVisitor&) { has_looked = true; });
    return has_looked;
  };
  DiskBudget first(store, folder.path());
  REQUIRE(looks(first, 100, 0));
  REQUIRE_FALSE(looks(first, 100, 30));
  first.save(30);

  DiskBudget second(store, folder.path());
  SUBCASE("what arrived after the last measuring counts") {
    CHECK_FALSE(looks(second, 100, 39));
    CHECK(looks(second, 100, 1));
  }
  SUBCASE("another budget") { CHECK(looks(second, 200, 0)); }
  SUBCASE("a crash") {
    DiskBudget third(store, folder.path());
    CHECK(looks(third, 100, 0));
  }
}

}  // namespace artel::test
