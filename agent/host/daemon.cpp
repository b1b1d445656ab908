#include "agent/host/daemon.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <csignal>
#include <cstdlib>
#include <set>

#include "agent/agent.hpp"
#include "agent/community/steward/plan_search.hpp"
#include "agent/host/board_outages.hpp"
#include "agent/host/log_shipper.hpp"
#include "agent/host/probe/load.hpp"
#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/outside.hpp"
#include "agent/host/probe/owner.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/runner.hpp"
#include "agent/host/store_io.hpp"
#include "lib/base/error.hpp"
#include "lib/base/overloaded.hpp"
#include "lib/base/text.hpp"
#include "lib/io/log.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/start_up.hpp"
#include "lib/store/batch_seal.hpp"

namespace artel {
namespace {

/// A shared file system can have petabytes free.
constexpr std::uint64_t default_disk_bytes_max = std::uint64_t{100} << 30U;

constexpr Duration gpu_look_interval = 10s;

/// Its own files count as free, or the budget would shrink at each restart.
std::uint64_t default_disk(const Store& store, const std::vector<Blob>& stored) {
  std::uint64_t room = store.free_bytes();
  for (const Blob& blob : stored) room += blob.size;
  return std::min(room / 4, default_disk_bytes_max);
}

/// Too high a wish is capped and not refused, so that one command line can serve unequal machines.
Resources resources_to_offer(const AgentOptions& options, std::uint32_t gpus) {
  const std::uint64_t memory = memory_bytes(options.machine_root);
  if (options.memory > memory) {
    log(LogLevel::warning, fmt::format("--memory {} is more than this process may use; offering {}",
                                       format_size(*options.memory), format_size(memory)));
  }
  if (options.gpus > gpus) {
    log(LogLevel::warning, fmt::format("--gpus {} is more than {} or /dev/nvidia* shows; offering {}", *options.gpus,
                                       gpus_variable, gpus));
  }
  const std::set<std::string> tags(options.tags.begin(), options.tags.end());
  return {.cores = options.cores ? *options.cores : count_cores(options.machine_root),
          .memory = std::min(memory, options.memory.value_or(memory)),
          .gpus = std::min(gpus, options.gpus.value_or(gpus)),
          .tags = {tags.begin(), tags.end()},
          .named = options.named_resources,
          .features = features_of(options.sandbox ? Engines{} : find_engines(), options.secrets)};
}

std::vector<std::string> gpus_of(const AgentOptions& options) {
  return visible_gpus(options.gpu_devices ? options.gpu_devices->c_str() : std::getenv(gpus_variable),
                      options.machine_root / "dev");
}

Runner::Options runner_options(const AgentOptions& options, const std::vector<std::string>& gpus,
                               const Resources& offered) {
  Runner::Options runner{.dir = std::filesystem::canonical(options.dir),
                         .gpus = gpus,
                         .passed_variables = options.passed_variables,
                         .offered = offered,
                         .secrets = options.secrets};
  if (options.sandbox) {
    runner.sandbox = make_sandbox({.shown = {options.sandbox_shows.begin(), options.sandbox_shows.end()},
                                   .dir = runner.dir,
                                   .pool_file = options.pool_file,
                                   .machine_root = options.machine_root});
  }
  return runner;
}

Timing timing_for(const AgentOptions& options, const Timing& pools = {}) {
  return {options.heartbeat.value_or(pools.heartbeat), options.patience.value_or(pools.patience)};
}

AgentConfig measure_node(const AgentOptions& options, std::uint32_t gpus) {
  return {.name = options.name.empty() ? host_name() : options.name,
          .resources = resources_to_offer(options, gpus),
          .speed = options.speed ? *options.speed : measure_speed(),
          .bytes_per_second = options.link ? static_cast<double>(*options.link) : Offer{}.bytes_per_second,
          .timing = timing_for(options),
          .limits = options.limits,
          .blame_after = options.blame_after,
          .seed = random_number()};
}

/// What the options come to for the holder of a volunteer's credential.
AgentOptions for_volunteer(AgentOptions options, const std::string& credential) {
  if (!options.reach.listen.empty() || !options.reach.advertise.empty())
    throw InputError("a volunteer only dials out; leave out --listen and --advertise");
  if (const RoleOptions& roles = options.roles; roles.verifier || roles.broker || roles.provider || roles.cluster)
    throw InputError("a volunteer hosts no role, and is in no cluster; leave out --role and --cluster");
  if (options.name.empty()) options.name = credential;
  options.reach.no_listen = true;
  options.sandbox = !options.no_sandbox;
  options.roles.volunteer = true;
  return options;
}

std::string describe_start(const StartRun& start) {
  const auto subtask = std::ranges::find(start.command.env, "ARTEL_SUBTASK", &Variable::name);
  return fmt::format("task {}: starting {}", to_string(start.task),
                     subtask == start.command.env.end() ? "a run" : subtask->value);
}

/// Turns what happens on this node into an agent's events, and its effects into deeds.
class Daemon {
 public:
  Daemon(const AgentOptions& options, const Pool& pool)
      : options_(options),
        gpus_(gpus_of(options)),
        config_(measure_node(options, gpus_.size())),
        lock_(options.dir),
        store_(std::filesystem::canonical(options.dir)),
        log_shipper_(loop_, {.agent = config_.name,
                             .boards = pool.boards,
                             .patience = config_.timing.longest_silence(),
                             .send = [this](const Address& board,
                                            LogBatch log_batch) { messenger_.send(board, std::move(log_batch)); },
                             .on_ended = deliverer()}),
        runner_options_(runner_options(options, gpus_, config_.resources)),
        runner_(loop_, runner_options_, std::bind_front(&LogShipper::on_printed, &log_shipper_), deliverer(),
                std::bind_front(&LogShipper::on_ended, &log_shipper_)),
        messenger_(loop_, pool,
                   {.on_received = std::bind_front(&Daemon::on_received, this),
                    .on_closed = std::bind_front(&Daemon::on_closed, this),
                    .on_denied = std::bind_front(&Daemon::on_denied, this),
                    .on_connected = std::bind_front(&Daemon::on_connected, this),
                    .on_boards_changed = std::bind_front(&Daemon::on_boards_changed, this)}),
        store_io_(loop_, messenger_, store_, config_.timing, deliverer(), std::bind_front(&Daemon::allows, this)),
        wake_timer_(loop_, [this] { wake(); }) {
    messenger_.keep_revocations_in(options.dir);
    messenger_.keep_board_changes_in(options.dir);
  }

