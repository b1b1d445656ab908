#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>

#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/tool.hpp"
#include "cli/log_options.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t hosts_max = 4096;
constexpr Duration join_patience = 15s;
constexpr Duration leave_patience = 2min;
constexpr std::size_t detail_bytes_max = 500;

// Hosts often share a home folder, so each has a folder of its own in it. A login script may leave a line unfinished.
constexpr const char* preamble_form = R"sh(set -e
umask 077
folder={dir}/$(uname -n)-{mark}
echo
)sh";

// The program follows the script on standard input. `printf` is built in, so no process has the key as an argument.
constexpr const char* start_form = R"sh(
if [ "$(uname -sm)" != {system} ]; then
  echo "failed it is $(uname -sm), and this program is for" {system}
  exit
fi
mkdir -p "$folder"
cd "$folder"
trap 'rm -f artel.$$ pool.$$' EXIT
cat > artel.$$
if [ $(wc -c < artel.$$) -ne {program_size} ]; then
  echo failed the copy was cut short
  exit
fi
chmod 700 artel.$$
if ! ./artel.$$ --version > /dev/null; then
  echo "failed programs cannot run in $folder, as on a disk that is mounted noexec; choose another --dir"
  exit
fi
printf %s {pool} > pool.$$
mv -f pool.$$ agent.pool
mv -f artel.$$ artel
./artel launch here --wait={wait} -- {options}
)sh";

constexpr const char* stop_form = R"sh(
if [ ! -e "$folder/artel" ]; then
  echo absent no agent was running
  exit
fi
cd "$folder"
./artel launch here --wait={wait} --stop
)sh";

struct HostReport {
  std::string state;
  std::string detail;
};

Words hosts_of(const Arguments& arguments) {
  Words hosts = checked_hosts(arguments.all("HOST"));
  if (hosts.size() > hosts_max) throw InputError(fmt::format("launch on at most {} hosts at once", hosts_max));
  if (hosts.empty()) throw InputError("name a host; see `artel launch ssh --help`");
  if (hosts.size() > 1 && arguments.has("--name")) {
    throw InputError("--name would give several agents one name; leave it out, and each takes its host's");
  }
  return hosts;
}

std::string preamble(const Arguments& arguments, const Pool& pool) {
  return fmt::format(preamble_form, fmt::arg("dir", shell_folder(arguments.text("--dir").value_or(launch_folder))),
                     fmt::arg("mark", mark_of(pool)));
}

double wait_seconds(const Arguments& arguments, Duration usual) {
  return to_seconds(arguments.duration("--wait", 1s, 1h).value_or(usual));
}

std::string start_script(const Arguments& arguments, std::size_t program_size) {
  const Pool pool = pool_for_agents(arguments);
  if (logging_of(arguments).level > LogLevel::info) {
    throw InputError("--log-level: `launch ssh` learns from an agent's log that it has joined; give info or debug");
  }
  return preamble(arguments, pool) +
         fmt::format(start_form, fmt::arg("system", shell_word(own_system())), fmt::arg("program_size", program_size),
                     fmt::arg("pool", shell_word(contents_of(pool.file))),
                     fmt::arg("wait", wait_seconds(arguments, join_patience)),
                     fmt::arg("options", shell_words(words_for(agent_command(), arguments))));
}

std::string stop_script(const Arguments& arguments) {
  return preamble(arguments, load_pool(pool_file(arguments, Role::agent))) +
         fmt::format(stop_form, fmt::arg("wait", wait_seconds(arguments, leave_patience)));
}

Words ssh_command(const Arguments& arguments, const std::string& host, std::size_t script_size) {
  Words command = ssh_words(arguments, {});
  command.insert(command.end(), {"-o", "ClearAllForwardings=yes", "--", host, script_reader(script_size)});
  return command;
}

