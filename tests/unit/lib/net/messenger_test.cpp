#include "lib/base/error.hpp"
#include "lib/net/identity.hpp"
#include "lib/net/socket.hpp"
#include "lib/wire/codec.hpp"
#include "tests/unit/lib/net/network.hpp"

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

/// Gets through the handshake, and then says whatever the test likes.
struct Caller {
  Caller(Loop& loop, const Pool& pool)
      : identity{pool},
        socket(
            loop, [this](Socket::Frames parts) { frames.push_back(parts[0].to_string()); },
            [this](int /*event*/, int /*value*/) { was_cut = true; }) {
    socket.open(context, zmq::socket_type::dealer, IoThread::control, ZMQ_EVENT_DISCONNECTED);
    socket->raw().set(zmq::sockopt::curve_serverkey, zmq::buffer(pool.door_key));
    socket->raw().set(zmq::sockopt::curve_publickey, zmq::buffer(pool.own.public_key));
    socket->raw().set(zmq::sockopt::curve_secretkey, zmq::buffer(pool.secret_key));
    socket->raw().connect("tcp://" + pool.boards.front());
  }

  void send(const std::string& frame) {
    zmq::message_t message(frame);
    socket->send({&message, 1});
  }

  Identity identity;
  zmq::context_t context;
  MonitoredSocket socket;
  std::vector<std::string> frames;
  bool was_cut = false;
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
  std::string cause = "not of this pool";
  SUBCASE("of another pool") {}
  SUBCASE("that knows the pool's door key") {
    stranger.door_key = pool(Role::user).door_key;
    cause = "not signed by the pool's key";
  }
  SUBCASE("that claims another role") {
    stranger = pool(Role::user);
    stranger.own.role = Role::agent;
    cause = "not signed by the pool's key";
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

TEST_CASE_FIXTURE(WithBoard, "garbage from a member is dropped") {
  Caller caller(loop, pool(Role::user));
  caller.send(caller.identity.greet(Channel::control));
  until([&] { return !caller.frames.empty(); });
  for (const char* garbage : {"", "c", "c\1garbage", "r", "v", "zzz"}) caller.send(garbage);
  caller.send(make_frame(Tag::control, encode(Message(Ended{}))));
  until([&] { return !board->received.empty(); });
  CHECK(std::holds_alternative<Ended>(board->received[0].message));
}

TEST_CASE_FIXTURE(WithBoard, "another version of the protocol is refused by name") {
  Caller caller(loop, pool(Role::user));
  std::string greeting = caller.identity.greet(Channel::control);
  greeting[1] = 99;
  caller.send(greeting);
  until([&] { return !caller.frames.empty(); });
  CHECK_MENTIONS(caller.frames[0], "protocol 99 met a program of protocol " + std::to_string(protocol_version));
}

TEST_CASE_FIXTURE(WithBoard, "a credential is no use without its secret key") {
  Caller caller(loop, pool(Role::user));
  caller.send(Identity{pool(Role::agent)}.greet(Channel::control));
  until([&] { return !caller.frames.empty(); });
  CHECK_MENTIONS(caller.frames[0], "somebody else's");
}

TEST_CASE_FIXTURE(WithBoard, "an agent cannot stand in for the board") {
  Pool impostor = pool(Role::agent);
  std::string cause = "is not a board";
  SUBCASE("as itself") {}
  SUBCASE("with the board's public credential") {
    impostor.own = pool(Role::board).own;
    cause = "somebody else's";
  }
  board.emplace(loop, impostor);
  board->messenger.listen(board_address);
  Node user(loop, pool(Role::user));
  user.messenger.send(board_address, WhoIsThere{});
  until([&] { return !user.denials.empty(); });
  CHECK_MENTIONS(user.denials[0], cause);
  CHECK(board->received.empty());
}

TEST_CASE_FIXTURE(WithBoard, "a caller that sends much and shows no credential is cut off") {
  Caller caller(loop, pool(Role::user));
  caller.send(make_frame(Tag::control, encode(Message(Refused{std::string(1 << 20, 'x')}))));
  until([&] { return caller.was_cut; });
  CHECK(board->received.empty());
}

}  // namespace artel::test
