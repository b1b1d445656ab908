#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/probe/machine.hpp"
#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/deadline.hpp"
#include "cli/dry_run.hpp"
#include "cli/fleet/fleet.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/local_agents.hpp"
#include "cli/local_fit.hpp"
#include "cli/log_printer.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/posting.hpp"
#include "dashboard/dashboard_process.hpp"
#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

constexpr Duration chaos_min = 100ms;

/// The agents to start when no pool is named.
struct LocalPoolOptions {
  std::uint32_t agents = 1;
  std::uint32_t cores_each = 1;
  Duration chaos{};
  std::vector<NamedCount> named_resources;
};

/// In `run --web task.yaml` the parser takes the task for the address, which `--web` can do without.
Arguments with_task_after_web(Arguments arguments) {
  if (!arguments.has("--web") || arguments.has("TASK") || arguments.has("COMMAND")) return arguments;
  const std::string word = arguments.required("--web");
  const bool ends_with_port = word.find_first_not_of("0123456789", word.rfind(':') + 1) == std::string::npos;
  if (ends_with_port) return arguments;
  arguments.set("TASK", {word});
  arguments.set("--web", {web_option().implied});
  return arguments;
}

void refuse_any_of(const Arguments& arguments, std::initializer_list<const char*> names, std::string_view reason) {
  for (const char* name : names) {
    if (arguments.has(name)) throw InputError(fmt::format("{} {}", name, reason));
  }
}

/// None if the agents are a named pool's, or on other hosts.
std::optional<LocalPoolOptions> local_pool_options(const Arguments& arguments) {
  if (!arguments.has("--hosts")) refuse_any_of(arguments, {"--dir", "--ssh-config", "--ssh-option"}, "needs --hosts");
  if (arguments.has("--pool")) {
    refuse_any_of(arguments, {"--hosts", "--agents", "--cores", "--chaos", "--pass-env", "--resource", "--disk"},
                  "is for a pool that `run` starts itself; drop it, or --pool and ARTEL_POOL");
    return std::nullopt;
  }
  if (arguments.has("--hosts")) {
    refuse_any_of(arguments, {"--agents", "--chaos"}, "is for agents on this machine; drop it, or --hosts");
    return std::nullopt;
  }
  const std::uint32_t agents = arguments.count("--agents", 1, local_agents_max).value_or(1);
  const std::uint32_t share = std::max(count_cores() / agents, 1U);
  return LocalPoolOptions{.agents = agents,
                          .cores_each = arguments.count("--cores", 1, cores_max).value_or(share),
                          .chaos = arguments.duration("--chaos", chaos_min, duration_max).value_or(Duration{}),
                          .named_resources = named_resources(arguments)};
}

std::vector<std::string> variable_options(const Arguments& arguments, const std::vector<std::string>& secrets) {
  std::vector<std::string> options;
  for (const std::string& name : passed_variables(arguments)) options.push_back("--pass-env=" + name);
  for (const std::string& name : secrets) options.push_back("--secret=" + name);
  return options;
}

/// False if the user interrupted it, and so cancelled it. The task has ended either way. On a pool that outlives us, a
/// hangup leaves it running, and throws Interrupted.
bool post_and_follow(Connection& connection, const Submission& submission, Follower& follower, LogReader* logs,
                     const Arguments& arguments) {
  const bool is_pool_shared = arguments.has("--pool");
  const std::string way_back = fmt::format("`artel wait {0}` follows it, and `artel get {0}` brings its results",
                                           to_string(submission.posting.task));
  bool is_posted = false;
  try {
    const bool has_deadline = submission.graph->task().deadline.has_value();
    const std::vector<AgentInfo> agents = has_deadline ? list_agents(connection) : std::vector<AgentInfo>();
    const Summary posted = post(connection, submission);
    const std::size_t loops = submission.graph->task().loops.size();
    note(fmt::format("posted {} as {}: {}{}", printable(posted.name), to_string(posted.task),
                     counted(posted.subtasks, "subtask"), loops == 0 ? "" : " and " + counted(loops, "loop")));
    is_posted = true;
    // Afterwards there will be no terminal to say it on.
    if (is_pool_shared && terminal_width()) note("it goes on if this terminal closes: " + way_back);
    if (has_deadline)
      note_forecast(forecast_posting(posted, submission.graph, agents,
                                     read_queue(connection, {.task = posted.task, .is_brief = true})));
    follow(connection, follower, arguments, logs);
    return true;
  } catch (const Interrupted& interruption) {
    if (interruption.is_hangup && is_pool_shared) {
      connection.ride_out_outages(false);
      if (!is_posted) post(connection, submission);
      note("the terminal has closed, and the task goes on: " + way_back);
      throw;
    }
    cancel_interrupted(connection, submission);
    while (!follower.ending()) follower.read();
    if (logs != nullptr) logs->read(true);
    return false;
  }
}

