#include "lib/net/dialler.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace artel {
namespace {

constexpr Duration redial_first = 20ms;
constexpr Duration redial_max = 500ms;
/// Left to itself, the kernel would wait ever longer between tries, and miss the end of a partition.
constexpr Duration connect_timeout = 4s;
/// A node with another key just hangs up. So does one that dies in mid-handshake, but not this often in a row...
constexpr int rebuffs_max = 3;
/// ...and a frozen one lets the handshake time out, which takes far longer than this.
constexpr Duration rebuff_delay_max = 5s;
/// A tunnel whose far end is down hangs up in the same way. A probe, which connects and says nothing, tells the two
/// apart: a node sends ZeroMQ's signature unasked. One answer could come from a far end that has just come up.
constexpr int answered_probes_min = 2;
constexpr char signature_first_byte = '\xff';

constexpr int watched_events = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                               ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                               ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;

}  // namespace

Dialler::Dialler(Loop& loop, zmq::context_t& context, const Identity& identity, Target target, Handlers handlers)
    : loop_(loop),
      context_(context),
      identity_(identity),
      target_(std::move(target)),
      handlers_(std::move(handlers)),
      socket_(
          loop, [this](Socket::Frames frames) { on_frame(frames.back().to_string_view()); },
          std::bind_front(&Dialler::on_event, this)),
      redial_(loop, [this] { dial(); }) {
  redial_.set_after({});
}

void Dialler::send(std::string frame) { bulk_ ? bulk_->send(std::move(frame)) : send_over_curve(std::move(frame)); }

void Dialler::send_over_curve(std::string frame) {
  if (backlog_.is_full()) return;
  zmq::message_t message = backlog_.frame(std::move(frame));
  socket_->send({&message, 1});
}

void Dialler::close(Duration linger) {
  retired_ = true;
  redial_.cancel();
  socket_.close(callee_ ? linger : Duration());
  callee_.reset();
  BulkConnection::retire(bulk_);
}

void Dialler::reopen() {
  if (!std::exchange(retired_, false)) return;
  has_failed_ = false;
  start_over({});
}

void Dialler::drop_if_revoked() {
  if (!callee_ || !identity_.revocations.contains(callee_->credential.public_key)) return;
  start_over(redial_max);
  report_failure();
}

void Dialler::dial() {
  try {
    const IoThread thread = target_.channel == Channel::bulk ? IoThread::bulk : IoThread::control;
    socket_.open(context_, is_probing_ ? zmq::socket_type::stream : zmq::socket_type::dealer, thread, watched_events);
    zmq::socket_t& socket = socket_->raw();
    if (is_probing_) {
      socket.set(zmq::sockopt::stream_notify, 0);
      redial_.set_after(rebuff_delay_max);
    } else {
      socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(identity_.pool.door_key));
      socket.set(zmq::sockopt::curve_publickey, zmq::buffer(identity_.pool.own.public_key));
      socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(identity_.pool.secret_key));
    }
    const HostPort endpoint{target_.literal, target_.place.port};
    socket.set(zmq::sockopt::ipv6, endpoint.is_ipv6());
    socket.set(zmq::sockopt::reconnect_ivl, static_cast<int>(redial_first / 1ms));
    socket.set(zmq::sockopt::reconnect_ivl_max, static_cast<int>(redial_max / 1ms));
    socket.set(zmq::sockopt::connect_timeout, static_cast<int>(connect_timeout / 1ms));
    socket.connect("tcp://" + to_address(endpoint));
  } catch (const zmq::error_t& error) {
    warn_(fmt::format("cannot dial {}: {}", to_address(target_.place), describe_errno(error.num())));
    start_over(redial_max);
    report_failure();
  }
}

void Dialler::on_frame(std::string_view frame) {
  if (is_probing_) return end_probe(frame.starts_with(signature_first_byte));
  if (frame_tag_of(frame) == Tag::denial) return deny(Denial::stated, "refuses us: " + printable(frame.substr(1)));
  if (!callee_) return on_greeting(frame);
  if (bulk_) return bulk_->on_curve_frame(frame);
  handlers_.on_frame(Greeting(*callee_), frame);  // A copy, since the handler may close us.
}

