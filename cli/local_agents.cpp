#include "cli/local_agents.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/orphans.hpp"
#include "agent/host/run/scratch.hpp"
#include "cli/child.hpp"
#include "cli/local_pool.hpp"
#include "cli/output.hpp"
#include "cli/subcommand.hpp"
#include "lib/base/text.hpp"
#include "lib/io/process_limits.hpp"
#include "lib/store/store.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

/// A place is filled no more often than this, so that agents which die at once do not spin.
constexpr Duration refill_interval = 500ms;
/// Between SIGTERM and SIGKILL.
constexpr Duration grace = 3s;
/// In one place, by any signal but SIGKILL. A replacement would only crash for the same cause.
constexpr int crashes_max = 3;
/// For the next agent to reach the board.
constexpr Duration arrival_delay_max = 60s;
/// At the board: its two connections, and a file.
constexpr std::uint64_t descriptors_per_agent = 3;
/// An agent with fewer to spare can dial nobody, and would wait for its inputs for ever.
constexpr std::uint64_t descriptors_per_dial = 4;
constexpr Duration descriptor_check_interval = 2s;

std::string name_of_agent(std::size_t number) { return fmt::format("agent-{}", number); }

/// Each agent finds the files that its namesake made in earlier runs. Those of the rest, killed ones too, go to the
/// first, so that they can still be reused and every replacement starts with nothing.
void inherit_files(std::size_t count) {
  std::set<fs::path> spare;
  fs::create_directories(LocalPool::agents());
  for (const fs::directory_entry& folder : fs::directory_iterator(LocalPool::agents())) spare.insert(folder.path());
  for (std::size_t number = 1; number <= count; ++number) spare.erase(LocalPool::agents() / name_of_agent(number));
  if (spare.empty()) return;

  const fs::path first = LocalPool::agents() / name_of_agent(1);
  const StoreLock lock(first);
  const Store surviving(first);
  for (const fs::path& folder : spare) {
    const StoreLock made(folder);  // An agent may have been killed before it had a store.
    clean_up_after_agent(folder);
    surviving.take_over(Store(folder));
    remove_tree(folder);
  }
}

bool exits_by(const Descriptor& exited, TimePoint deadline) {
  pollfd event{.fd = exited.get(), .events = POLLIN};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline - Loop::now(), {}));
  return poll(&event, 1, static_cast<int>(left.count())) == 1;
}

}  // namespace

void clean_up_after_agent(const fs::path& folder) {
  end_orphans(folder);
  std::ranges::for_each(list_folder(scratch_in(folder)), remove_scratch);
}

std::vector<Resources> share_out(const Resources& machine, std::uint32_t agents, const Task& task) {
  Resources largest;
  for (const auto& [rule, needs] : needs_in_use(task)) {
    const std::vector<std::uint64_t>& larger = task.rules[rule].larger_memory;
    largest.memory = std::max({largest.memory, needs.memory, larger.empty() ? 0 : larger.back()});
    largest.gpus = std::max(largest.gpus, needs.gpus);
    for (const auto& [name, count] : needs.named)
      largest.add({.cores = 0, .named = {{name, count - std::min(count, largest.count_of(name))}}});
  }
  for (const Subtask& subtask : task.subtasks) {
    if (subtask.settings && !subtask.settings->larger_memory.empty())
      largest.memory = std::max(largest.memory, subtask.settings->larger_memory.back());
  }
  Resources left = machine;
  std::vector<Resources> offers;
  for (; agents > 0; --agents) {
    const auto take = [agents](auto& rest, auto need) {
      const auto part = std::max(rest / agents, need <= rest ? need : 0);
      rest -= part;
      return part;
    };
    offers.push_back(
        {.cores = machine.cores, .memory = take(left.memory, largest.memory), .gpus = take(left.gpus, largest.gpus)});
    for (auto& [name, count] : left.named) offers.back().named.push_back({name, take(count, largest.count_of(name))});
  }
  return offers;
}

LocalAgents::LocalAgents(Loop& loop, const std::vector<Resources>& offers, std::vector<std::string> options)
    : loop_(loop),
      agents_(offers.size()),
      options_(std::move(options)),
      random_(static_cast<std::uint64_t>(Loop::now().time_since_epoch().count())),
      checking_(loop, [this] { check_descriptors(); }),
      chaos_(loop, [this] { kill_one(); }) {
  require_descriptors(descriptors_min + (descriptors_per_agent * offers.size()) + offers.front().cores);
  inherit_files(offers.size());
  LocalPool::clear_agents_logs();
  const std::vector<std::string> gpus = visible_gpus(std::getenv(gpus_variable), "/dev");
  for (auto next_gpu = gpus.begin(); const Resources& offer : offers) {
    Place& place = places_.emplace_back(*this);
    place.offer = offer;
    while (place.gpus.size() < offer.gpus && next_gpu != gpus.end()) place.gpus.push_back(*next_gpu++);
    start(place);
  }
  checking_.set_after(descriptor_check_interval);
}

