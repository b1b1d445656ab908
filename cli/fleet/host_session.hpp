#pragma once

#include <sys/types.h>

#include <fstream>
#include <functional>
#include <optional>

#include "cli/fleet/ssh.hpp"
#include "lib/io/loop.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {

/// What every host of a run gets.
struct FleetPlan {
  Words ssh;
  std::string script;
  std::string program;
  Pool pool;  // An agent's, with the board on this machine's loopback.
  std::vector<std::pair<std::string, std::string>> variables;
  Words secrets;
};

/// Takes the program from its standard input, runs it in a new folder under `dir`, and removes that whatever happens.
std::string attachment_script(const std::string& dir, std::size_t program_size);

struct FleetHost {
  std::string name;
  std::optional<std::string> destination;  // As ssh takes it. None for this machine.
  Words options;                           // Its agent's.
};

/// One ssh connection to a host: it takes the program there, tunnels to the board, and keeps an agent while it lasts.
class HostSession {
 public:
  struct Handlers {
    std::function<void()> on_logged_in;
    std::function<void()> on_joined;
    /// With the cause, unless the agent left in order. The session must outlive the call.
    std::function<void(std::optional<std::string>)> on_ended;
  };

  /// Throws Error if ssh cannot be started.
  HostSession(Loop& loop, const FleetPlan& plan, const FleetHost& host, Handlers handlers);
  HostSession(const HostSession&) = delete;
  HostSession& operator=(const HostSession&) = delete;
  /// Kills ssh, upon which the far end clears up by itself.
  ~HostSession();

  /// The agent first parks what is worth keeping.
  void leave();
  /// The agent is stopped at once.
  void hang_up();

 private:
  void write_more();
  void send(std::string_view line);
  void keep_alive();
  void read_output();
  void on_line(const std::string& line);
  void start_agent(std::uint16_t port);
  void give_up(std::string cause);
  void end();

  Loop& loop_;
  const FleetPlan& plan_;
  const FleetHost& host_;
  Handlers handlers_;
  pid_t child_ = 0;
  Descriptor input_;
  Descriptor output_;
  std::deque<std::string_view> unsent_;
  bool is_writing_ = false;
  std::string settings_;
  std::string unread_;
  std::ofstream log_;
  std::optional<std::uint16_t> port_;  // At which the host reaches the board.
  bool is_ready_ = false;
  bool has_joined_ = false;
  std::string last_words_;
  std::optional<std::string> cause_;
  Timer keeping_alive_{loop_, [this] { keep_alive(); }};
  Timer stalling_;
};

}  // namespace artel::cli
