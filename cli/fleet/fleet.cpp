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
constexpr Duration quiet_waiting_time = 3s;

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

/// ssh would say only that it cannot resolve these.
void refuse_common_slips(const std::string& word) {
  const auto refuse = [&word](std::string_view advice) {
    throw InputError(fmt::format("--hosts: '{}' is not a host; {}", word, advice));
  };
  if (word.starts_with('@') || word.ends_with(".txt")) refuse("for a list in a file, write \"$(cat FILE)\"");
  if (word == ":" || word.starts_with("ssh://")) return;
  if (std::ranges::count(word, ':') == 1) refuse("write ssh://HOST:PORT for a port, and N/HOST for cores");
  if (word.find('[') != std::string::npos) refuse("name each, as \"$(echo node{1..3})\" does");
}

/// `[CORES/]HOST`, where `:` is this machine.
FleetHost read_host(std::string word, const Arguments& arguments) {
  std::optional<std::uint32_t> cores = arguments.count("--cores", 1, cores_max);
  const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size() - 1);
  if (digits > 0 && word[digits] == '/') {
    Arguments typed;
    typed.set("--hosts", {word.substr(0, digits)});
    cores = typed.count("--hosts", 1, cores_max);
    word.erase(0, digits + 1);
  }
  if (checked_hosts({word}).empty()) throw InputError("--hosts: a number of cores needs a host after it, as in 4/ann");
  refuse_common_slips(word);
  FleetHost host{.name = word == ":" ? host_name() : name_in(word)};
  if (word != ":") host.destination = word;
  // Its board is on loopback, from which it would conclude that its peers are too.
  host.options = {"--name=" + host.name, "--tag=" + host.name, "--listen=0.0.0.0", "--grace=0"};
  if (cores) host.options.push_back(fmt::format("--cores={}", *cores));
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
  for (const std::string& list : arguments.all("--hosts")) {
    for (const std::string& line : split(list, "\n"))
      std::ranges::move(split(line.substr(0, line.find('#')), ", \t"), std::back_inserter(typed));
  }
  // In `launch ssh`, that letter is ssh's own.
  if (const std::string output = output_folder(arguments);
      std::isupper(output.front()) != 0 && output.find('=') != std::string::npos)
    throw InputError(
        fmt::format("-o names the results' folder; write --ssh-option {0}, or -o ./{0}", printable(output)));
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
  const auto has_an_outcome = [&] { return is_settled() || tally_->first_joined; };
  loop.run_for(quiet_waiting_time, has_an_outcome);
  if (!has_an_outcome())
    note(fmt::format("logging in to {}, and sending each this program, of {}", counted(tally_->pending, "host"),
                     format_size(std::filesystem::file_size(own_program))));
  loop.run_until(has_an_outcome);
  if (!tally_->first_joined) throw ConnectionError("no host can be used");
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
  for (bool is_first = true;; is_first = false) {
    connection_.loop().run_for(quiet_waiting_time, are_gone);
    if (are_gone()) return;
    // The connection to a host that has vanished takes far longer to end than its agent does to be missed.
    std::vector<std::string> names;
    for (const AgentInfo& agent : list_agents(connection_)) names.push_back(agent.name);
    if (names.empty()) return;
    if (is_first)
      note(fmt::format("waiting for {} to send what a next run could reuse; Ctrl-C skips that", abridge(names)));
  }
} catch (const Interrupted&) {
  note("the hosts clear up by themselves");
}

}  // namespace artel::cli
