#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "agent/host/run/sandbox.hpp"
#include "agent/node/effects.hpp"
#include "lib/io/descriptor.hpp"

// What an agent and its keepers say to each other. Both are one program, so the format has no version.
namespace artel {

/// The first request.
struct KeeperConfig {
  std::string store;
  std::string scratch;
  std::uint64_t open_files = 0;  // The commands' soft limit.
  std::optional<Sandbox> sandbox;
  std::vector<std::string> passed_variables;
  std::string idle_copies;
  std::vector<std::string> secrets;  // Their names.

  ARTEL_FIELDS(store, scratch, open_files, sandbox, passed_variables, idle_copies, secrets)
};

/// Hastens the answer to a Command. It is ignored if it comes too late.
struct Interrupt {
  bool is_graceful = false;  // As in StopRun. One that is not may follow.

  ARTEL_POSITIONS(is_graceful)
};

/// Holds the run still until the next request, or is that request.
struct Pause {
  bool is_on = false;

  ARTEL_POSITIONS(is_on)
};

struct Printed {
  OutputStream output_stream = OutputStream::out;
  Excerpt excerpt;

  ARTEL_POSITIONS(output_stream, excerpt)
};

/// A Command is answered by what it prints and saves, and then by one RunEnded. No other may follow it before then.
using KeeperRequest = std::variant<KeeperConfig, Command, Interrupt, Pause>;
using RunReport = std::variant<Printed, CheckpointSaved, RunEnded>;

/// One end of a socket pair. It blocks if the socket does.
class KeeperChannel {
 public:
  explicit KeeperChannel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  void send(const KeeperRequest& request);
  void send(const RunReport& report);
  /// Whether the socket has room for an excerpt.
  bool can_send_at_once() const;
  /// Writes more of what was sent. If the other end has closed, that is dropped.
  void flush();
  bool has_unsent() const { return !outbox_.empty(); }

  /// Reads once. Returns false if the other end has closed.
  bool receive();
  /// Whether something was received and not yet taken.
  bool has_input() const { return !inbox_.empty(); }
  std::optional<KeeperRequest> take_request();
  /// None once the other end has closed. The socket must block.
  std::optional<KeeperRequest> await_request();
  std::optional<RunReport> take_report();

 private:
  void send_frame(std::string_view bytes);
  template <class Frame>
  std::optional<Frame> take();

  Descriptor socket_;
  std::string inbox_;
  std::string outbox_;
  std::size_t written_ = 0;  // Of the outbox.
};

}  // namespace artel