ExitCode dry_run(LoadedTask loaded, const Arguments& arguments) {
  const std::vector<Prospect> prospects = foresee(std::move(loaded), arguments);
  arguments.has("--json") ? print_line(prospects_json(prospects)) : print(describe(prospects));
  return ExitCode::success;
}

ExitCode run(const Arguments& typed) {
  const Arguments arguments = with_task_after_web(typed);
  const std::optional<LocalPoolOptions> local = local_pool_options(arguments);
  const std::string folder = output_folder(arguments);
  LoadedTask loaded = load_task(arguments);
  if (arguments.has("--dry-run")) return dry_run(std::move(loaded), arguments);
  const std::vector<std::string> secrets = secrets_of(loaded.task);
  const Resources machine = local ? this_machine(local->cores_each, local->named_resources, secrets) : Resources{};
  if (local) fit_to_this_machine(loaded.task, machine);
  const auto hosts = arguments.has("--hosts") ? fleet_hosts(arguments, loaded.task) : std::vector<FleetHost>();
  if (!hosts.empty()) fit_to_own_pool(loaded.task);
  std::optional<WebPort> port = open_web_port_if_asked(arguments);
  if (!loaded.task.results.empty() || loaded.task.grows()) prepare_results_folder(folder);

  if (const std::optional<std::uint64_t> disk = arguments.size("--disk")) LocalPool::set_disk(*disk);

  Client client(arguments, LocalPool::Purpose::run);
  Connection& connection = client.connection();
  std::optional<LocalAgents> agents;
  std::optional<Fleet> fleet;
  if (local)
    agents.emplace(connection.loop(), share_out(machine, local->agents, loaded.task),
                   variable_options(arguments, secrets));
  if (!hosts.empty()) fleet.emplace(connection, hosts, arguments, loaded.task);
  const Submission submission = ship(connection, std::move(loaded.task), loaded.folder);  // While they start.
  if (local) agents->await_agents(connection);
  if (fleet) fleet->await_agents(submission.graph->task());

  std::optional<DashboardProcess> dashboard;
  if (port) {
    note(fmt::format("dashboard: {}#/task/{}", port->url, to_string(submission.posting.task)));
    dashboard.emplace(std::move(*port), connection.messenger().pool(), arguments);
  }

  const DeferSignals until_cleaned_up;
  Follower follower(connection, {.task = submission.posting.task}, submission.graph);
  // What a one-liner prints may be its only result, and then has stdout to itself.
  const bool shows_logs = arguments.has("COMMAND");
  const bool json = arguments.has("--json");
  const Selection all(follower.view(), std::nullopt);
  LogPrinter printer(all.is_single() ? LogPrinter::Style::bytes : LogPrinter::Style::lines, json);
  LogReader logs(connection, submission.posting.task, follower.view(), all,
                 std::bind_front(&LogPrinter::show, &printer));
  if (local) agents->set_chaos(local->chaos);
  const bool interrupted = !post_and_follow(connection, submission, follower, shows_logs ? &logs : nullptr, arguments);
  local ? agents->stop() : suggest_retries(connection, follower);
  if (fleet) fleet->stop();

  const Status status = follower.status();
  std::string closing = describe_ending(status);
  if (!interrupted) {
    const Delivery delivery = deliver_results(connection, follower, folder);
    closing += "\n" + describe_results(delivery.results.size(), folder);
  }
  agents.reset();
  json || shows_logs ? note(closing) : print_line(closing);
  if (json) print_line(status_json(status));
  if (fleet) fleet->await_departure();
  if (dashboard) dashboard->take_leave();
  return interrupted ? ExitCode::interrupted : exit_code_of(status.summary.state);
}

}  // namespace

Subcommand run_command() {
  Subcommand command{
      "run", "Run a task and get its results; with no pool, on one of its own, kept in .artel",
      "artel run task.yaml --agents 4 --set n=16 -o out",
      posting_options({output_option(),
                       {.name = "--dry-run", .help = "Only say what would run and why, and what would be reused"},
                       verbose_option(),
                       {"--agents", "N", "How many agents to start (default: 1)"},
                       {"--cores", "N", "The cores of each (default: an even share, or all of a host's)"},
                       {"--chaos", "DURATION", "Kill and replace a random agent this often"},
                       {"--disk", "SIZE", "How much .artel keeps of earlier runs, from now on"},
                       resource_option(),
                       pass_env_option(),
                       web_option(),
                       web_token_option(),
                       json_option()}),
      run};
  std::ranges::move(fleet_options(), std::back_inserter(command.options));
  return command;
}

}  // namespace artel::cli