  void run() {
    loop_.on_signal([this](int signal) { on_signal(signal); });
    boot();
    loop_.run();
    messenger_.flush();
  }

 private:
  void boot() {
    AgentConfig config = config_;
    std::optional<Duration>& limit = config.limits.time_limit;
    Timer out_of_time(loop_, [this] { loop_.stop(); });
    if (limit) out_of_time.set(started_ + *limit);
    const auto address = wait_for_network(loop_, [this] { return open_for_peers(messenger_, options_.reach); });
    if (!address || (limit && (*limit -= Loop::now() - started_) <= 0s)) return loop_.stop();
    config.address = *address;
    config.boards = follow_boards();
    log(LogLevel::info, fmt::format("agent {} is at {}: cores {}, memory {}, speed {}", config.name, config.address,
                                    config.resources.cores, format_size(config.resources.memory), config.speed));
    Booted booted{store_.inventory()};
    if (!config.limits.disk) config.limits.disk = default_disk(store_, booted.stored);
    agent_.emplace(std::move(config), options_.roles);
    look_at_load();
    deliver(std::move(booted));
    if (options_.limits.when_idle) {
      owner_.emplace(loop_, options_.machine_root, [this](bool active) { deliver(OwnerSeen{active}); });
    }
  }

  void wake() {
    look_at_load();
    look_for_gpus();
    deliver(Woken{});
  }