LocalAgents::~LocalAgents() {
  stop();
  const TimePoint deadline = Loop::now() + grace;
  for (Place& place : places_) {
    if (!exits_by(place.exited, deadline)) kill(place.pid, SIGKILL);
    reap(place);
  }
}

void LocalAgents::stop() {
  if (std::exchange(is_stopping_, true)) return;
  checking_.cancel();
  chaos_.cancel();
  places_.remove_if([](const Place& place) { return !place.exited; });
  for (const Place& place : places_) {
    loop_.unwatch(place.exited.get());
    kill(place.pid, SIGTERM);
  }
}

void LocalAgents::await_agents(Connection& connection) const {
  const WhoIsThere question{.at_least = static_cast<std::uint32_t>(places_.size())};
  TimePoint last_arrival = Loop::now();
  for (std::size_t present = 0; present < question.at_least;) {
    const std::size_t now_present = connection.ask<Directory>(question).agents.size();
    if (std::exchange(present, now_present) < now_present) last_arrival = Loop::now();
    if (Loop::now() - last_arrival < arrival_delay_max) continue;
    throw Error(fmt::format("only {} of {} agents have joined, and none for {}; see .artel/logs/agents", present,
                            question.at_least, format_duration(arrival_delay_max)));
  }
}

void LocalAgents::set_chaos(Duration interval) {
  chaos_interval_ = interval;
  chaos_.cancel();
  if (interval > Duration{}) chaos_.set_after(interval);
}

void LocalAgents::start(Place& place) {
  place.name = name_of_agent(++started_);
  std::vector<std::string> words{"agent",
                                 "--pool",
                                 LocalPool::pool_file(Role::agent),
                                 "--dir",
                                 LocalPool::agents() / place.name,
                                 "--name",
                                 place.name,
                                 "--cores",
                                 std::to_string(place.offer.cores),
                                 "--memory",
                                 std::to_string(place.offer.memory),
                                 "--gpu-devices",
                                 place.gpus.empty() ? "none" : fmt::to_string(fmt::join(place.gpus, ",")),
                                 "--listen",
                                 "127.0.0.1",
                                 "--die-with",
                                 std::to_string(getpid())};
  // They share one machine, so measuring their speeds would only find noise. They stop only when the run is over.
  words.insert(words.end(), {"--speed", "1", "--grace", "0", "--park-time", "0"});
  if (const std::optional<std::uint64_t> disk = LocalPool::disk())
    words.push_back(fmt::format("--disk={}", std::max<std::uint64_t>(*disk / 2 / agents_, 1)));
  for (const auto& [name, count] : place.offer.named) words.push_back(fmt::format("--resource={}={}", name, count));
  words.insert(words.end(), options_.begin(), options_.end());
  place.pid = spawn_self(words, LocalPool::log_of(place.name));
  place.exited = Descriptor(checked(static_cast<int>(syscall(SYS_pidfd_open, place.pid, 0)), "watch an agent"));
  place.refill_from = Loop::now() + refill_interval;
  loop_.watch(place.exited.get(), [this, &place] { on_exited(place); });
}

void LocalAgents::on_exited(Place& place) {
  const int status = reap(place);
  const auto code = WIFEXITED(status) ? static_cast<ExitCode>(WEXITSTATUS(status)) : ExitCode::interrupted;
  if (code != ExitCode::success && code != ExitCode::interrupted) {
    throw Error(
        fmt::format("{} gave up; its log ends with: {}", place.name, last_log_line(LocalPool::log_of(place.name))));
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL) {
    if (++place.crashes == crashes_max) {
      throw Error(fmt::format("agents keep crashing; the log of {} ends with: {}", place.name,
                              last_log_line(LocalPool::log_of(place.name))));
    }
    note(fmt::format("{} died of signal {}; see .artel/logs/agents/{}.log", place.name, WTERMSIG(status), place.name));
  }

  place.refill.set(place.refill_from);
}

int LocalAgents::reap(Place& place) {
  loop_.unwatch(place.exited.get());
  place.exited.close();
  int status = 0;
  waitpid(place.pid, &status, 0);
  if (WIFSIGNALED(status)) clean_up_after_agent(LocalPool::agents() / place.name);
  return status;
}

void LocalAgents::check_descriptors() {
  checking_.set_after(descriptor_check_interval);
  const std::uint64_t allowed = descriptors_allowed();
  for (Place& place : places_) {
    const std::size_t open = place.exited ? list_folder(fmt::format("/proc/{}/fd", place.pid)).size() : 0;
    const bool is_out = open + descriptors_per_dial > allowed;
    if (std::exchange(place.was_out_of_descriptors, is_out) && is_out) {
      throw Error(fmt::format("{} needs more than {} open files; raise `ulimit -n`, or use fewer --agents", place.name,
                              allowed));
    }
  }
}

void LocalAgents::kill_one() {
  chaos_.set_after(chaos_interval_);
  Place& victim = *std::next(places_.begin(), static_cast<std::ptrdiff_t>(random_.below(places_.size())));
  if (!victim.exited) return;
  note(fmt::format("  chaos  killing {}", victim.name));
  kill(victim.pid, SIGKILL);
  victim.refill_from = Loop::now();
}

}  // namespace artel::cli
