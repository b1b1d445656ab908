// The far end of `run --hosts`. It works in a folder of its own, and keeps an agent for as long as the client is there.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/scratch.hpp"
#include "cli/child.hpp"
#include "cli/fleet/attachment.hpp"
#include "cli/json_values.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/tool.hpp"
#include "cli/local_agents.hpp"
#include "cli/output.hpp"
#include "lib/io/process.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

constexpr Duration agent_look_interval = 20ms;
/// For an agent that is told to go at once.
constexpr Duration exit_patience = 5s;
/// A folder that is in use is touched every few seconds.
constexpr auto abandoned_after = std::chrono::hours(24);

/// Those that a host's crash has left. They hold no key.
void remove_abandoned_folders() {
  for (const fs::path& folder : list_folder("..")) {
    if (!folder.filename().native().starts_with(attachment::folder_prefix)) continue;
    struct stat status = {};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid()) continue;
    if (std::chrono::system_clock::from_time_t(status.st_mtime) + abandoned_after < std::chrono::system_clock::now())
      remove_tree(folder);
  }
}

class AttachedAgent {
 public:
  AttachedAgent() {
    loop_.on_signal([this](int /*signal*/) { abandon(); });
    loop_.watch(STDIN_FILENO, [this] { read_input(); });
    silence_.set_after(attachment::silence_max);
  }

  /// True if the agent has left of its own accord, or as it was asked.
  bool run() {
    print_line(attachment::ready);
    loop_.run();
    if (agent_ != 0) clean_up_after_agent(data_);
    remove_tree(data_);
    return has_left_;
  }

 private:
  void read_input() {
    std::array<char, 4096> piece{};
    const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
    if (count <= 0) return abandon();
    silence_.set_after(attachment::silence_max);
    utimensat(AT_FDCWD, ".", nullptr, 0);
    input_.append(piece.data(), static_cast<std::size_t>(count));
    for (std::size_t end = input_.find('\n'); end != std::string::npos; end = input_.find('\n')) {
      const std::string line = input_.substr(0, end);
      input_.erase(0, end + 1);
      if (line.empty()) continue;
      agent_ == 0 ? start(Json::parse(line)) : void(kill(agent_, SIGTERM));
    }
  }

  /// The key is in memory alone, so that not even a power cut leaves it here.
  void start(const Json& settings) {
    const MemoryFile pool(settings.at("pool").get<std::string>());
    fchmod(pool.descriptor().get(), S_IRUSR);
    Words words{"agent", "--pool=/proc/self/fd/0", "--dir=" + data_.string(), "--die-with=" + std::to_string(getpid())};
    for (const auto& option : settings.at("options")) words.push_back(option);
    for (const auto& [name, value] : settings.at("variables").items())
      setenv(name.c_str(), value.get<std::string>().c_str(), 1);
    for (const std::string name : settings.at("secrets")) {
      if (!own_variable(name.c_str()).empty()) words.push_back("--secret=" + name);
    }
    agent_ = spawn_self(words, pool.descriptor(), Descriptor(dup(STDOUT_FILENO)));
    looking_.set_after(agent_look_interval);
    remove_abandoned_folders();
  }

  void look_at_agent() {
    int status = 0;
    if (waitpid(agent_, &status, WNOHANG) != agent_) return looking_.set_after(agent_look_interval);
    has_left_ = status == 0 && !is_abandoned_;
    if (WIFSIGNALED(status)) note("the agent was " + describe_wait_status(status));
    loop_.stop();
  }

  void abandon() {
    if (std::exchange(is_abandoned_, true)) return;
    loop_.unwatch(STDIN_FILENO);
    if (agent_ == 0) return loop_.stop();
    kill(agent_, SIGTERM);
    killing_.set_after(agent_look_interval);
  }

  /// SIGINT after SIGTERM cuts an agent's leaving short, and still lets it stop its commands.
  void hurry() {
    kill(agent_, std::exchange(is_hurried_, true) ? SIGKILL : SIGINT);
    killing_.set_after(exit_patience);
  }

  const fs::path data_ = fs::absolute("data");
  Loop loop_;
  Timer silence_{loop_, [this] { abandon(); }};
  Timer looking_{loop_, [this] { look_at_agent(); }};
  Timer killing_{loop_, [this] { hurry(); }};
  std::string input_;
  pid_t agent_ = 0;
  bool is_abandoned_ = false;
  bool is_hurried_ = false;
  bool has_left_ = false;
};

ExitCode launch_attached(const Arguments& /*arguments*/) {
  return AttachedAgent().run() ? ExitCode::success : ExitCode::failed;
}

}  // namespace

Subcommand launch_attached_command() { return {"launch attached", "", "", {}, launch_attached}; }

}  // namespace artel::cli