  void look_for_gpus() {
    if (Loop::now() < next_gpu_look_) return;
    next_gpu_look_ = Loop::now() + gpu_look_interval;
    const std::vector<std::string> gpus = gpus_of(options_);
    if (gpus.size() <= gpus_.size()) return;
    while (gpus_.size() < gpus.size()) runner_.add_gpu(gpus_.emplace_back(gpus[gpus_.size()]));
    const auto count = static_cast<std::uint32_t>(gpus.size());
    deliver(GpusSeen{std::min(count, options_.gpus.value_or(count))});
  }

  void look_at_load() {
    if (!agent_) return;
    if (const auto load = load_probe_.look(Loop::now(), agent_->is_working())) deliver(*load);
  }

  void on_signal(int signal) {
    // Only a person's second Ctrl-C cuts the leaving short: tools such as `timeout` send SIGTERM twice.
    if (!agent_) return loop_.stop();
    deliver(ShutDown{.at_once = std::exchange(leaving_, true) && signal == SIGINT});
  }

  void on_received(Received received) {
    if (received.role == Role::board) outages_.on_heard(received.from);
    log_shipper_.on_received(received);
    if (auto* sync = std::get_if<Sync>(&received.message)) drop_unsigned_batches(*sync);
    if (!std::holds_alternative<LogBatchWritten>(received.message)) deliver(std::move(received));
  }

  /// No command runs here on the word of a board or another agent alone.
  void drop_unsigned_batches(Sync& sync) {
    std::erase_if(sync.spans, [&](const Span& span) {
      try {
        for (const Entry& entry : span.entries) {
          if (const auto* added = std::get_if<Added>(&entry.fact))
            messenger_.signer_of(added->seal, sync.task, sealed_digest(added->batch));
        }
        return false;
      } catch (const InputError& error) {
        denied_(fmt::format("task {}: cannot take what was added to it: {}", to_string(sync.task), error.what()));
        return true;
      }
    });
  }

  void on_closed(const Closed& closed) {
    if (is_board(closed.address)) outages_.on_doubt(closed.address);
    log_shipper_.on_closed(closed.address);
    deliver(closed);
  }

  void on_denied(const Address& peer, const std::string& reason) {
    if (is_board(peer)) throw ConnectionError(reason);
    denied_(reason);
  }

  void on_connected(const Address& peer, const Messenger::Callee& callee) {
    const Timing timing = timing_for(options_, callee.timing);
    if (!is_board(peer) || std::exchange(config_.timing, timing) == timing) return;
    log(LogLevel::info, fmt::format("the heartbeat is now {} and the patience {}, after the board at {}",
                                    format_duration(timing.heartbeat), timing.patience, peer));
    log_shipper_.set_patience(timing.longest_silence());
    store_io_.set_timing(timing);
    deliver(TimingChanged{timing});
  }

  void on_boards_changed() {
    log(LogLevel::info, fmt::format("the pool's boards are now {}", fmt::join(messenger_.pool().boards, ", ")));
    deliver(BoardsChanged{follow_boards()});
  }

  /// Brings the host's parts in line with the pool's boards, and gives those.
  const std::vector<Address>& follow_boards() {
    for (const Address& board : messenger_.pool().boards) {
      if (std::ranges::count(config_.boards, board) == 0) outages_.on_doubt(board);
    }
    for (const Address& board : std::exchange(config_.boards, messenger_.pool().boards)) {
      if (!is_board(board)) outages_.forget(board);
    }
    log_shipper_.set_boards(config_.boards);
    return config_.boards;
  }

  bool is_board(const Address& peer) const { return std::ranges::count(messenger_.pool().boards, peer) > 0; }

  bool allows(const std::string& volunteer, const Blob& blob, bool is_upload) const {
    return agent_ && agent_->allows(volunteer, blob, is_upload);
  }

  std::function<void(AgentEvent)> deliverer() {
    return [this](AgentEvent event) { deliver(std::move(event)); };
  }

  void check(auto request) {
    if (!checker_) checker_.emplace(loop_);
    checker_->compute([this, request = std::move(request)] { return outside_.check(request); }, deliverer());
  }

