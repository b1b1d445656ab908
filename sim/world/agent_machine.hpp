#pragma once

#include <map>
#include <memory>

#include "agent/agent.hpp"
#include "lib/wire/transfer.hpp"
#include "sim/world/ledger.hpp"
#include "sim/world/machine.hpp"

namespace artel::sim {

/// What is wrong with a node whose agent seems well.
enum class Defect : std::uint8_t {
  none,
  fails_at_once,  // As for a missing module.
  fails_at_the_end,
  cannot_write,  // No run can be staged.
};

/// Hosts the real Agent, with make-believe commands and files.
class AgentMachine : public Machine {
 public:
  AgentMachine(World& world, std::string name, Resources resources, Role role = Role::agent);

  /// On its old folder, unless the disk has been cleared. One that is shutting down starts again once it is gone.
  void start();
  void crash(bool power_cut) override;
  void shut_down();
  void see_owner(bool active);
  /// One that is leaving may still be parking files for later tasks.
  bool is_idle() const { return runs_.empty() && warm_rules_.empty() && (shutting_down_ || !is_transferring()); }

  void on_received(Received received) override { handle(std::move(received)); }
  void on_closed(const Address& closed) override { handle(Closed{closed}); }
  void on_file_lost(const Digest& digest) override { handle(FileLost{digest}); }
  void on_file_arrived(const Blob& blob) override { handle(FileArrived{blob}); }
  bool allows(const std::string& volunteer, const Blob& blob, bool is_upload) const override {
    return agent_->allows(volunteer, blob, is_upload);
  }

  const Resources resources;
  OwnerLimits limits;  // From its next start on.
  RoleOptions roles;   // Likewise.
  bool has_tool = true;
  Defect defect = Defect::none;
  std::uint64_t software = 1;  // Stands for all that its commands see outside their folders.
  std::set<std::string> lacked_paths;
  /// Whether it lies about a run. All who do give the same wrong answer.
  std::function<bool(SubtaskId)> lies;
  /// Searches really run, so they get less than a daemon gives them.
  std::uint64_t search_steps_max = 1'000'000;
  double stated_link = Offer{}.bytes_per_second;  // As with `--link`.
  double stated_speed = 1;                        // What the agent starts from, as with `--speed`.

 private:
  struct Run {
    TaskId task{};
    SubtaskId subtask{};
    std::size_t record = 0;
    std::uint32_t stages = 0;  // That are done.
    Duration paused{};
    Duration delay{};     // The part of its pauses that it has yet to make up for.
    Duration start_up{};  // Work that its next stage has besides its own.
    std::optional<RuleId> warm_rule;
  };

  void handle(AgentEvent event);
  void carry_out(Send& send);
  void carry_out(const HangUp& hang_up);
  void carry_out(const WakeAt& wake);
  void carry_out(const Log& line);
  void carry_out(const StartRun& start);
  void carry_out(const StopRun& stop);
  void carry_out(const PauseRuns& pause);
  void carry_out(const Discard& discard);
  void carry_out(const EndWarmProcesses& whose) { warm_rules_.erase({whose.task, whose.rule}); }
  void carry_out(const Fetch& fetch);
  void carry_out(const Upload& upload);
  void carry_out(const StoreInline& store_inline);
  void carry_out(const StopTransfer& stop);
  void carry_out(const LoadGraph& load);
  void carry_out(const CheckContexts& check);
  void carry_out(const CheckPaths& check);
  void carry_out(const SearchPlan& request);
  void carry_out(const MakeRoom& room);
  void carry_out(const Rest& /*rest*/) {}
  void carry_out(const Exit& exit);

  void request(TransferId transfer, const Exchange::Order& order);
  void report_progress();
  Resources free_resources() const;
  RunRecord& record_of(const Run& run);
  /// False if none is free.
  bool take_warm_process(Run& run, RuleId rule);
  void begin_stage(RunId id);
  void end_stage(RunId id);
  void save_checkpoint(RunId id);
  void finish_run(RunId id);
  void sabotage(RunId id);
  RunEnded make_outputs(const Ledger& ledger, SubtaskId subtask, RunRecord& record);
  void end_run(RunEnded ended);

  std::unique_ptr<Agent> agent_;
  std::map<RunId, Run> runs_;
  std::optional<Duration> paused_since_;
  std::vector<RunId> held_up_;                           // Their stage would have ended, but for the pause.
  std::map<std::pair<TaskId, RuleId>, int> warm_rules_;  // Those that it has processes for, and how many are free.
  std::uint64_t graph_transfer_ = UINT64_MAX;            // Counts down, apart from the agent's own.
  bool is_reporting_progress_ = false;
  bool shutting_down_ = false;
  bool restart_ = false;
};

}  // namespace artel::sim