HostReport report_of(const Tool& ssh) {
  const int status = ssh.finish();
  const std::string output = ssh.output();
  const std::string line = output.substr(output.rfind('\n') + 1);
  for (const std::string state : {"joined", "waiting", "running", "stopped", "absent", "failed"}) {
    if (status == 0 && line.starts_with(state + " ")) return {state, line.substr(state.size() + 1)};
  }
  std::string errors = ssh.errors();
  errors.erase(0, errors.size() - std::min(errors.size(), detail_bytes_max));
  std::erase(errors, '\r');
  std::ranges::replace(errors, '\n', ' ');
  return {status == ssh_own_failure ? "unreachable" : "failed",
          errors.empty() ? fmt::format("its shell exited with {}, and started nothing", status) : errors};
}

/// Tells of each host as soon as it is done, so that a slow one hides no other.
void visit_hosts(const Words& hosts, const std::function<Tool(const std::string&)>& connect,
                 const std::function<void(const std::string&, const HostReport&)>& tell) {
  std::map<pid_t, std::pair<std::string, Tool>> open;
  for (auto next = hosts.begin(); next != hosts.end() || !open.empty();) {
    for (; next != hosts.end() && open.size() < logins_max; ++next) {
      Tool ssh = connect(*next);
      const pid_t pid = ssh.pid();
      open.try_emplace(pid, *next, std::move(ssh));
    }
    siginfo_t ended{};
    checked(waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT), "wait for ssh");
    if (const auto done = open.extract(ended.si_pid)) {
      tell(done.mapped().first, report_of(done.mapped().second));
    } else {
      waitpid(ended.si_pid, nullptr, 0);  // A child of the shell that became us.
    }
  }
}

ExitCode launch_ssh(const Arguments& arguments) {
  const Words hosts = hosts_of(arguments);
  const std::string program = arguments.has("--stop") ? "" : contents_of(own_program);
  const std::string script = arguments.has("--stop") ? stop_script(arguments) : start_script(arguments, program.size());
  const MemoryFile input(script + program);

  const std::size_t width = std::ranges::max(hosts, {}, &std::string::size).size();
  std::map<std::string, HostReport> reports;
  visit_hosts(
      hosts, [&](const std::string& host) { return Tool(ssh_command(arguments, host, script.size()), input); },
      [&](const std::string& host, const HostReport& report) {
        reports[host] = report;
        if (arguments.has("--json")) return;
        print_line(fmt::format("{:{}}  {:11}  {}", host, width, report.state, printable(report.detail)));
      });

  Json json = Json::array();
  ExitCode code = ExitCode::success;
  for (const std::string& host : hosts) {
    const HostReport& report = reports[host];
    json.push_back({{"host", host}, {"state", report.state}, {"detail", report.detail}});
    if (report.state == "failed") code = std::max(code, ExitCode::failed);
    if (report.state == "unreachable") code = ExitCode::unreachable;
  }
  if (arguments.has("--json")) print_line(dump(json));
  return code;
}

}  // namespace

Subcommand launch_ssh_command() {
  Option setting = ssh_setting_option();
  setting.letter = "-o";
  return {
      "launch ssh", "Copy this program and the pool file to hosts, and start an agent on each",
      "artel launch ssh ann bob me@cat --pool lab/agent.pool --cores 4",
      with_options_of(agent_command(),
                      {{.name = "HOST", .help = "As ssh takes it; give any number", .required = true, .repeats = true},
                       {"--stop", "", "Stop this pool's agents there, and remove the program and the pool file"},
                       {"--dir", "DIR", fmt::format("Where each host makes its folder (default: ~/{})", launch_folder)},
                       {"--wait", "DURATION",
                        fmt::format("How long an agent gets to join (default: {}) or to leave ({})",
                                    format_duration(join_patience), format_duration(leave_patience))},
                       ssh_config_option(),
                       setting,
                       json_option()}),
      launch_ssh};
}

}  // namespace artel::cli
