#include <netinet/in.h>
#include <sys/socket.h>
#include <zstd.h>

#include <set>

#include "lib/base/error.hpp"
#include "lib/net/bulk_connection.hpp"
#include "lib/net/compression.hpp"
#include "lib/net/socket.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

using SocketPair = std::array<Descriptor, 2>;

SocketPair unix_pair() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()), "make sockets");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// 127.0.0.`host`
SocketAddress on_loopback(std::uint32_t host) {
  SocketAddress address{.size = sizeof(sockaddr_in)};
  reinterpret_cast<sockaddr_in&>(address.storage) = {AF_INET, 0, {htonl(INADDR_LOOPBACK - 1 + host)}};
  return address;
}

Descriptor bound_to(const SocketAddress& address) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  checked(::bind(socket.get(), address.raw(), address.size), "bind");
  return socket;
}

Descriptor connection_to(const SocketAddress& address, std::uint32_t from_host = 1) {
  Descriptor socket = bound_to(on_loopback(from_host));
  checked(::connect(socket.get(), address.raw(), address.size), "connect");
  return socket;
}

/// The first has dialled the second, from 127.0.0.1.
SocketPair tcp_pair(std::uint32_t to_host) {
  const Descriptor listener = bound_to(on_loopback(to_host));
  checked(::listen(listener.get(), 1), "listen");
  Descriptor dialled = connection_to(SocketAddress::own_of(listener.get()));
  return {std::move(dialled), Descriptor(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC))};
}

void put(const Descriptor& socket, std::string_view bytes) {
  REQUIRE(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
}

bool is_cut_with_no_answer(const Descriptor& socket) {
  char byte = 0;
  const ssize_t count = ::recv(socket.get(), &byte, 1, MSG_DONTWAIT | MSG_PEEK);
  return count == 0 || (count < 0 && errno != EAGAIN);
}

/// A data connection, and all that it has reported.
struct DataEnd {
  DataEnd(Loop& loop, Descriptor socket, const DataConnection::Keys& keys)
      : connection(loop, std::move(socket), keys,
                   {.on_frame = [this](std::string_view frame) { frames.emplace_back(frame); },
                    .on_closed = [this](std::string_view told) { damage = told; }}) {
    connection.start_reading();
  }

  std::vector<std::string> frames;
  std::optional<std::string> damage;
  DataConnection connection;
};

/// One end of a bulk connection, whose frames for CURVE wait until the test passes them on.
struct BulkEnd {
  BulkEnd(Loop& loop, const Descriptor& socket, std::optional<TimePoint> upgrade_from)
      : connection(loop,
                   {.descriptor = socket.get(),
                    .send = [this](std::string frame) { over_curve.push_back(std::move(frame)); },
                    .backlog = [] { return 0; }},
                   upgrade_from,
                   {.on_frame = [this](std::string_view frame) { received.emplace_back(frame); },
                    .on_broken = [this] { is_broken = true; }}) {}

  void send(std::size_t bytes) {
    sent.push_back(make_frame(Tag::bulk, random_bytes(bytes, sent.size() + 1)));
    connection.send(sent.back());
  }
  void send_enough_to_upgrade() {
    for (int count = 0; count < 8; ++count) send(upgrade_bytes_min / 8);
  }
  void pass_to(BulkEnd& other) {
    for (const std::string& frame : std::exchange(over_curve, {})) other.connection.on_curve_frame(frame);
  }
  bool has_queued(Upgrade::Step step) const {
    return std::ranges::any_of(over_curve, [&](const std::string& frame) {
      return frame_tag_of(frame) == Tag::upgrade && decode_upgrade(frame).step == step;
    });
  }

  std::vector<std::string> sent;
  std::vector<std::string> over_curve;
  std::vector<std::string> received;
  bool is_broken = false;
  BulkConnection connection;
};

}  // namespace

TEST_CASE("either cipher goes on under a new key, and hides what is repeated") {
  for (const Cipher cipher : {Cipher::aes_256_gcm, Cipher::chacha20_poly1305}) {
    const Key key = random_key();
    FrameCipher sender(cipher, key);
    FrameCipher receiver(cipher, key);
    const std::string plain(20, 'x');
    std::set<std::string> seen;
    std::uint64_t intact = 0;
    for (std::uint64_t count = 0; count < frames_per_key_max + 2; ++count) {
      std::string frame = plain;
      const FrameCipher::Mac mac = sender.encrypt(frame);
      seen.insert(frame);
      if (receiver.decrypt(frame, mac) && frame == plain) ++intact;
    }
    CHECK(intact == frames_per_key_max + 2);
    CHECK(seen.size() == intact);
  }
}

