#include "dashboard/dashboard_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "cli/child.hpp"
#include "cli/json_values.hpp"
#include "cli/log_options.hpp"
#include "dashboard/serve.hpp"
#include "lib/base/error.hpp"
#include "lib/io/log.hpp"
#include "lib/io/process_limits.hpp"

namespace artel::cli {
namespace {

constexpr const char* dashboard_process_command = "serve-dashboard";
constexpr int restart_pause_ms = 1000;
constexpr std::size_t settings_bytes_max = std::size_t{64} * 1024;

/// Its stdin is the listener, and its stdout the lifeline. A token must not stand in a command line.
ExitCode serve_for_parent(const Arguments& arguments) {
  set_up_logging(arguments);
  const Descriptor lifeline(STDOUT_FILENO);
  std::string text(settings_bytes_max, '\0');
  text.resize(
      checked(static_cast<int>(recv(lifeline.get(), text.data(), text.size(), 0)), "read the dashboard's settings"));
  if (text.empty()) return ExitCode::success;
  const Json settings = Json::parse(text);
  Pool pool = load_pool(arguments.required("--pool"));
  settings.at("boards").get_to(pool.boards);
  serve_dashboard(Descriptor(STDIN_FILENO), {settings.at("token"), settings.at("is_loopback"), settings.at("name")},
                  pool, lifeline);
  return ExitCode::success;
}

}  // namespace

Subcommand DashboardProcess::command() {
  return {
      .name = dashboard_process_command, .options = {log_level_option(), log_format_option()}, .run = serve_for_parent};
}

DashboardProcess::DashboardProcess(WebPort port, const Pool& pool, const Arguments& arguments)
    : listener_(std::move(port.listener)) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "start the dashboard");
  our_end_ = Descriptor(ends[0]);
  its_end_ = Descriptor(ends[1]);

  std::vector<std::string> words{dashboard_process_command, "--pool=" + pool.file.string()};
  for (const Option& option : command().options) {
    if (arguments.has(option.name)) words.push_back(option.name + "=" + arguments.required(option.name));
  }
  const Json settings{{"token", port.access.token},
                      {"is_loopback", port.access.is_loopback},
                      {"name", port.access.name},
                      {"boards", pool.boards}};
  keeper_ = start_thread([this, words, text = dump(settings)] { keep_alive(words, text); });
}

DashboardProcess::~DashboardProcess() { shutdown(our_end_.get(), SHUT_WR); }

void DashboardProcess::take_leave() {
  send(our_end_.get(), "\n", 1, MSG_NOSIGNAL);
  shutdown(our_end_.get(), SHUT_WR);
}

void DashboardProcess::keep_alive(const std::vector<std::string>& words, const std::string& settings) try {
  RareWarning warn;
  for (pollfd cut{.fd = its_end_.get(), .events = POLLRDHUP}; cut.revents == 0;) {
    while (recv(its_end_.get(), nullptr, 0, MSG_DONTWAIT | MSG_TRUNC) > 0) {  // The last one died before it read them.
    }
    if (send(our_end_.get(), settings.data(), settings.size(), MSG_NOSIGNAL) < 0) return;
    const pid_t child = spawn_self(words, listener_, its_end_);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    if (poll(&cut, 1, restart_pause_ms) == 0) warn("the dashboard's process died; starting it again");
  }
} catch (const std::exception& error) {
  log(LogLevel::warning, error.what());
}

}  // namespace artel::cli
