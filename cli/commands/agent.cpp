#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "agent/host/daemon.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/role_flags.hpp"
#include "cli/log_options.hpp"
#include "cli/options.hpp"
#include "lib/base/error.hpp"

namespace artel::cli {
namespace {

constexpr std::uint32_t gpus_max = 1024;
constexpr std::uint32_t deaths_max = 1'000'000;
constexpr double speed_min = 0.001;
constexpr double speed_max = 1000;
constexpr std::uint64_t link_rate_min = 1024;

OwnerLimits limits_of(const Arguments& arguments) {
  return {.grace = arguments.duration("--grace", 0s, duration_max).value_or(OwnerLimits{}.grace),
          .park_time = arguments.duration("--park-time", 0s, duration_max).value_or(OwnerLimits{}.park_time),
          .pause = arguments.duration("--pause", 0s, duration_max).value_or(OwnerLimits{}.pause),
          .time_limit = arguments.duration("--time-limit", 1s, duration_max),
          .idle_timeout = arguments.duration("--idle-timeout", 100ms, duration_max),
          .when_idle = arguments.has("--when-idle"),
          .disk = arguments.size("--disk")};
}

ExitCode agent(const Arguments& arguments) {
  set_up_logging(arguments);
  if (const auto parent = arguments.count("--die-with", 1, std::numeric_limits<pid_t>::max())) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != static_cast<pid_t>(*parent)) return ExitCode::interrupted;  // It died before we asked.
  }
  AgentOptions options = agent_options(arguments);
  options.pool_file = pool_file(arguments, Role::agent);
  run_agent(options);
  return ExitCode::success;
}

}  // namespace

AgentOptions agent_options(const Arguments& arguments) {
  logging_of(arguments);
  if (arguments.has("--sandbox") && arguments.has("--no-sandbox")) {
    throw InputError("--sandbox and --no-sandbox contradict each other; give one");
  }
  if (arguments.has("--sandbox-show") && !arguments.has("--sandbox"))
    throw InputError("--sandbox-show needs --sandbox");
  const std::optional<std::uint64_t> link = arguments.size("--link");
  if (link && *link < link_rate_min)
    throw InputError("--link is in bytes a second, and must be at least 1K; write it like 12M");
  return {.dir = arguments.text("--dir").value_or(""),
          .name = arguments.text("--name").value_or(""),
          .cores = arguments.count("--cores", 0, cores_max),
          .memory = arguments.size("--memory"),
          .gpus = arguments.count("--gpus", 0, gpus_max),
          .gpu_devices = arguments.text("--gpu-devices"),
          .speed = arguments.number("--speed", speed_min, speed_max),
          .link = link,
          .tags = arguments.all("--tag"),
          .named_resources = named_resources(arguments),
          .passed_variables = passed_variables(arguments),
          .secrets = secret_variables(arguments),
          .reach = {.listen = arguments.text("--listen").value_or(""),
                    .advertise = arguments.text("--advertise").value_or(""),
                    .no_listen = arguments.has("--no-listen")},
          .heartbeat = heartbeat_of(arguments),
          .patience = patience_of(arguments),
          .limits = limits_of(arguments),
          .blame_after = arguments.count("--blame-after", 1, deaths_max),
          .sandbox = arguments.has("--sandbox"),
          .no_sandbox = arguments.has("--no-sandbox"),
          .sandbox_shows = arguments.all("--sandbox-show"),
          .machine_root = arguments.text("--machine-root").value_or("/"),
          .roles = roles_of(arguments)};
}

Subcommand agent_command() {
  Subcommand command{
      "agent",
      "Offer this machine to a pool, in the foreground",
      "artel agent --dir agent --pool lab/agent.pool --cores 8 --tag ssd",
      {{.name = "--dir", .value = "DIR", .help = "Where it keeps files and runs commands", .required = true},
       {"--name", "NAME", "What others call it (default: the host's name)"},
       {"--cores", "N", "Cores to offer (default: all that it may use); 0 only hosts roles"},
       {"--memory", "SIZE", "Memory to offer (default: all that it may use)"},
       {"--gpus", "N", "GPUs to offer (default: all that it may use)"},
       {"--disk", "SIZE", "Room for stored files (default: a quarter of what is free, up to 100G)"},
       {.name = "--tag", .value = "TAG", .help = "Something that subtasks may need; repeat for more", .repeats = true},
       resource_option(),
       pass_env_option(),
       {.name = "--secret",
        .value = "NAME",
        .help = "Give this variable of its own to the commands that ask for it; repeat for more",
        .repeats = true},
       {"--speed", "X", "Start from this speed, not from a measurement"},
       {"--link", "SIZE", "Start from a link of so many bytes a second (default: about a gigabit)"},
       {"--listen", "HOST[:PORT]", "Where it listens (default: any port, on every interface)"},
       {"--advertise", "HOST[:PORT],...", "Where other agents dial it (default: where it listens)"},
       {.name = "--no-listen", .help = "Accept no connections: it dials others, or a board relays"},
       {"--time-limit", "DURATION", "Hand everything over, and be gone, within this time"},
       {"--idle-timeout", "DURATION", "Leave after so long with no work"},
       {.name = "--when-idle", .help = "Work only while the machine is otherwise idle, and not on battery"},
       {"--pause", "DURATION", "How long it then holds its runs still, before it gives them up (default: 5m)"},
       {"--grace", "DURATION", "What running subtasks get when it leaves or yields (default: 10s)"},
       {"--park-time", "DURATION", "What it then gets to park its only copies on the board (default: 1m)"},
       {"--blame-after", "N",
        "Fail a subtask once so many agents have died while running it (default: more than chance explains)"},
       {.name = "--sandbox", .help = "Run commands with no network and no view of your files (needs bubblewrap)"},
       {.name = "--sandbox-show",
        .value = "DIR",
        .help = "A folder that sandboxed commands may read; repeat for more",
        .repeats = true},
       {.name = "--no-sandbox", .help = "Run commands with all of your rights (the default, but for a volunteer)"},
       heartbeat_option(Role::agent),
       patience_option(Role::agent),
       log_level_option(),
       log_format_option(),
       {.name = "--machine-root", .value = "DIR"},
       {.name = "--gpu-devices", .value = "LIST"},
       {.name = "--die-with", .value = "PID"}},
      agent};
  std::ranges::move(role_flags(), std::back_inserter(command.options));
  return command;
}

}  // namespace artel::cli
