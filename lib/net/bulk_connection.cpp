#include "lib/net/bulk_connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "lib/io/process_limits.hpp"
#include "lib/net/compression.hpp"
#include "lib/net/socket.hpp"

namespace artel {
namespace {

constexpr std::uint64_t data_connections_max = 64;
/// Each takes two descriptors, and must leave ZeroMQ enough.
constexpr std::uint64_t descriptors_per_data_connection = 32;

/// Empty if none is free.
std::shared_ptr<void> take_data_slot() {
  static std::atomic<std::uint64_t> taken = 0;
  const std::uint64_t allowed = std::min(data_connections_max, descriptors_allowed() / descriptors_per_data_connection);
  const bool is_free = ++taken <= allowed;
  const std::shared_ptr<void> slot(&taken, [](auto* count) { --*count; });
  return is_free ? slot : nullptr;
}

/// What one end sees of a TCP connection.
struct ConnectionEnds {
  explicit ConnectionEnds(int socket) : own(SocketAddress::own_of(socket)), peer(SocketAddress::peer_of(socket)) {}
  bool is_local() const { return own.host() == peer.host(); }

  SocketAddress own;
  SocketAddress peer;
};

SocketAddress unix_address_for(const Key& secret) {
  const Key name = derive_key(secret, "socket's name");
  return SocketAddress::abstract("artel-" + to_hex(std::span(name).first(16)));
}

}  // namespace

BulkConnection::BulkConnection(Loop& loop, Curve curve, std::optional<TimePoint> upgrade_from, Handlers handlers)
    : loop_(loop),
      curve_(std::move(curve)),
      upgrade_from_(upgrade_from),
      handlers_(std::move(handlers)),
      handshake_(loop, std::bind_front(&BulkConnection::on_handshake_end, this)) {}

void BulkConnection::retire(std::shared_ptr<BulkConnection>& connection) {
  if (!connection) return;
  connection->close();
  Loop& loop = connection->loop_;
  loop.defer([retired = std::move(connection)] {});
}

void BulkConnection::send(std::string frame) {
  if (is_closed_) return;
  count(frame.size());
  DataConnection* data = sends_data_ && data_ ? &*data_ : nullptr;
  const TimePoint now = Loop::now();
  if (frame.size() >= compressible_bytes_min && !(data != nullptr && terms_.is_local)) {
    const std::size_t unsent = data != nullptr ? data->unsent() : curve_.backlog() + unsent_on(curve_.descriptor);
    std::optional<std::string> compressed;
    if (queue_delay_.is_link_slow(unsent, now)) compressed = compress_frame(frame);
    if (compressed) frame = std::move(*compressed);
  }
  queue_delay_.on_queued(frame.size(), now);
  data != nullptr ? data->send(std::move(frame)) : curve_.send(std::move(frame));
}

void BulkConnection::on_curve_frame(std::string_view frame) {
  if (is_closed_) return;
  if (frame_tag_of(frame) != Tag::upgrade) return deliver(frame);
  Upgrade upgrade;
  try {
    upgrade = decode_upgrade(frame);
  } catch (const InputError& error) {
    return break_off(error.what());
  }
  on_upgrade(upgrade);
}

std::uint64_t BulkConnection::traffic() const { return traffic_on(curve_.descriptor) + (data_ ? data_->traffic() : 0); }

void BulkConnection::deliver(std::string_view frame) {
  std::string expanded;
  if (frame_tag_of(frame) == Tag::compressed) {
    try {
      frame = expanded = expand_frame(frame);
    } catch (const InputError& error) {
      return break_off(error.what());
    }
  }
  count(frame.size());
  handlers_.on_frame(frame);
}

void BulkConnection::count(std::size_t bytes) {
  bytes_carried_ += bytes;
  if (upgrade_from_ && !has_asked_ && bytes_carried_ >= upgrade_bytes_min && Loop::now() >= *upgrade_from_) ask();
}

void BulkConnection::on_upgrade(const Upgrade& upgrade) {
  using Step = Upgrade::Step;
  if (upgrade.step == Step::switched) return switch_receiving();
  if (upgrade.step == Step::broken) return break_off();
  const bool is_due = has_dialled() ? upgrade.step == Step::offer && has_asked_ : upgrade.step == Step::request;
  if (!is_due || std::exchange(has_terms_, true)) return;
  slot_ = take_data_slot();
  if (!slot_) return stay_on_curve("this process has as many data connections as it may");
  try {
    has_dialled() ? dial(upgrade) : offer(upgrade);
  } catch (const Error& error) {
    stay_on_curve(error.what());
  }
}

void BulkConnection::ask() {
  has_asked_ = true;
  const ConnectionEnds ends(curve_.descriptor);
  curve_.send(encode(Upgrade{.step = Upgrade::Step::request,
                             .cipher = fastest_cipher(),
                             .is_local = ends.is_local(),
                             .port = ends.peer.port(),
                             .source_port = ends.own.port()}));
}

void BulkConnection::offer(const Upgrade& request) {
  const ConnectionEnds ends(curve_.descriptor);
  // NAT changes the source port too, but a tunnel's mouth is on the machine of one side.
  const bool is_tunnelled = (request.is_local || ends.is_local()) && request.source_port != ends.peer.port();
  if (is_tunnelled || request.port != ends.own.port()) return stay_on_curve("it goes by a tunnel or a forwarded port");
  terms_ = {.step = Upgrade::Step::offer,
            .cipher = request.cipher == fastest_cipher() ? request.cipher : Cipher::chacha20_poly1305,
            .is_local = request.is_local && ends.is_local(),
            .secret = random_key()};
  const SocketAddress address = terms_.is_local ? unix_address_for(terms_.secret) : ends.own.with_port(0);
  terms_.port = handshake_.listen(address, ends.peer, terms_.secret);
  curve_.send(encode(terms_));
}

void BulkConnection::dial(const Upgrade& offer) {
  terms_ = offer;
  const SocketAddress peer = SocketAddress::peer_of(curve_.descriptor);
  handshake_.dial(offer.is_local ? unix_address_for(offer.secret) : peer.with_port(offer.port), offer.secret);
}

void BulkConnection::on_handshake_end(Descriptor socket) {
  if (!socket) return stay_on_curve("no data connection could be opened");
  DataConnection::Keys keys{terms_.cipher, derive_key(terms_.secret, "from the listener"),
                            derive_key(terms_.secret, "from the dialler")};
  if (has_dialled()) std::swap(keys.sending, keys.receiving);
  try {
    data_.emplace(loop_, std::move(socket), keys,
                  DataConnection::Handlers{.on_frame = std::bind_front(&BulkConnection::deliver, this),
                                           .on_closed = std::bind_front(&BulkConnection::break_off, this)});
  } catch (const Error& error) {
    return stay_on_curve(error.what());
  }
  // Only this side knows that both tokens have crossed.
  if (has_dialled()) switch_sending();
}

void BulkConnection::switch_sending() {
  if (std::exchange(sends_data_, true)) return;
  curve_.send(encode(Upgrade{.step = Upgrade::Step::switched}));
  log(LogLevel::debug,
      fmt::format("files now go by a data connection over {}", terms_.is_local ? "a Unix socket" : "TCP"));
}

/// All that the peer sent over CURVE has now been delivered.
void BulkConnection::switch_receiving() {
  if (!data_) return break_off();
  data_->start_reading();
  switch_sending();
}

void BulkConnection::stay_on_curve(std::string_view reason) {
  handshake_.close();
  slot_.reset();
  log(LogLevel::debug, fmt::format("a connection for files stays on CURVE: {}", reason));
}

void BulkConnection::break_off(std::string_view damage) {
  thread_local RareWarning warn;
  if (!damage.empty()) warn(fmt::format("closed a connection for files: {}", damage));
  close();
  if (!has_dialled()) curve_.send(encode(Upgrade{.step = Upgrade::Step::broken}));
  if (handlers_.on_broken) handlers_.on_broken();
}

void BulkConnection::close() {
  is_closed_ = true;
  handshake_.close();
  if (data_) data_->close();
  slot_.reset();
}

}  // namespace artel