TEST_CASE("a data connection closes at the first frame that is not the next as it was sent") {
  Loop loop;
  const DataConnection::Keys keys{fastest_cipher(), random_key(), random_key()};
  auto [senders, tap] = unix_pair();
  DataEnd sender(loop, std::move(senders), keys);
  const auto on_the_wire = [&, socket = tap.get()](const char* frame) {
    sender.connection.send(frame);
    std::string bytes(100, '\0');
    bytes.resize(static_cast<std::size_t>(::recv(socket, bytes.data(), bytes.size(), 0)));
    return bytes;
  };
  const std::string first = on_the_wire("the first");
  std::string next = on_the_wire("the second");
  CHECK(first.find("first") == std::string::npos);

  std::string damage = "altered or replayed";
  SUBCASE("altered") { next[6] ^= 1; }
  SUBCASE("with another MAC") { next.back() ^= 1; }
  SUBCASE("shortened") { --next[3]; }
  SUBCASE("replayed") { next = first; }
  SUBCASE("after one that is left out") { next = on_the_wire("the third"); }
  SUBCASE("too large") {
    next = "\xff\xff\xff\xff";
    damage = "too large";
  }
  auto [receivers, feed] = unix_pair();
  DataEnd receiver(loop, std::move(receivers), {keys.cipher, keys.receiving, keys.sending});
  put(feed, first + next);
  await(loop, [&] { return receiver.damage.has_value(); });
  CHECK_MENTIONS(receiver.damage.value_or(""), damage);
  CHECK(receiver.frames == std::vector<std::string>{"the first"});
}

TEST_CASE("a data connection's queue is bounded, and what it drops harms no later frame") {
  Loop loop;
  const Key key = random_key();
  auto [one, other] = unix_pair();
  DataEnd sender(loop, std::move(one), {fastest_cipher(), key, random_key()});
  DataEnd receiver(loop, std::move(other), {fastest_cipher(), random_key(), key});
  const std::string largest = random_bytes(bulk_frame_bytes_max);
  sender.connection.send(largest + "!");
  for (int count = 0; count < 100; ++count) sender.connection.send(largest);
  CHECK(sender.connection.unsent() < queue_bytes_max + (2 * largest.size()));
  await(loop, [&] { return sender.connection.unsent() == 0; });
  sender.connection.send("last");
  await(loop, [&] { return !receiver.frames.empty() && receiver.frames.back() == "last"; });
  CHECK(std::ranges::count(receiver.frames, largest) == std::ssize(receiver.frames) - 1);
  CHECK(receiver.frames.size() > queue_bytes_max / largest.size());
  CHECK(receiver.connection.traffic() > queue_bytes_max);
}

TEST_CASE("a data port answers no stranger, and closes after its caller or too many others") {
  Loop loop;
  const Key secret = random_key();
  std::optional<Descriptor> accepted;
  DataHandshake listener(loop, [&](Descriptor socket) { accepted = std::move(socket); });
  const SocketAddress port = on_loopback(1).with_port(listener.listen(on_loopback(1), on_loopback(1), secret));
  const auto await_cut = [&](const Descriptor& socket) { await(loop, [&] { return is_cut_with_no_answer(socket); }); };

  const Descriptor guesser = connection_to(port);
  put(guesser, std::string(sizeof(Key), 'x'));
  await_cut(guesser);
  await_cut(connection_to(port, 2));
  std::vector<Descriptor> silent(5);
  for (Descriptor& socket : silent) socket = connection_to(port);
  await_cut(silent.front());
  REQUIRE(!accepted);

  std::optional<Descriptor> dialled;
  DataHandshake dialler(loop, [&](Descriptor socket) { dialled = std::move(socket); });
  SUBCASE("its caller") {
    dialler.dial(port, secret);
    await(loop, [&] { return dialled && accepted; });
    CHECK((dialled && *dialled && accepted && *accepted));
  }
  SUBCASE("too many") {
    for (int count = 0; count < 64 && !accepted; ++count) await_cut(connection_to(port, 2));
    CHECK((accepted && !*accepted));
  }
  await_cut(silent.back());
  CHECK_THROWS_AS(connection_to(port), Error);
}

