#include <algorithm>

#include "agent/host/probe/machine.hpp"
#include "agent/host/run/scratch.hpp"
#include "cli/absolute_inputs.hpp"
#include "cli/bridge/requests.hpp"
#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/local_agents.hpp"
#include "cli/local_fit.hpp"
#include "cli/log_printer.hpp"
#include "cli/open_tasks.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/sale.hpp"
#include "lib/client/follower.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"
#include "lib/journal/journals.hpp"
#include "lib/task/limits.hpp"

namespace artel::cli {
namespace {

constexpr Duration pool_look_interval = 2s;
constexpr Duration log_look_interval = 200ms;

/// Follows an open task for a program, which it answers on stdout.
class Bridge {
 public:
  Bridge(Connection& connection, Requests::Options options)
      : connection_(connection),
        task_(options.task.task),
        view_(fetch_graph(connection, options.task)),
        answers_(connection.loop(), connection.messenger().pool(), view_),
        requests_(connection.loop(), connection.messenger().pool(), answers_, std::move(options)) {}

  void serve(bool shows_logs) {
    std::optional<Ending> ending;
    for (TimePoint logs_due = Loop::now(); !ending;) {
      if (Loop::now() >= pool_look_due_) tell_of_the_pool();
      ending = read();
      if (!shows_logs || (!ending && Loop::now() < logs_due)) continue;
      logs_.read(ending.has_value());
      logs_due = Loop::now() + log_look_interval;
    }
    connection_.loop().run_until([this] { return !answers_.is_downloading(); });
    print_line(dump({{"ended", to_string(ending->state)}, {"reason", ending->reason}}));
  }

 private:
  std::optional<Ending> read() {
    Page page = connection_.ask<Page>(Read{.task = task_, .cursors = journals_.cursors(), .wait = true});
    for (Span& span : page.spans)
      journals_.merge(std::move(span), [this](SeatId author, const KeptEntry& entry) { view_.add(author, entry); });
    view_.settle();
    answers_.advance(view_.take_changes());
    if (journals_.mark_superseded()) journals_.drop_superseded(journals_.counts());
    return std::move(page.ending);
  }

  void tell_of_the_pool() {
    const std::vector<AgentInfo> agents = list_agents(connection_);
    std::uint64_t cores = 0;
    for (const AgentInfo& agent : agents) cores += agent.resources.volunteers ? 0 : agent.resources.cores;
    const std::vector<RuleNeeds> needs = answers_.needs();
    std::string lack = needs.empty() ? "" : describe_lack(view_.task(), needs, {}, agents);
    if (lack.empty()) lack = describe_lacked_paths(view_);
    const std::string line = dump({{"task", to_string(task_)}, {"cores", cores}, {"waits", or_null(lack)}});
    if (std::exchange(told_, line) != line) print_line(line);
    pool_look_due_ = Loop::now() + pool_look_interval;
  }

  Connection& connection_;
  TaskId task_;
  Journals journals_;
  View view_;
  const Selection all_{view_, std::nullopt};
  LogPrinter printer_{LogPrinter::Style::lines, true};
  LogReader logs_{connection_, task_, view_, all_, std::bind_front(&LogPrinter::show, &printer_)};
  std::string told_;
  TimePoint pool_look_due_;
  Answers answers_;
  Requests requests_;
};

void serve_a_program(const Arguments& arguments) {
  Client client(arguments, LocalPool::Purpose::run);
  Connection& connection = client.connection();
  Requests::Options options{.folder = arguments.required("--folder")};
  std::optional<LocalAgents> agents;
  if (!arguments.has("--pool")) {
    const std::uint32_t count = arguments.count("--agents", 1, local_agents_max).value_or(1);
    const std::uint32_t cores = arguments.count("--cores", 1, cores_max).value_or(std::max(count_cores() / count, 1U));
    options.machine = this_machine(cores, {}, arguments.all("--secret"));
    std::vector<std::string> words;
    for (const std::string& name : secret_variables(arguments)) words.push_back("--secret=" + name);
    const std::vector<Resources> offers = share_out(*options.machine, count, {});
    options.machine->memory = offers.front().memory;
    agents.emplace(connection.loop(), offers, std::move(words)).await_agents(connection);
  }

  const DeferSignals until_cancelled;
  Task header{.name = arguments.required("--name"), .has_fixed_pool = agents.has_value()};
  header.priority = arguments.integer("--priority", -priority_max, priority_max).value_or(0);
  options.task = post_open_task(connection, header, idle_limit_default);
  connection.ride_out_outages(true);
  try {
    Bridge(connection, options).serve(arguments.has("--logs"));
  } catch (...) {
    connection.ride_out_outages(false);
    cancel_task(connection, options.task.task);  // Nobody could ever get its values.
    throw;
  }
}

ExitCode bridge(const Arguments& arguments) {
  const std::filesystem::path own_folder = arguments.required("--own-folder");
  try {
    serve_a_program(arguments);
  } catch (const std::runtime_error& error) {
    print_line(dump({{"error", error.what()}}));
    return ExitCode::failed;
  } catch (const ProgramGone&) {
    remove_tree(own_folder);
  } catch (const OutputClosed&) {
    remove_tree(own_folder);
  }
  return ExitCode::success;
}

}  // namespace

Subcommand bridge_command() {
  return {.name = "bridge",
          .options = {{.name = "--name", .value = "NAME", .required = true},
                      {.name = "--folder", .value = "DIR", .required = true},
                      {.name = "--own-folder", .value = "DIR", .required = true},
                      {"--priority", "N"},
                      {"--agents", "N"},
                      {"--cores", "N"},
                      {.name = "--secret", .value = "NAME", .repeats = true},
                      {"--logs"}},
          .run = bridge};
}

}  // namespace artel::cli
