#include <list>

#include "lib/net/reach.hpp"
#include "lib/store/transfers.hpp"
#include "tests/unit/lib/net/network.hpp"
#include "tests/unit/lib/net/relay.hpp"

namespace artel::test {
namespace {

struct Peer : Node {
  Peer(Network& network, const Pool& pool, const Reach& reach)
      : Node(network.loop, pool),
        lock(scratch.path()),
        store(scratch.path()),
        address(open_for_peers(messenger, reach)),
        transfers(network.loop, messenger, {store, 60s}) {}

  Scratch scratch;
  StoreLock lock;
  Store store;
  Address address;
  Transfers transfers;
};

/// A pool of two boards. At the address of the first is a board of another pool.
struct Detoured : Network {
  Detoured() { board_address = board->messenger.listen(board_address); }

  void join(std::optional<Peer>& peer, const Reach& reach) {
    Pool agent = pool(Role::agent);
    agent.boards.insert(agent.boards.begin(), dead_address);
    peer.emplace(*this, agent, reach);
    const std::size_t before = board->received.size();
    peer->messenger.send(board_address, WhoIsThere{});
    until([&] { return board->received.size() > before; });
  }

  Relay& put_behind_a_relay(Peer& peer) {
    Endpoints endpoints = parse_endpoints(peer.address);
    Relay& relay = relays.emplace_back(loop, to_address(endpoints.places.front()));
    endpoints.places = {parse_address(relay.address())};
    peer.address = to_address(endpoints);
    return relay;
  }

  void converse(Peer& caller, Peer& callee) {
    caller.received.clear();
    callee.received.clear();
    caller.messenger.send(callee.address, Refused{"question"});
    until([&] { return !callee.received.empty(); });
    CHECK(callee.received[0].role == Role::agent);
    callee.messenger.send(callee.received[0].from, Refused{"answer"});
    until([&] { return !caller.received.empty(); });
    CHECK(std::get<Refused>(caller.received[0].message).reason == "answer");
  }

  void copy_a_file(Peer& from, Peer& to, std::uint64_t seed) {
    const std::string bytes = random_bytes(9'000'000, seed);
    const Blob blob = from.store.put(bytes);
    std::optional<TransferOutcome> outcome;
    to.transfers.fetch(TransferId{seed}, blob, from.address,
                       [&](TransferOutcome ended, const std::string& /*problem*/) { outcome = ended; });
    until([&] { return outcome.has_value(); });
    REQUIRE(outcome == TransferOutcome::done);
    CHECK((to.store.read(blob.digest) == bytes));
  }

  std::optional<Node> board{std::in_place, loop, pool(Role::board)};
  Node stranger{loop, Network().pool(Role::board)};
  Address dead_address = stranger.messenger.listen("127.0.0.1:0");
  std::optional<Peer> ann;
  std::optional<Peer> bob;
  std::list<Relay> relays;
};

}  // namespace

TEST_CASE_FIXTURE(Detoured, "agents exchange messages and files whoever can dial whom, and notice each other's end") {
  Reach anns{.no_listen = true};
  Reach bobs{.no_listen = true};
  SUBCASE("neither listens") {}
  SUBCASE("one listens") { anns = {}; }
  SUBCASE("the other listens") { bobs = {}; }
  SUBCASE("both advertise what is somebody else's") { anns = bobs = {.advertise = dead_address}; }
  join(ann, anns);
  join(bob, bobs);
  converse(*ann, *bob);
  converse(*bob, *ann);
  copy_a_file(*ann, *bob, 1);
  copy_a_file(*bob, *ann, 2);
  CHECK(board->received.size() == 2);
  CHECK(std::ranges::count(ann->closed, bob->address) == 0);

  const Address gone = bob->address;
  bob.reset();
  until([&] { return std::ranges::count(ann->closed, gone) == 1; });
  CHECK(ann->denials.empty());
}

TEST_CASE_FIXTURE(Detoured, "an agent that has been dialled does not dial back, yet notices the caller's end") {
  join(ann, {});
  join(bob, {});
  SUBCASE("with a board") {}
  SUBCASE("with none") { board.reset(); }
  converse(*ann, *bob);
  converse(*bob, *ann);
  CHECK(ann->received[0].from == bob->address);  // The connection that she dialled.

  const Address gone = ann->address;
  ann.reset();
  until([&] { return std::ranges::count(bob->closed, gone) == 1; });
}

TEST_CASE_FIXTURE(Detoured, "an agent dials for itself once the other has hung up") {
  join(ann, {});
  join(bob, {});
  converse(*ann, *bob);
  converse(*bob, *ann);
  const Address line = bob->received[0].from;

  ann->messenger.hang_up(bob->address);

  until([&] { return std::ranges::count(bob->closed, line) == 1; });
  converse(*bob, *ann);
  CHECK(std::ranges::count(bob->closed, ann->address) == 0);
}

TEST_CASE_FIXTURE(Detoured, "a connection that is cut and can be opened again is no Closed, with no board") {
  join(ann, {});
  join(bob, {});
  board.reset();
  Relay& relay = put_behind_a_relay(*bob);
  relay.allow(1'000'000);
  converse(*ann, *bob);
  const Address line = bob->received[0].from;

  relay.cut();

  until([&] { return std::ranges::count(bob->closed, line) == 1; });
  converse(*ann, *bob);
  CHECK(std::ranges::count(ann->closed, bob->address) == 0);
}

TEST_CASE_FIXTURE(Detoured, "files wait for a slow handshake, but not for one that never ends") {
  join(ann, {});
  join(bob, {});
  Relay& relay = put_behind_a_relay(*bob);
  Timer handshake(loop, [&] { relay.allow(100'000'000); });
  bool ends = false;
  SUBCASE("slow") { ends = true; }
  SUBCASE("stuck") {}
  if (ends) handshake.set_after(400ms);

  copy_a_file(*bob, *ann, 1);

  CHECK((ann->messenger.bulk_traffic(board_address) < 1'000'000) == ends);
}

TEST_CASE_FIXTURE(Detoured, "an agent that dials its board anew is not gone for those who reach it there") {
  join(ann, {.no_listen = true});
  join(bob, {.no_listen = true});
  converse(*ann, *bob);

  bob->messenger.hang_up(board_address);
  bob->messenger.send(board_address, WhoIsThere{});

  until([&] { return !board->closed.empty(); });
  CHECK(board->received.size() == 3);  // It spoke on the new connection first.
  converse(*ann, *bob);
  CHECK(std::ranges::count(ann->closed, bob->address) == 0);
}

TEST_CASE_FIXTURE(Detoured, "of an agent's addresses, the one that answers is used, with no board") {
  join(ann, {});
  join(bob, {.advertise = dead_address + ",127.0.0.1"});
  board.reset();
  converse(*ann, *bob);
  copy_a_file(*bob, *ann, 1);
}

}  // namespace artel::test
