#include "lib/net/messenger.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "lib/base/error.hpp"
#include "lib/net/dialler.hpp"
#include "lib/net/listener.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// Each dialled connection takes three.
constexpr int sockets_max = 32768;
/// A dialled connection that nobody has used for this long is dropped, within as long again.
constexpr Duration idle_max = 60s;

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

template <class Handler, class... Arguments>
void call(const Handler& handler, Arguments&&... arguments) {
  if (handler) handler(std::forward<Arguments>(arguments)...);
}

}  // namespace

/// Finds the connection for each address, and the handler for each frame.
class Messenger::Switchboard {
 public:
  Switchboard(Loop& loop, Pool pool, Handlers handlers)
      : loop_(loop),
        pool_(std::move(pool)),
        handlers_(std::move(handlers)),
        listener_(loop, pool_,
                  {.on_frame = std::bind_front(&Switchboard::on_frame, this),
                   .on_closed = std::bind_front(&Switchboard::on_closed, this)}),
        eviction_(loop, [this] { evict_idle(); }) {}

  const Pool& pool() const { return pool_; }
  Address listen(const Address& address) { return listener_.listen(context_, address); }
  void set_bulk_handlers(BulkHandlers handlers) { bulk_handlers_ = std::move(handlers); }

  void send(const Address& to, Channel channel, std::string_view body) {
    if (body.size() > message_bytes_max) {
      warn_(fmt::format("dropped a message for {}: it is larger than {} bytes", to, message_bytes_max));
    } else if (is_inbound(to)) {
      listener_.send(to, channel, body);
    } else if (Dialler* dialler = dialler_for({to, channel})) {
      dialler->send(body);
    }
  }

  void hang_up(const Address& address, Channel channel) {
    const auto entry = diallers_.extract({address, channel});
    if (!entry) return;
    entry.mapped()->close();
    loop_.defer([dialler = entry.mapped()] {});  // We may be inside one of its handlers.
  }

  void flush(Duration patience) {
    for (const auto& [line, dialler] : diallers_) dialler->close(line.second == Channel::control ? patience : 0s);
    listener_.close(patience);
    eviction_.cancel();
    context_.close();
  }

  std::uint64_t bulk_traffic(const Address& address) const {
    const auto found = diallers_.find({address, Channel::bulk});
    return found == diallers_.end() ? listener_.traffic(address) : found->second->traffic();
  }

 private:
  using Line = std::pair<Address, Channel>;

  Dialler* dialler_for(const Line& line) {
    if (const auto found = diallers_.find(line); found != diallers_.end()) return found->second.get();
    if (context_.handle() == nullptr) return nullptr;

    Dialler::Target target{.channel = line.second};
    try {
      target.place = parse_address(line.first);
    } catch (const InputError& error) {
      warn_(fmt::format("dropped a message: {}", error.what()));
      return nullptr;
    }
    target.role = std::ranges::count(pool_.boards, line.first) > 0 ? Role::board : Role::agent;
    Dialler::Handlers handlers{.on_frame = std::bind_front(&Switchboard::on_frame, this, line.first, target.role),
                               .on_closed = std::bind_front(&Switchboard::on_closed, this, line.first, line.second),
                               .on_denied = std::bind_front(&Switchboard::on_denied, this, line.first)};
    if (!eviction_.is_set()) eviction_.set_after(idle_max);
    return (diallers_[line] = std::make_shared<Dialler>(loop_, context_, pool_, target, std::move(handlers))).get();
  }

  void evict_idle() {
    const TimePoint cutoff = Loop::now() - idle_max;
    std::erase_if(diallers_, [cutoff](const auto& entry) { return entry.second->last_used() <= cutoff; });
    if (!diallers_.empty()) eviction_.set_after(idle_max);
  }

  void on_frame(const Address& from, Role role, std::string_view frame) {
    if (role == Role::board && !is_inbound(from)) proven_boards_.insert(from);
    if (frame.starts_with(static_cast<char>(Channel::bulk))) {
      call(bulk_handlers_.on_received, from, role, frame.substr(1));
    } else if (!frame.starts_with(static_cast<char>(Channel::control))) {
      warn_(fmt::format("dropped a message from {} {}: it is on no known channel", to_string(role), from));
    } else if (std::optional<Message> message = decode(from, role, frame.substr(1))) {
      call(handlers_.on_received, Received{from, role, std::move(*message)});
    }
  }

  std::optional<Message> decode(const Address& from, Role role, std::string_view body) {
    try {
      return decode_message(body);
    } catch (const InputError& error) {
      warn_(fmt::format("dropped a message from {} {}: {}", to_string(role), from, error.what()));
      if (body.empty() || static_cast<std::uint8_t>(body.front()) == protocol_version) return std::nullopt;
      // Only the side that listens answers, or the two would refuse each other's refusals for ever.
      if (!is_inbound(from)) return Refused{error.what()};
      const std::string reason = fmt::format("this {} speaks protocol {}; run one release on both sides",
                                             to_string(pool_.own.role), protocol_version);
      send(from, Channel::control, encode(Message(Refused{reason})));
      return std::nullopt;
    }
  }

  void on_denied(const Address& address, Dialler::Denial denial, const std::string& reason) {
    if (denial == Dialler::Denial::inferred && proven_boards_.contains(address)) {
      warn_(fmt::format("{} breaks off every handshake: the board is down behind a tunnel, or another has its port",
                        address));
    } else {
      call(handlers_.on_denied, address, reason);
    }
  }

  void on_closed(const Address& address, Channel channel) {
    if (channel == Channel::control) return call(handlers_.on_closed, Closed{address});
    hang_up(address, channel);
    call(bulk_handlers_.on_closed, address);
  }

  Loop& loop_;
  Pool pool_;
  Handlers handlers_;
  BulkHandlers bulk_handlers_;
  zmq::context_t context_{io_thread_count, sockets_max};
  Listener listener_;
  std::map<Line, std::shared_ptr<Dialler>> diallers_;
  std::set<Address> proven_boards_;  // They have answered us, so our pool file is not what is wrong.
  Timer eviction_;
  RareWarning warn_;
};

Messenger::Messenger(Loop& loop, Pool pool, Handlers handlers) {
  raise_descriptor_limit();
  switchboard_ = std::make_unique<Switchboard>(loop, std::move(pool), std::move(handlers));
}

Messenger::~Messenger() = default;

const Pool& Messenger::pool() const { return switchboard_->pool(); }

Address Messenger::listen(const Address& address) { return switchboard_->listen(address); }

void Messenger::send(const Address& to, const Message& message) {
  switchboard_->send(to, Channel::control, encode(message));
}

void Messenger::hang_up(const Address& address) { switchboard_->hang_up(address, Channel::control); }

void Messenger::flush(Duration patience) { switchboard_->flush(patience); }

void Messenger::set_bulk_handlers(BulkHandlers handlers) { switchboard_->set_bulk_handlers(std::move(handlers)); }

void Messenger::send_bulk(const Address& to, std::string_view bytes) { switchboard_->send(to, Channel::bulk, bytes); }

void Messenger::hang_up_bulk(const Address& address) { switchboard_->hang_up(address, Channel::bulk); }

std::uint64_t Messenger::bulk_traffic(const Address& address) const { return switchboard_->bulk_traffic(address); }

}  // namespace artel
