#include "tests/unit/lib/store/endpoints.hpp"

namespace artel::test {

TEST_CASE_FIXTURE(AgentAndBoard, "a transfer cut halfway fails at once, stores nothing, and can be tried again") {
  const Blob blob = board.store.put(random_bytes(large));
  relay.allow(large / 2);
  const TransferId id = fetch(agent, blob, board_address);
  until([&] { return bytes_arrived_at(agent) > 0; });
  relay.cut();
  CHECK(outcome_of(id) == interrupted);
  CHECK_MENTIONS(problem, "connection");
  CHECK(fs::is_empty(agent.store.partials()));
  CHECK(agent.store.list().empty());

  relay.allow(2 * large);
  CHECK(outcome_of(fetch(agent, blob, board_address)) == done);
  CHECK(agent.closed.empty());
  CHECK(board.closed.empty());
}

TEST_CASE_FIXTURE(AgentAndBoard, "silence ends a transfer, but a link too slow for one chunk in that time does not") {
  Endpoint hasty(*this, Role::agent, 1s);
  const Blob blob = board.store.put(random_bytes(bulk::chunk_bytes));
  Timer drip(loop, [&] {
    relay.allow(2500);
    drip.set_after(50ms);
  });
  CHECK(outcome_of(fetch(hasty, blob, board_address)) == interrupted);
  CHECK_MENTIONS(problem, "no bytes moved");
  drip.set_after({});
  CHECK(outcome_of(fetch(hasty, blob, board_address)) == done);
}

TEST_CASE("an upload that was abandoned can be cleared away, and is not at once") {
  AgentAndBoard network(200ms);
  network.relay.allow(large / 2);
  network.upload(network.agent, network.agent.store.put(random_bytes(large)), network.board_address);
  network.until([&] { return bytes_arrived_at(network.board) > 0; });
  network.board.store.remove_unfinished();
  CHECK(bytes_arrived_at(network.board) > 0);
  network.until([&] {
    network.board.store.remove_unfinished(0s);
    return fs::is_empty(network.board.store.unfinished());
  });
  CHECK(network.board.store.list().empty());
}

TEST_CASE_FIXTURE(AgentAndBoard, "a transfer that was cut goes on where it stopped") {
  Blob blob;
  SUBCASE("a file") { blob = board.store.put(random_bytes(3 * large)); }
  SUBCASE("a directory") { blob = tree_in(board, {large / 4, 11 * large / 4}); }
  relay.allow(2 * large);
  const TransferId first = fetch(agent, blob, board_address);
  // A cut loses what has been received and not yet written, which can be a whole window.
  until([&] { return bytes_arrived_at(agent) > 3 * large / 2; });
  relay.cut();
  CHECK(outcome_of(first) == interrupted);
  relay.allow(2 * large);
  CHECK(outcome_of(fetch(agent, blob, board_address)) == done);
  CHECK(agent.store.is_intact(blob.digest));
  CHECK(fs::is_empty(agent.store.unfinished()));
}

TEST_CASE_FIXTURE(TwoAgents, "what a cut transfer left is not believed") {
  const Blob blob = source.store.put(random_bytes(large));
  write_file(fetcher.store.unfinished() / (to_string(blob.digest) + ".part"), random_bytes(large / 2, 2));
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == interrupted);
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == done);
  CHECK(fetcher.store.read(blob.digest) == random_bytes(large));
}

}  // namespace artel::test
