// The far end of `launch ssh`. It works in the agent's folder, and prints one line: the agent's state, and a detail.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "agent/host/daemon.hpp"
#include "cli/child.hpp"
#include "cli/launch/common.hpp"
#include "cli/launch/launch.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/io/loop.hpp"
#include "lib/net/start_up.hpp"

namespace artel::cli {
namespace {

constexpr Duration look_interval = 20ms;
constexpr const char* agent_log = "agent.log";

bool comes_true(Duration within, const std::function<bool()>& condition) {
  const TimePoint deadline = Loop::now() + within;
  while (!condition()) {
    if (Loop::now() >= deadline) return false;
    std::this_thread::sleep_for(look_interval);
  }
  return true;
}

/// Whoever holds the store's lock, or 0. A file of process ids would go stale when the host restarts.
pid_t running_agent() {
  const Descriptor file(open("data/lock", O_RDWR | O_CLOEXEC));
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (!file) return 0;
  checked(fcntl(file.get(), F_GETLK, &lock), "look for a running agent");
  if (lock.l_type == F_UNLCK) return 0;
  if (lock.l_pid <= 0) throw Error("an agent on another machine uses this folder; give each host its own --dir");
  return lock.l_pid;
}

std::string log_path() { return printable(std::filesystem::absolute(agent_log).native()); }

/// The key must not stay on a host where no agent needs it.
void remove_copies() {
  std::filesystem::remove("agent.pool");
  std::filesystem::remove("artel");
}

std::string start_here(const Words& options, Duration patience) {
  if (running_agent() != 0) return "running it was there already; to change its options, --stop it first";
  std::filesystem::resize_file(agent_log, 0);
  Words words{"agent", "--pool=agent.pool", "--dir=data"};
  words.insert(words.end(), options.begin(), options.end());
  const pid_t agent = spawn_self(words, agent_log);

  bool exited = false;
  const auto has_said = [](std::string_view text) { return contents_of(agent_log).find(text) != std::string::npos; };
  comes_true(patience, [&] {
    exited = waitpid(agent, nullptr, WNOHANG) == agent;
    return exited || has_said(joined_remark) || has_said(cannot_listen_remark);
  });
  if (has_said(joined_remark)) return "joined its log is " + log_path();
  if (exited) return "failed " + last_log_line(agent_log);
  if (has_said(cannot_listen_remark)) {  // The host is up, so an address that it lacks is a mistake.
    kill(agent, SIGTERM);
    waitpid(agent, nullptr, 0);
    const std::string said = last_log_line(agent_log);
    return "failed " + said.substr(0, said.rfind(still_trying_remark));
  }
  return "waiting no board has answered yet, and it keeps trying; see " + log_path();
}

std::string stop_here(Duration patience) {
  const pid_t agent = running_agent();
  if (agent != 0) checked(kill(agent, SIGTERM), "stop the agent");
  if (!comes_true(patience, [] { return running_agent() == 0; })) {
    return fmt::format("failed process {} is still leaving; see {}", agent, log_path());
  }
  if (agent == 0) return "absent no agent was running";
  return "stopped its files stay in " + printable(std::filesystem::current_path().native());
}

ExitCode launch_here(const Arguments& arguments) {
  // Two names of one host take turns.
  const Descriptor turn(checked(open(agent_log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "open the agent's log"));
  checked(flock(turn.get(), LOCK_EX), "lock the agent's log");
  const Duration patience = arguments.duration("--wait", {}, duration_max).value();
  const std::string report =
      arguments.has("--stop") ? stop_here(patience) : start_here(arguments.all("OPTION"), patience);
  if (!report.starts_with("waiting") && running_agent() == 0) remove_copies();
  print_line(report);
  return ExitCode::success;
}

}  // namespace

Subcommand launch_here_command() {
  return {"launch here",
          "",
          "",
          {{.name = "OPTION", .repeats = true}, {.name = "--wait", .value = "DURATION", .required = true}, {"--stop"}},
          launch_here};
}

}  // namespace artel::cli