TEST_CASE("frames stay in order as a bulk connection moves to a data connection") {
  std::uint32_t host = 1;
  SUBCASE("over a Unix socket") {}
  SUBCASE("over TCP") { host = 2; }
  Loop loop;
  const SocketPair curve = tcp_pair(host);
  BulkEnd dialler(loop, curve[0], TimePoint());
  BulkEnd listener(loop, curve[1], std::nullopt);
  dialler.send_enough_to_upgrade();
  dialler.pass_to(listener);
  listener.pass_to(dialler);
  dialler.send(100);
  listener.send(100);
  await(loop, [&] { return dialler.has_queued(Upgrade::Step::switched); });

  // Each of these is there to be read before the one that was sent over CURVE.
  for (auto [from, to] : {std::pair(&dialler, &listener), std::pair(&listener, &dialler)}) {
    const std::size_t held = from->over_curve.size();
    const std::uint64_t traffic = to->connection.traffic();
    from->send(5000);
    CHECK(from->over_curve.size() == held);
    loop.run_for({});
    from->pass_to(*to);
    await(loop, [from = from, to = to] { return to->received.size() == from->sent.size(); });
    CHECK(to->received == from->sent);
    CHECK(to->connection.traffic() > (host == 1 ? traffic : 0) + 5000);
  }
}

TEST_CASE("a bulk connection stays on CURVE") {
  Loop loop;
  const SocketPair curve = tcp_pair(1);
  SUBCASE("through a tunnel") {
    const SocketPair far_leg = tcp_pair(1);
    BulkEnd dialler(loop, curve[0], TimePoint());
    BulkEnd listener(loop, far_leg[1], std::nullopt);
    dialler.send_enough_to_upgrade();
    CHECK(dialler.has_queued(Upgrade::Step::request));
    dialler.pass_to(listener);
    CHECK(listener.over_curve.empty());
  }
  SUBCASE("while it has carried little") {
    BulkEnd dialler(loop, curve[0], TimePoint());
    dialler.send(upgrade_bytes_min / 8);
    CHECK(dialler.over_curve == dialler.sent);
  }
}

TEST_CASE("a side that listens asks the other to hang up once frames may be lost") {
  Loop loop;
  const SocketPair curve = tcp_pair(1);
  BulkEnd dialler(loop, curve[0], TimePoint());
  BulkEnd listener(loop, curve[1], std::nullopt);
  SUBCASE("a switch to nothing") { listener.connection.on_curve_frame(encode(Upgrade{Upgrade::Step::switched})); }
  SUBCASE("a step that is cut short") { listener.connection.on_curve_frame("ur"); }
  SUBCASE("a frame that does not expand") { listener.connection.on_curve_frame("zzz"); }
  listener.connection.on_curve_frame("b");
  CHECK(listener.received.empty());
  listener.pass_to(dialler);
  CHECK(dialler.is_broken);
}

TEST_CASE("a frame is compressed only if it shrinks, and expands only to a bulk frame's size") {
  CHECK(!compress_frame(random_bytes(100'000)));
  const std::string largest(bulk_frame_bytes_max, 'b');
  const std::string compressed = compress_frame(largest).value_or("");
  REQUIRE(frame_tag_of(compressed) == Tag::compressed);
  CHECK(expand_frame(compressed) == largest);
  CHECK_THROWS_AS(expand_frame(compressed.substr(0, compressed.size() - 1)), InputError);
  CHECK_THROWS_AS(expand_frame(compressed + compressed.substr(1)), InputError);

  const std::string larger = largest + "b";
  std::string bomb(1000, '\0');
  bomb.resize(ZSTD_compress(bomb.data(), bomb.size(), larger.data(), larger.size(), 1));
  CHECK_THROWS_AS(expand_frame(make_frame(Tag::compressed, bomb)), InputError);
}

TEST_CASE("a link is slow for a while after a large frame has waited for it") {
  constexpr std::size_t chunk = 100'000;
  const TimePoint start = TimePoint() + 1000s;
  QueueDelay delay;
  delay.on_queued(chunk, start);
  delay.on_queued(chunk, start);
  CHECK(!delay.is_link_slow(2 * chunk, start + 5ms));
  SUBCASE("they have left") {
    delay.on_queued(20, start + 1s);
    CHECK(!delay.is_link_slow(60, start + 1s));
  }
  SUBCASE("one still waits") {
    CHECK(delay.is_link_slow(chunk / 2, start + 100ms));
    CHECK(delay.is_link_slow(0, start + 1s));
    CHECK(!delay.is_link_slow(0, start + 10s));
  }
}

}  // namespace artel::test
