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

constexpr int watched_events = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                               ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                               ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;

IoThread thread_for(const Dialler::Target& target) {
  if (target.channel == Channel::bulk) return IoThread::bulk;
  return target.place.is_name() ? IoThread::named_hosts : IoThread::control;
}

}  // namespace

Dialler::Dialler(Loop& loop, zmq::context_t& context, const Identity& identity, Target target, Handlers handlers)
    : context_(context),
      identity_(identity),
      target_(std::move(target)),
      handlers_(std::move(handlers)),
      socket_(
          loop, [this](Socket::Frames frames) { on_frame(frames.front().to_string_view()); },
          std::bind_front(&Dialler::on_event, this)),
      redial_(loop, [this] { dial(); }) {
  redial_.set_after({});
}

void Dialler::send(std::string frame) {
  if (backlog_.is_full()) return;
  zmq::message_t message = backlog_.frame(std::move(frame));
  socket_->send({&message, 1});
}

void Dialler::close(Duration linger) {
  retired_ = true;
  redial_.cancel();
  socket_.close(callee_ ? linger : Duration());
  callee_.reset();
}

void Dialler::reopen() {
  if (std::exchange(retired_, false)) start_over({});
}

void Dialler::drop_if_revoked() {
  if (!callee_ || !identity_.revocations.contains(callee_->credential.public_key)) return;
  start_over(redial_max);
  report_closed();
}

void Dialler::dial() {
  try {
    socket_.open(context_, zmq::socket_type::dealer, thread_for(target_), watched_events);
    zmq::socket_t& socket = socket_->raw();
    socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(identity_.pool.door_key));
    socket.set(zmq::sockopt::curve_publickey, zmq::buffer(identity_.pool.own.public_key));
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(identity_.pool.secret_key));
    socket.set(zmq::sockopt::ipv6, target_.ipv6);
    socket.set(zmq::sockopt::reconnect_ivl, static_cast<int>(redial_first / 1ms));
    socket.set(zmq::sockopt::reconnect_ivl_max, static_cast<int>(redial_max / 1ms));
    socket.set(zmq::sockopt::connect_timeout, static_cast<int>(connect_timeout / 1ms));
    socket.connect("tcp://" + to_address(target_.place));
  } catch (const zmq::error_t& error) {
    warn_(fmt::format("cannot dial {}: {}", to_address(target_.place), error.what()));
    start_over(redial_max);
    report_closed();
  }
}

void Dialler::on_frame(std::string_view frame) {
  if (tag_of(frame) == Tag::denial) return deny(Denial::stated, "refuses us: " + printable(frame.substr(1)));
  if (!callee_) return on_greeting(frame);
  handlers_.on_frame(Greeting(*callee_), frame);  // A copy, since the handler may close us.
}

void Dialler::on_greeting(std::string_view frame) {
  Greeting callee;
  try {
    callee = identity_.check_callee(frame);
  } catch (const InputError& error) {
    return deny(Denial::inferred, fmt::format("cannot be trusted: {}", error.what()));
  }
  if (target_.is_board && callee.credential.role != Role::board) return deny(Denial::inferred, "is not a board");
  if (target_.node != NodeId{} && callee.node != target_.node) return deny(Denial::inferred, "is another node");
  callee_ = callee;
  closed_reported_ = denial_reported_ = false;
  handlers_.on_established(callee);
}

void Dialler::on_event(int event, int value) {
  switch (event) {
    case ZMQ_EVENT_CONNECTED:
      descriptor_ = value;
      connected_ = Loop::now();
      break;
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      shook_hands_ = true;
      rebuffs_ = 0;
      send(identity_.greet(target_.channel));
      break;
    case ZMQ_EVENT_DISCONNECTED:
      on_disconnected();
      break;
    case ZMQ_EVENT_CONNECT_RETRIED:
      rebuffs_ = 0;
      report_closed();
      break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
      deny(Denial::stated, "refuses us: " + revoked_text(identity_.pool.own));
      break;
    default:
      deny(Denial::inferred, "is not an Artel node; check the address");
  }
}

void Dialler::on_disconnected() {
  socket_->drain();  // Last words come before the news of the end.
  if (!socket_->is_open()) return;
  const bool rebuffed = !shook_hands_ && Loop::now() - connected_ < rebuff_delay_max;
  if (rebuffed && ++rebuffs_ >= rebuffs_max) {
    return deny(Denial::inferred,
                "breaks off every handshake, so it is not of this pool; check the address, and that both pool files "
                "come from one `artel init`");
  }
  start_over(redial_first);
  if (!rebuffed) report_closed();
}

void Dialler::deny(Denial denial, std::string_view cause) {
  start_over(redial_max);
  if (!std::exchange(denial_reported_, true)) {
    handlers_.on_denied(denial, fmt::format("{} {} (pool file {})", to_address(target_.place), cause,
                                            printable(identity_.pool.file.native())));
  }
  report_closed();
}

/// With a new socket, since the old one would send what it still holds ahead of the greeting.
void Dialler::start_over(Duration pause) {
  socket_.close();
  descriptor_ = -1;
  shook_hands_ = false;
  callee_.reset();
  redial_.set_after(pause);
}

void Dialler::report_closed() {
  if (!retired_ && !std::exchange(closed_reported_, true)) handlers_.on_closed();
}

}  // namespace artel
