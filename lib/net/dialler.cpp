#include "lib/net/dialler.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/net/log.hpp"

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

Dialler::Dialler(Loop& loop, zmq::context_t& context, const Pool& pool, Target target, Handlers handlers)
    : context_(context),
      pool_(pool),
      target_(std::move(target)),
      handlers_(std::move(handlers)),
      socket_(
          loop,
          [this](Socket::Frames frames) {
            last_used_ = Loop::now();
            handlers_.on_frame(frames.front().to_string_view());
          },
          [this](int event, int value) { on_event(event, value); }),
      redial_(loop, [this] { on_timer(); }) {
  dial();
}

void Dialler::send(std::string_view body) {
  last_used_ = Loop::now();
  if (backlog_.is_full()) return;
  zmq::message_t frame = backlog_.frame(target_.channel, body);
  socket_->send({&frame, 1});
}

void Dialler::close(Duration linger) {
  retired_ = true;
  redial_.cancel();
  socket_.close(closed_reported_ ? Duration() : linger);
}

void Dialler::dial() {
  try {
    socket_.open(context_, zmq::socket_type::dealer, thread_for(target_), watched_events);
    zmq::socket_t& socket = socket_->raw();
    socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(find_credential(pool_, target_.role)->public_key));
    socket.set(zmq::sockopt::curve_publickey, zmq::buffer(pool_.own.public_key));
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(pool_.secret_key));
    socket.set(zmq::sockopt::ipv6, target_.place.is_ipv6());
    socket.set(zmq::sockopt::reconnect_ivl, static_cast<int>(redial_first / 1ms));
    socket.set(zmq::sockopt::reconnect_ivl_max, static_cast<int>(redial_max / 1ms));
    socket.set(zmq::sockopt::connect_timeout, static_cast<int>(connect_timeout / 1ms));
    socket.connect("tcp://" + to_address(target_.place));
  } catch (const zmq::error_t& error) {
    socket_.close();
    if (!closed_reported_) {
      log(LogLevel::warning, fmt::format("cannot dial {}: {}", to_address(target_.place), error.what()));
    }
    redial_.set_after(closed_reported_ ? redial_max : Duration());
  }
}

void Dialler::on_timer() {
  report_closed();
  if (!retired_) dial();
}

void Dialler::on_event(int event, int value) {
  switch (event) {
    case ZMQ_EVENT_CONNECTED:
      descriptor_ = value;
      connected_ = Loop::now();
      break;
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      established_ = true;
      closed_reported_ = denial_reported_ = false;
      rebuffs_ = 0;
      break;
    case ZMQ_EVENT_DISCONNECTED:
      on_disconnected();
      break;
    case ZMQ_EVENT_CONNECT_RETRIED:
      // One of these follows each disconnection that ZeroMQ recovers from. Any other is a try that failed.
      if (redial_.is_set()) {
        redial_.cancel();
      } else {
        rebuffs_ = 0;
        report_closed();
      }
      break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
      deny(Denial::stated, "does not accept the credential");
      break;
    default:
      deny(Denial::stated, "is not an Artel node, so it cannot be the one meant");
  }
}

void Dialler::on_disconnected() {
  descriptor_ = -1;
  redial_.set_after(redial_max);  // After some kinds of error, a DEALER never dials again by itself.
  const bool rebuffed = !std::exchange(established_, false) && Loop::now() - connected_ < rebuff_delay_max;
  if (!rebuffed) {
    socket_->drain();  // Last words come before the news of the end.
    report_closed();
  } else if (++rebuffs_ >= rebuffs_max) {
    deny(Denial::inferred,
         fmt::format("breaks off every handshake, so it does not hold the {}'s key named", to_string(target_.role)));
  }
}

void Dialler::deny(Denial denial, std::string_view cause) {
  socket_.close();
  descriptor_ = -1;
  established_ = false;
  redial_.set_after(redial_max);
  if (!std::exchange(denial_reported_, true)) {
    handlers_.on_denied(
        denial, fmt::format("{} {} in {}; check the address, and that both pool files come from one `artel init`",
                            to_address(target_.place), cause, printable(pool_.file.native())));
  }
  report_closed();
}

void Dialler::report_closed() {
  if (!retired_ && !std::exchange(closed_reported_, true)) handlers_.on_closed();
}

}  // namespace artel
