#include "cli/fleet/fleet.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/system_files.hpp"
#include "cli/local_agents.hpp"
#include "cli/local_pool.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"
#include "lib/io/process_limits.hpp"
#include "lib/store/files.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t fleet_hosts_max = 256;
/// Two streams and a log, and the board's three.
constexpr std::uint64_t descriptors_per_host = 6;
/// What the other hosts get once the first has joined. One that comes later gets its share by a reshuffle.
constexpr Duration gathering_patience = 2s;
constexpr Duration quiet_departure_time = 3s;

/// `ssh://me@ann:2222` is `ann`.
std::string name_in(std::string destination) {
  const bool is_url = destination.starts_with("ssh://");
  if (is_url) destination.erase(0, destination.find('/') + 2);
  destination.erase(0, destination.rfind('@') + 1);
  const std::size_t colon = destination.rfind(':');
  if (is_url && colon != std::string::npos && !destination.ends_with(']')) destination.erase(colon);
  std::erase(destination, '/');
  return destination;
}

/// `[CORES/]HOST`, where `:` is this machine.
FleetHost read_host(std::string word, const Arguments& arguments) {
  Arguments cores = arguments;
  if (const std::size_t end = word.find_first_not_of("0123456789");
      end > 0 && end != std::string::npos && word[end] == '/') {
    cores.set("--cores", {word.substr(0, end)});
    word.erase(0, end + 1);
  }
  if (checked_hosts({word}).empty()) throw InputError("--hosts: a number of cores needs a host after it, as in 4/ann");
  FleetHost host{.name = word == ":" ? host_name() : name_in(word)};
  if (word != ":") host.destination = word;
  // Its board is on loopback, from which it would conclude that its peers are too.
  host.options = {"--name=" + host.name, "--tag=" + host.name, "--listen=0.0.0.0", "--grace=0"};
  if (const auto count = cores.count("--cores", 1, cores_max))
    host.options.push_back(fmt::format("--cores={}", *count));
  return host;
}

FleetPlan plan_for(const Arguments& arguments, const Task& task, std::size_t hosts) {
  require_descriptors(descriptors_min + (descriptors_per_host * hosts));
  const FileReader program(own_program);
  // A shared connection would keep the tunnel after we have gone, and a quiet ssh would not name its port.
  FleetPlan plan{.ssh = ssh_words(arguments, {"ControlPath=none", "LogLevel=INFO", "ClearAllForwardings=no",
                                              "ExitOnForwardFailure=no"}),
                 .script = attachment_script(arguments.text("--dir").value_or("."), program.size()),
                 .program = program.read_at(0, program.size()),
                 .pool = load_pool(LocalPool::pool_file(Role::agent)),
                 .secrets = secrets_of(task)};
  for (const std::string& name : passed_variables(arguments)) {
    if (const char* value = std::getenv(name.c_str())) plan.variables.emplace_back(name, value);
  }
  LocalPool::clear_agents_logs();
  return plan;
}

}  // namespace

std::vector<Option> fleet_options() {
  return {{.name = "--hosts",
           .value = "HOST,...",
           .help = "Start the agents there, over ssh; 4/HOST lends 4 cores, and : is this machine",
           .repeats = true},
          {"--dir", "DIR", "With --hosts, where each keeps its files meanwhile (default: the home folder)"},
          ssh_config_option(),
          ssh_setting_option()};
}

std::vector<FleetHost> fleet_hosts(const Arguments& arguments, const Task& task) {
  Words typed;
  for (const std::string& list : arguments.all("--hosts"))
    std::ranges::move(split(list, ", \t\n"), std::back_inserter(typed));
  std::vector<FleetHost> hosts;
  for (const std::string& word : checked_hosts(typed)) hosts.push_back(read_host(word, arguments));
  if (hosts.empty()) throw InputError("--hosts: name at least one, as in --hosts ann,bob");
  if (hosts.size() > fleet_hosts_max)
    throw InputError(fmt::format("--hosts takes up to {}; for more, see `artel launch ssh`", fleet_hosts_max));

  const std::vector<std::string> secrets = secrets_of(task);
  const std::vector<Resources> offers = share_out({.named = named_resources(arguments)}, hosts.size(), task);
  for (auto offer = offers.begin(); FleetHost & host : hosts) {
    for (const auto& [name, count] : (offer++)->named)
      host.options.push_back(fmt::format("--resource={}={}", name, count));
    for (const std::string& name : passed_variables(arguments)) {
      if (std::ranges::count(secrets, name) > 0)
        throw InputError(
            fmt::format("{} is a secret, which never travels; set it on the hosts, and drop --pass-env", name));
      host.options.push_back("--pass-env=" + name);
    }
  }
  return hosts;
}

void Fleet::Tally::take(const HostKeeper::News& news) {
  using enum HostKeeper::News::Kind;
  if (news.kind == joined || news.kind == unusable) --pending;
  if (news.kind == joined && !first_joined) first_joined = Loop::now();
  if (news.kind == unusable) note(printable(fmt::format("cannot use {}: {}", news.host, news.cause)));
  if (news.kind == lost)
    note(printable(fmt::format("lost the host {}, and will try it again: {}", news.host, news.cause)));
  if (news.kind == back) note(printable(fmt::format("the host {} is back", news.host)));
}

Fleet::Fleet(Connection& connection, const std::vector<FleetHost>& hosts, const Arguments& arguments, const Task& task)
    : connection_(connection),
      tally_(std::make_shared<Tally>(Tally{.pending = hosts.size()})),
      keeper_(
          plan_for(arguments, task, hosts.size()), hosts,
          {.on_news = [&loop = connection.loop(), tally = tally_](
                          HostKeeper::News news) { loop.post([tally, news = std::move(news)] { tally->take(news); }); },
           .on_all_gone = [&loop = connection.loop(),
                           tally = tally_] { loop.post([tally] { tally->are_all_gone = true; }); }}) {}

void Fleet::await_agents(const Task& task) {
  Loop& loop = connection_.loop();
  const auto is_settled = [this] { return tally_->pending == 0; };
  loop.run_until([&] { return is_settled() || tally_->first_joined; });
  if (!tally_->first_joined)
    throw ConnectionError("no host can be used; `ssh HOST true` must work with no question asked");
  loop.run_for(gathering_patience, is_settled);
  for (;; connection_.pause()) {
    const bool was_settled = is_settled();
    const std::vector<AgentInfo> agents = list_agents(connection_);
    const std::string misfit = describe_misfit(task, needs_in_use(task), agents);
    if (misfit.empty()) return;
    if (!was_settled) continue;
    if (agents.empty()) throw ConnectionError("every host was lost before the task began; see .artel/logs/agents");
    throw InputError(misfit + "; add a host that does");
  }
}

void Fleet::await_departure() try {
  const auto are_gone = [this] { return tally_->are_all_gone; };
  connection_.loop().run_for(quiet_departure_time, are_gone);
  if (!are_gone())
    note("waiting for the hosts to send what a next run could reuse, and to clear up; Ctrl-C skips that");
  connection_.loop().run_until(are_gone);
} catch (const Interrupted&) {
  note("the hosts clear up by themselves");
}

}  // namespace artel::cli
