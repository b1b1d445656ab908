#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/daemon.hpp"
#include "board/host/run_board.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/launch/common.hpp"
#include "cli/launch/launch.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t unit_name_max = 200;
constexpr Duration exit_time = 20s;
constexpr std::string_view unit_heading = "# Written by `artel launch systemd`";

constexpr const char* unit_form = R"({heading}, which may replace it. Make changes with `systemctl edit`.
[Unit]
Description=Artel {role}
{order}
[Service]
{account}ExecStart={command}
Restart=on-failure
RestartSec=5
# A credential that was refused will be refused again.
RestartPreventExitStatus=3
# The daemon ends its own commands, and outlives one that runs out of memory.
KillMode=mixed
TimeoutStopSec={stop_seconds}
OOMPolicy=continue

[Install]
WantedBy={target}
)";

/// For between double quotes.
std::string unit_text(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    if (letter < ' ' || letter > '~') {
      escaped += fmt::format("\\x{:02x}", letter);
      continue;
    }
    if (letter == '%') escaped += '%';
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += static_cast<char>(letter);
  }
  return escaped;
}

/// Variables are expanded in arguments, and not in the program's path. The prefix `:`, which stops that, came after the
/// systemd of RHEL 8.
std::string unit_argument(std::string_view text) {
  std::string escaped;
  for (const char letter : unit_text(text)) escaped.append(letter == '$' ? 2 : 1, letter);
  return escaped;
}

std::optional<std::string> plain_name(const Arguments& arguments, const std::string& option) {
  auto name = arguments.text(option);
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (name && (name->size() > unit_name_max || name->starts_with('-') || !std::ranges::all_of(*name, is_plain))) {
    throw InputError(
        fmt::format("{}: expected up to {} letters, digits and -_. not '{}'", option, unit_name_max, printable(*name)));
  }
  return name;
}

/// The pool file's role says which daemon is meant. Throws unless the options are fit for it.
Subcommand daemon_for(const Pool& pool, const Arguments& arguments) {
  const bool is_board = pool.own.role == Role::board;
  Subcommand daemon = is_board ? board_command() : agent_command();
  for (const Option& option : (is_board ? agent_command() : board_command()).options) {
    if (arguments.has(option.name) && std::ranges::count(daemon.options, option.name, &Option::name) == 0) {
      throw InputError(fmt::format("{} is not an option of the {}, whose pool file this is", option.name, daemon.name));
    }
  }
  if (arguments.has("--restore"))
    throw InputError("a unit starts again and again; run `artel board --restore` once by hand, and then leave it out");
  if (is_board) {
    board_options(arguments);
  } else {
    pool_for_agents(arguments);
  }
  return daemon;
}

std::string command_of(const Subcommand& daemon, const Pool& pool, const Arguments& arguments,
                       const std::string& usual_dir) {
  const std::string program = std::filesystem::read_symlink(own_program);
  if (program.find_first_of("\"'\\") != std::string::npos || printable(program) != program) {
    throw InputError(fmt::format("systemd runs no program with a path like {}; move it", printable(program)));
  }
  const auto absolute = [](const std::filesystem::path& path) {
    return unit_argument(std::filesystem::absolute(path).native());
  };
  std::string command =
      fmt::format(R"("{}" {} "--pool={}" "--dir={}")", unit_text(program), daemon.name, absolute(pool.file),
                  arguments.has("--dir") ? absolute(arguments.required("--dir")) : usual_dir);
  for (const std::string& word : words_for(daemon, arguments)) command += fmt::format(R"( "{}")", unit_argument(word));
  return command;
}

/// systemd kills a daemon that takes longer to leave.
std::chrono::seconds stop_time(const Arguments& arguments) {
  const OwnerLimits limits = agent_options(arguments).limits;
  return std::chrono::ceil<std::chrono::seconds>(limits.grace + limits.park_time + exit_time);
}

std::filesystem::path units_folder(const Arguments& arguments) {
  if (const auto folder = arguments.text("--output")) return std::filesystem::absolute(*folder);
  if (arguments.has("--system-user")) return "/etc/systemd/system";
  const char* config = std::getenv("XDG_CONFIG_HOME");
  return (config != nullptr && *config == '/' ? config : home_folder() / ".config") / "systemd/user";
}

ExitCode launch_systemd(const Arguments& arguments) {
  const Pool pool = load_pool(pool_file(arguments, Role::agent));
  const Subcommand daemon = daemon_for(pool, arguments);
  const auto user = plain_name(arguments, "--system-user");
  std::string name = plain_name(arguments, "--unit").value_or("artel-" + daemon.name);
  if (name.ends_with(".service")) name.erase(name.rfind('.'));

  // Hosts that share a home folder share its units too, and each agent needs a folder of its own.
  const std::string usual_dir =
      user ? "%S/" + name : fmt::format("%h/{}/{}{}", launch_folder, name, daemon.name == "agent" ? "-%H" : "");
  const std::string unit = fmt::format(
      unit_form, fmt::arg("heading", unit_heading), fmt::arg("role", daemon.name),
      fmt::arg("order", user ? "Wants=network-online.target\nAfter=network-online.target\n" : ""),
      fmt::arg("account",
               user ? fmt::format("User={}\nStateDirectory={}\nStateDirectoryMode=0700\n", *user, name) : ""),
      fmt::arg("command", command_of(daemon, pool, arguments, usual_dir)),
      fmt::arg("stop_seconds", stop_time(arguments).count()),
      fmt::arg("target", user ? "multi-user.target" : "default.target"));

  const std::filesystem::path file = units_folder(arguments) / (name + ".service");
  if (std::filesystem::exists(file) && !contents_of(file).starts_with(unit_heading)) {
    throw InputError(fmt::format("{} was written by someone else; choose another --unit", printable(file.native())));
  }
  std::filesystem::create_directories(file.parent_path());
  replace_file(file, unit);

  if (arguments.has("--json")) {
    print_line(dump({{"unit", name + ".service"}, {"file", file.native()}}));
    return ExitCode::success;
  }
  print_line(printable(file.native()));
  note(fmt::format("to start it, now and from now on:\n  {0} daemon-reload\n  {0} enable --now {1}",
                   user ? "systemctl" : "systemctl --user", name));
  note(user ? fmt::format("{} must own {}", *user, printable(pool.file.native()))
            : "and to keep it running while you are logged out:\n  loginctl enable-linger");
  return ExitCode::success;
}

}  // namespace

Subcommand launch_systemd_command() {
  std::vector<Option> own{
      {"--system-user", "USER", "Write a system unit that runs as this user (default: a unit of your own)"},
      {"--unit", "NAME", "The unit's name (default: artel-agent or artel-board)"},
      {"--output", "DIR", "Where the unit goes (default: where systemd looks)", "-o"},
      {"--dir", "DIR", fmt::format("Where the daemon keeps files (default: in ~/{} or /var/lib)", launch_folder)},
      json_option()};
  return {"launch systemd", "Write a unit that runs an agent, or a board if the pool file is a board's",
          "artel launch systemd --pool lab/agent.pool --cores 4",
          with_options_of(board_command(), with_options_of(agent_command(), std::move(own))), launch_systemd};
}

}  // namespace artel::cli