void Dialler::on_greeting(std::string_view frame) {
  Greeting callee;
  try {
    callee = identity_.check_callee(frame);
  } catch (const InputError& error) {
    return deny(Denial::foreign, fmt::format("cannot be trusted: {}", error.what()));
  }
  if (target_.is_board && callee.credential.role != Role::board) return deny(Denial::foreign, "is not a board");
  if (target_.node != NodeId{} && callee.node != target_.node) return deny(Denial::foreign, "is another node");
  callee_ = callee;
  round_trip_ = round_trip_on(descriptor_);
  has_failed_ = false;
  denial_reported_.reset();
  if (target_.channel == Channel::bulk) open_bulk(callee);
  handlers_.on_established(callee);
}

void Dialler::open_bulk(const Greeting& callee) {
  BulkConnection::Curve curve{.descriptor = descriptor_,
                              .send = std::bind_front(&Dialler::send_over_curve, this),
                              .backlog = [this] { return backlog_.bytes(); }};
  BulkConnection::Handlers handlers{.on_frame = std::bind_front(handlers_.on_frame, callee), .on_broken = [this] {
                                      start_over(redial_first);
                                      handlers_.on_closed();
                                    }};
  bulk_ = std::make_shared<BulkConnection>(loop_, std::move(curve), target_.upgrade_from, std::move(handlers));
}

void Dialler::on_event(int event, int value) {
  if (is_probing_) return event == ZMQ_EVENT_CONNECTED ? void() : end_probe(false);
  switch (event) {
    case ZMQ_EVENT_CONNECTED:
      descriptor_ = value;
      connected_ = Loop::now();
      break;
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      shook_hands_ = true;
      rebuffs_ = probes_answered_ = 0;
      send(identity_.greet(target_.channel));
      break;
    case ZMQ_EVENT_DISCONNECTED:
      on_disconnected();
      break;
    case ZMQ_EVENT_CONNECT_RETRIED:
      rebuffs_ = probes_answered_ = 0;
      report_failure();
      break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
      deny(Denial::stated, "refuses us: " + revoked_text(identity_.pool.own));
      break;
    default:
      deny(Denial::unclear, "is not an Artel node; check the address");
  }
}

void Dialler::end_probe(bool is_answered) {
  if (is_answered) ++probes_answered_;
  is_probing_ = false;
  start_over(redial_first);
}

void Dialler::on_disconnected() {
  socket_->drain();  // Last words come before the news of the end.
  if (!socket_->is_open()) return;
  if (!shook_hands_ && Loop::now() - connected_ < rebuff_delay_max) return on_rebuffed();
  const bool was_established = callee_.has_value();
  start_over(redial_first);
  was_established ? handlers_.on_closed() : report_failure();
}

void Dialler::on_rebuffed() {
  if (++rebuffs_ < rebuffs_max) return start_over(redial_first);
  if (probes_answered_ >= answered_probes_min) {
    return deny(Denial::foreign,
                "breaks off every handshake, so it is not of this pool; check the address, and that both pool files "
                "come from one `artel init`");
  }
  is_probing_ = target_.is_board;
  deny(
      Denial::unclear,
      "breaks off every handshake, so it is a tunnel whose far end is down, or is not of this pool; check the address, "
      "and that both pool files come from one `artel init`");
}

void Dialler::deny(Denial denial, std::string_view cause) {
  start_over(redial_max);
  if (std::exchange(denial_reported_, denial) != denial) {
    handlers_.on_denied(denial, fmt::format("{} {} (pool file {})", to_address(target_.place), cause,
                                            printable(identity_.pool.file.native())));
  }
  report_failure();
}

/// With a new socket, since the old one would send what it still holds ahead of the greeting.
void Dialler::start_over(Duration pause) {
  socket_.close();
  descriptor_ = -1;
  shook_hands_ = false;
  callee_.reset();
  BulkConnection::retire(bulk_);
  redial_.set_after(pause);
}

void Dialler::report_failure() {
  if (!retired_ && !std::exchange(has_failed_, true)) handlers_.on_closed();
}

}  // namespace artel
