#include "lib/base/error.hpp"
#include "lib/net/dialler.hpp"
#include "lib/wire/codec.hpp"
#include "tests/unit/net/network.hpp"

namespace artel::test {
namespace {

struct WithBoard : Network {
  WithBoard() { start_board(); }

  void start_board() {
    board.emplace(loop, pool(Role::board));
    board_address = board->messenger.listen(board_address);
  }

  /// Returns the board's name for the connection.
  Address greet_board(Node& node) {
    const std::size_t before = board->received.size();
    node.messenger.send(board_address, WhoIsThere{});
    until([&] { return board->received.size() > before; });
    return board->received.back().from;
  }

  std::optional<Node> board;
};

}  // namespace

TEST_CASE_FIXTURE(WithBoard, "a request comes with its sender's role, and is answered over the same connection") {
  for (const Role role : {Role::user, Role::agent}) {
    Node node(loop, pool(role));
    board->messenger.send(greet_board(node), Refused{"no"});
    CHECK(board->received.back().role == role);
    until([&] { return !node.received.empty(); });
    CHECK(node.received[0].from == board_address);
    CHECK(node.received[0].role == Role::board);
    CHECK(std::get<Refused>(node.received[0].message).reason == "no");
  }
}

TEST_CASE_FIXTURE(WithBoard, "no wake-up is lost in a long exchange") {
  Node user(loop, pool(Role::user));
  for (std::size_t round = 1; round <= 500; ++round) {
    board->messenger.send(greet_board(user), Directory{});
    until([&] { return user.received.size() == round; });
  }
  CHECK(user.closed.empty());
}

TEST_CASE_FIXTURE(Network, "agents reach each other by name and over IPv6") {
  Address address = "localhost:0";
  SUBCASE("name") {}
  SUBCASE("IPv6") { address = "[::1]:0"; }
  if (address.starts_with('[') && read_file("/proc/net/if_inet6").find(" lo\n") == std::string::npos) {
    MESSAGE("skipped: this system has no IPv6 loopback");
    return;
  }
  Node first(loop, pool(Role::agent));
  Node second(loop, pool(Role::agent));
  first.messenger.send(second.messenger.listen(address), Ended{});
  until([&] { return !second.received.empty(); });
  CHECK(second.received[0].role == Role::agent);
}

TEST_CASE_FIXTURE(WithBoard, "a port in use is refused by name") {
  Node second(loop, pool(Role::board));
  CHECK_MENTIONS(complaint<InputError>([&] { second.messenger.listen(board_address); }), "in use");
}

TEST_CASE_FIXTURE(WithBoard, "a stranger is turned away, and told why") {
  Network other;
  other.board_address = board_address;
  Pool stranger = other.pool(Role::user);
  std::string cause = "does not hold the board's key";
  SUBCASE("of another pool") {}
  SUBCASE("that knows the board's public key") {
    stranger.others = pool(Role::user).others;
    cause = "does not accept the credential";
  }
  Node node(loop, stranger);
  node.messenger.send(board_address, WhoIsThere{});
  until([&] { return !node.closed.empty(); });
  REQUIRE(node.denials.size() == 1);
  CHECK_MENTIONS(node.denials[0], cause);
  CHECK(board->received.empty());
}

TEST_CASE_FIXTURE(WithBoard, "broken handshakes at the address of a board that has answered are only an outage") {
  Node agent(loop, pool(Role::agent));
  board->messenger.send(greet_board(agent), Directory{});
  until([&] { return !agent.received.empty(); });
  agent.messenger.hang_up(board_address);
  board.emplace(loop, Network().pool(Role::board));
  board->messenger.listen(board_address);
  agent.messenger.send(board_address, WhoIsThere{});
  until([&] { return !agent.closed.empty(); });
  CHECK(agent.denials.empty());
}

TEST_CASE_FIXTURE(WithBoard, "Closed comes once for each outage, and dialling goes on") {
  board.reset();
  Node agent(loop, pool(Role::agent));
  agent.messenger.send(board_address, WhoIsThere{});
  for (std::size_t outage = 1; outage <= 3; ++outage) {
    until([&] { return agent.closed.size() >= outage; });
    start_board();
    greet_board(agent);
    CHECK(agent.closed == std::vector(outage, board_address));
    board.reset();
  }
  CHECK(agent.denials.empty());
}

TEST_CASE_FIXTURE(WithBoard, "hanging up is silent here and a Closed there, and the next send dials afresh") {
  Node agent(loop, pool(Role::agent));
  const Address first = greet_board(agent);
  agent.messenger.hang_up(board_address);
  until([&] { return !board->closed.empty(); });
  CHECK(greet_board(agent) != first);
  CHECK(board->closed == std::vector{first});
  CHECK(agent.closed.empty());
}

TEST_CASE_FIXTURE(WithBoard, "last words are flushed, and arrive before the Closed") {
  Node agent(loop, pool(Role::agent));
  greet_board(agent);
  for (int count = 0; count < 100; ++count) agent.messenger.send(board_address, Ended{});
  agent.messenger.flush(60s);
  agent.messenger.send(board_address, Ended{});
  until([&] { return !board->closed.empty(); });
  CHECK(board->received.size() == 101);
}

TEST_CASE_FIXTURE(WithBoard, "the queue for a peer that is away is bounded in bytes") {
  board.reset();
  Node agent(loop, pool(Role::agent));
  for (int count = 0; count < 40; ++count) agent.messenger.send(board_address, Refused{std::string(1 << 20, 'x')});
  start_board();
  until([&] { return board->received.size() >= 16; });
  greet_board(agent);
  CHECK(board->received.size() == 17);
  CHECK(std::holds_alternative<WhoIsThere>(board->received.back().message));
}

TEST_CASE_FIXTURE(WithBoard, "garbage is dropped, and another version of the protocol is refused") {
  zmq::context_t context(io_thread_count);
  const Pool user = pool(Role::user);
  std::optional<Message> answer;
  Dialler dialler(loop, context, user, {parse_address(board_address), Role::board, Channel::control},
                  {.on_frame = [&](std::string_view frame) { answer = decode_message(frame.substr(1)); }});
  dialler.send("");
  dialler.send(std::string(1, protocol_version) + "garbage");
  dialler.send(std::string(1, protocol_version + 1) + "from the future");
  until([&] { return answer.has_value(); });
  CHECK_MENTIONS(std::get<Refused>(*answer).reason, "protocol");
  CHECK(board->received.empty());
}

}  // namespace artel::test
