#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/log.hpp"
#include "lib/net/bulk_connection.hpp"
#include "lib/net/identity.hpp"
#include "lib/net/socket.hpp"

namespace artel {

/// One connection that we open, and open again until it is closed. A handler may close it, but not destroy it.
class Dialler {
 public:
  struct Target {
    HostPort place;
    std::string literal;  // The place's host, or one of the addresses that it names.
    Channel channel = Channel::control;
    NodeId node{};  // If it is set, no other will do.
    bool is_board = false;
    TimePoint upgrade_from;  // Until then, files stay on CURVE.
  };

  enum class Denial : std::uint8_t {
    stated,
    foreign,  // A node answers, but not the one meant.
    unclear,  // No node answers. It may be a tunnel or a proxy whose far end is down.
  };

  struct Handlers {
    std::function<void(const Greeting& callee)> on_established;
    std::function<void(const Greeting& callee, std::string_view frame)> on_frame;
    /// The connection closed, or the first try since then failed.
    std::function<void()> on_closed;
    std::function<void(Denial, const std::string& reason)> on_denied;
  };

  Dialler(Loop& loop, zmq::context_t& context, const Identity& identity, Target target, Handlers handlers);

  /// Only while it is established.
  void send(std::string frame);
  /// No handler is called afterwards, until `reopen`.
  void close(Duration linger = {});
  void reopen();
  void drop_if_revoked();

  const Target& target() const { return target_; }
  /// A try has failed since it was last established or reopened.
  bool has_failed() const { return has_failed_; }
  /// Something has accepted the connection.
  bool is_connected() const { return descriptor_ >= 0; }
  Duration round_trip() const { return round_trip_; }
  std::uint64_t traffic() const { return bulk_ ? bulk_->traffic() : traffic_on(descriptor_); }

 private:
  void dial();
  void send_over_curve(std::string frame);
  void open_bulk(const Greeting& callee);
  void on_frame(std::string_view frame);
  void on_greeting(std::string_view frame);
  void on_event(int event, int value);
  void end_probe(bool is_answered);
  void on_disconnected();
  void on_rebuffed();
  void deny(Denial denial, std::string_view cause);
  void start_over(Duration pause);
  void report_failure();

  Loop& loop_;
  zmq::context_t& context_;
  const Identity& identity_;
  Target target_;
  Handlers handlers_;
  MonitoredSocket socket_;
  Timer redial_;
  SendBudget backlog_;
  std::optional<Greeting> callee_;        // While it is established.
  std::shared_ptr<BulkConnection> bulk_;  // Likewise, on that channel.
  TimePoint connected_;
  Duration round_trip_{};
  int descriptor_ = -1;
  int rebuffs_ = 0;          // Handshakes in a row that the other side broke off at once.
  int probes_answered_ = 0;  // Between those.
  bool is_probing_ = false;
  bool shook_hands_ = false;
  bool has_failed_ = false;
  std::optional<Denial> denial_reported_;
  bool retired_ = false;
  RareWarning warn_;
};

}  // namespace artel