  void deliver(AgentEvent event) {
    if (!agent_) return;
    if (const auto* received = std::get_if<Received>(&event); received != nullptr && received->role == Role::board) {
      if (!std::exchange(joined_, true)) log(LogLevel::info, joined_remark);
    }
    bool exit = false;
    const Overloaded carry_out{
        [this](Send&& send) { messenger_.send(send.to, send.message); },
        [this](HangUp&& hang_up) {
          if (is_board(hang_up.address)) outages_.on_doubt(hang_up.address);
          messenger_.hang_up(hang_up.address);
        },
        [this](WakeAt&& wake) { wake_timer_.set(wake.time); },
        [](Log&& line) { log(line.level, line.text); },
        [this](StartRun&& start) {
          if (is_logged(LogLevel::debug)) log(LogLevel::debug, describe_start(start));
          log_shipper_.on_started(start);
          runner_.start(std::move(start));
        },
        [this](StopRun&& stop) { runner_.stop(stop); },
        [this](PauseRuns&& pause) { runner_.pause(pause.paused); },
        [this](EndWarmProcesses&& whose) { runner_.end(whose); },
        [this](SearchPlan&& request) {
          if (!searcher_) searcher_.emplace(loop_);
          searcher_->compute([request = std::move(request)] { return search_plan(request); }, deliverer());
        },
        [this](CheckContexts&& request) { check(std::move(request)); },
        [this](CheckPaths&& request) { check(std::move(request)); },
        [this](MakeRoom&& room) {
          runner_.remove_copies_of(room.expendable);
          store_io_.carry_out(std::move(room));
        },
        [this](Discard&& discard) {
          runner_.remove_copies_of(discard.digests);
          store_io_.carry_out(std::move(discard));
        },
        [this](Rest&&) {
          runner_.remove_copies();
          store_io_.remove_unfinished();
          messenger_.hang_up_on_agents();
          malloc_trim(0);
        },
        [&exit](Exit&&) { exit = true; },
        [this](auto&& effect) { store_io_.carry_out(std::forward<decltype(effect)>(effect)); },
    };
    for (AgentEffect& effect : agent_->handle(std::move(event), Loop::now())) std::visit(carry_out, std::move(effect));
    if (!exit) return;
    agent_.reset();
    loop_.stop();
  }

  const TimePoint started_ = Loop::now();
  const AgentOptions& options_;
  std::vector<std::string> gpus_;
  TimePoint next_gpu_look_ = started_ + gpu_look_interval;
  AgentConfig config_;
  StoreLock lock_;
  Store store_;
  Loop loop_;
  LogShipper log_shipper_;
  Runner::Options runner_options_;
  Runner runner_;  // Before the messenger, which raises the limit on open files.
  Messenger messenger_;
  StoreIo store_io_;
  std::optional<Worker> searcher_;  // Most agents never need the thread.
  Environment environment_{options_.passed_variables, options_.sandbox, options_.secrets};
  OutsideProbe outside_{environment_, runner_options_.sandbox};
  std::optional<Worker> checker_;  // Apart, since a file system that hangs may hold it for good.
  LoadProbe load_probe_{options_.machine_root};
  Timer wake_timer_;
  std::optional<Agent> agent_;  // From Booted to Exit.
  bool joined_ = false;
  std::optional<OwnerWatch> owner_;
  bool leaving_ = false;
  BoardOutages outages_{loop_, messenger_.resolver()};
  RareWarning denied_;
};

}  // namespace

void run_agent(const AgentOptions& options) {
  mallopt(M_ARENA_MAX, 1);  // Or what decoding a graph took would stay with its thread, of no use to the loop.
  // Or the memory for a transfer's chunks would go to the kernel and come back, zeroed, over and over.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  for (const std::string& name : options.secrets) {
    if (own_variable(name.c_str()).empty())
      throw InputError(
          fmt::format("--secret {0}: there is no such variable; export {0} before the agent starts", name));
  }
  const Pool pool = load_pool(options.pool_file);
  if (pool.own.role == Role::volunteer) return Daemon(for_volunteer(options, pool.own.name), pool).run();
  require_role(pool, Role::agent);
  Daemon(options, pool).run();
}

}  // namespace artel
