#include "tests/unit/lib/store/endpoints.hpp"

namespace artel::test {
namespace {

/// The board has a file, and its first half is on the way down a chain of three: `agent`, `second` and `third`.
struct RelayChain : AgentAndBoard {
  void start() {
    relay.allow(large / 2);
    transfers = {fetch(agent, blob, board_address, {.place = 10}), fetch(second, blob, agent.address, {.place = 20}),
                 fetch(third, blob, second.address, {.place = 30})};
    until([&] { return bytes_arrived_at(third) > large / 3; });
  }

  Endpoint second{*this, Role::agent};
  Endpoint third{*this, Role::agent};
  Blob blob = board.store.put(random_bytes(large));
  std::vector<TransferId> transfers;
};

}  // namespace

TEST_CASE_FIXTURE(RelayChain, "a file is passed on as it arrives, and is in no store until it is whole") {
  start();
  CHECK(outcomes.empty());
  for (const Endpoint* endpoint : {&agent, &second, &third}) CHECK(endpoint->store.list().empty());
  relay.allow(large);
  for (const TransferId id : transfers) CHECK(outcome_of(id) == done);
  for (const Endpoint* endpoint : {&agent, &second, &third})
    CHECK(endpoint->store.read(blob.digest) == random_bytes(large));
}

TEST_CASE_FIXTURE(RelayChain,
                  "an unfinished file goes only to those with a later place, so no chain can close into a ring") {
  start();
  agent.transfers.stop(transfers[0]);
  CHECK(outcome_of(transfers[0]) == interrupted);
  CHECK(outcome_of(fetch(agent, blob, third.address, {.place = 10})) == missing);
  CHECK(outcome_of(fetch(agent, blob, third.address)) == missing);
  CHECK(outcomes.size() == 3);

  fetch(agent, blob, third.address, {.place = 40});
  CHECK(outcome_of(transfers[1]) == interrupted);
}

TEST_CASE_FIXTURE(RelayChain, "a change of source fetches only the rest, and those behind do not notice") {
  start();
  relay.cut();
  CHECK(outcome_of(transfers[0]) == interrupted);
  const std::size_t before = relay.passed();
  relay.allow(large);
  CHECK(outcome_of(fetch(agent, blob, board_address, {.place = 10})) == done);
  CHECK(relay.passed() - before < large * 3 / 4);
  CHECK(outcome_of(transfers[2]) == done);
  CHECK(third.store.read(blob.digest) == random_bytes(large));
}

TEST_CASE_FIXTURE(RelayChain, "a whole file is served, and not what is left of a fetch of it") {
  start();
  agent.transfers.stop(transfers[0]);
  CHECK(outcome_of(transfers[0]) == interrupted);
  agent.store.put(random_bytes(large));
  Endpoint late(*this, Role::agent);
  CHECK(outcome_of(fetch(late, blob, agent.address, {.place = 40})) == done);
}

TEST_CASE_FIXTURE(RelayChain, "a damaged file that was passed on is kept by nobody") {
  write_file(board.store.path_of(blob.digest), random_bytes(large, 2));
  start();
  relay.allow(large);
  CHECK(outcome_of(transfers[0]) == missing);
  CHECK(outcome_of(transfers[1]) == interrupted);
  CHECK(outcome_of(transfers[2]) == interrupted);
  for (const Endpoint* endpoint : {&agent, &second, &third}) {
    CHECK(endpoint->store.list().empty());
    CHECK(fs::is_empty(endpoint->store.partials()));
  }
  second.store.put(random_bytes(large));
  CHECK(outcome_of(fetch(third, blob, second.address, {.place = 30})) == done);
}

TEST_CASE_FIXTURE(AgentAndBoard, "a file that nobody goes on fetching lets go of those behind, and is cleared away") {
  Endpoint hasty(*this, Role::agent, 400ms);
  Endpoint behind(*this, Role::agent);
  const Blob blob = board.store.put(random_bytes(large));
  relay.allow(large / 2);
  const TransferId first = fetch(hasty, blob, board_address, {.place = 1});
  const TransferId second = fetch(behind, blob, hasty.address, {.place = 2});
  CHECK(outcome_of(first) == interrupted);
  CHECK(outcome_of(second) == interrupted);
  CHECK_MENTIONS(problem, "no longer getting the file");
  until([&] { return fs::is_empty(hasty.store.partials()); });
}

TEST_CASE_FIXTURE(RelayChain, "a directory is passed on as it arrives") {
  blob = tree_in(board, {1000, large - 100'000, 0, 90'000});
  start();
  relay.allow(large);
  for (const TransferId transfer : transfers) CHECK(outcome_of(transfer) == done);
  CHECK(has_whole_tree(third, blob));
}

}  // namespace artel::test
