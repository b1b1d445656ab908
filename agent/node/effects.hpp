#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/journal/cached_runs.hpp"
#include "lib/plan/planners/planners.hpp"
#include "lib/wire/command.hpp"
#include "lib/wire/effects.hpp"
#include "lib/wire/transfer.hpp"

// All that passes between an agent's decisions and its host. Each request is answered exactly once, and never from
// inside the call that made it.
namespace artel {

enum class RunId : std::uint64_t {};

/// What a verifier must know of a run that is for volunteers.
struct Verification {
  double error = 0;
  std::string compare;
  Resources needs;
  std::optional<Duration> estimate;
};

/// Runs a command in a fresh folder and stores its outputs. Answered by RunEnded.
struct StartRun {
  RunId run{};
  TaskId task{};
  SubtaskKey subtask{};
  Claim claim;
  Command command;
  bool is_logged = true;            // What it prints goes to the boards.
  Rare<Verification> verification;  // With this it goes to the verifier, and never to the host.
};

/// Hastens the RunEnded of a run, if that is still to come.
struct StopRun {
  RunId run{};
  bool is_graceful = false;  // It gets its grace to save its checkpoint.
};

/// Stops the processes of every run where they are, or lets them go on. It has no answer.
struct PauseRuns {
  bool paused = false;
};

/// A run has saved its state, which is now in the store. It comes before the run's RunEnded.
struct CheckpointSaved {
  RunId run{};
  Blob blob;
  bool is_directory = false;
  Duration after{};      // From the run's start, without its pauses.
  bool is_whole = true;  // If not, it is only to be deleted.

  ARTEL_FIELDS(run, blob, is_directory, after, is_whole)
};

/// Ends the warm processes that runs of this rule have left. It has no answer.
struct EndWarmProcesses {
  TaskId task{};
  RuleId rule{};
};

enum class RunOutcome : std::uint8_t {
  succeeded,
  failed,  // The command's own doing: its status, a signal, its timeout, an output that it did not make.
  stopped,
  input_lost,    // An input is missing from the store, or damaged and now removed. The command did not start.
  disk_full,     // Before, during or after the command.
  unable,        // The node's doing: it lacks a program or library, or the run's keeper died or could not stage it.
  checkpointed,  // It has saved its state, and asks to be started again.
};

/// The run's processes are gone.
struct RunEnded {
  RunId run{};
  RunOutcome outcome = RunOutcome::failed;
  Duration duration{};
  std::vector<Blob> outputs;             // succeeded: one for each output, now in the store unless it is absent.
  std::vector<InlineFile> inline_files;  // succeeded: the small ones among them.
  std::vector<Piece> pieces;         // succeeded: the files in its listed directories, by path, each now in the store.
  Failure failure;                   // failed, unable.
  std::vector<Digest> lost;          // input_lost.
  Rare<Vote> vote;                   // succeeded, from a verifier.
  Hash128 outside;                   // succeeded: as in a Context...
  std::vector<WrittenFile> written;  // ...and so are these.
  std::string warning;               // succeeded: for the user.
  Few<std::uint32_t> marks;          // succeeded: as in a Context.
  RunUsage usage;

  ARTEL_FIELDS(run, outcome, duration, outputs, inline_files, pieces, failure, lost, outside, written, warning, marks,
               usage)
};

/// Copies a file from another node's store into ours. Answered by Transferred.
struct Fetch {
  TransferId transfer{};
  Blob blob;
  Address from;
  FetchTerms terms;
};

/// Copies a file from our store into the board's. Answered by Transferred.
struct Upload {
  TransferId transfer{};
  Blob blob;
  Address to;
};

/// Verifies a small file and puts it into our store. Answered by Transferred.
struct StoreInline {
  TransferId transfer{};
  InlineFile inline_file;
};

/// Hastens the Transferred of a transfer, if that is still to come.
struct StopTransfer {
  TransferId transfer{};
};

struct Transferred {
  TransferId transfer{};
  TransferOutcome outcome = TransferOutcome::interrupted;
};

/// Comes about once in a heartbeat while there are fetches or uploads, with the bytes that each has moved.
struct TransferProgress {
  std::vector<std::pair<TransferId, std::uint64_t>> transfers;
};

/// A volunteer has uploaded this file into our store.
struct FileArrived {
  Blob blob;
};

/// Checks the seal, fetches the task's graph unless the store has it, and decodes it. Answered by GraphLoaded.
struct LoadGraph {
  SeatId seat{};
  Blob blob;
  Address from;
  TaskId task{};
  std::string seal;
};

struct GraphLoaded {
  SeatId seat{};
  std::shared_ptr<const Graph> graph;  // Null if it failed...
  std::string problem;                 // ...and why.
  bool disk_full = false;
};

/// Looks at the programs and files that these subtasks name, with `confirm_contexts`. Answered by ContextsChecked.
struct CheckContexts {
  SeatId seat{};
  ContextQuery query;
};

struct ContextsChecked {
  SeatId seat{};
  std::vector<Hash128> confirmed;
};

/// Looks whether a command could read these absolute paths. Answered by PathsChecked.
struct CheckPaths {
  SeatId seat{};
  std::vector<std::string> paths;
};

struct PathsChecked {
  SeatId seat{};
  std::vector<bool> present;  // One for each path.
};

/// Looks for a better plan than `search.from`, with `search_plan`. Answered by PlanFound.
struct SearchPlan {
  SeatId seat{};
  planning::Problem problem;
  planning::Search search;
  double ratio_to_beat = 1;  // Of the two plans' lengths.
};

struct PlanFound {
  SeatId seat{};
  std::optional<planning::Plan> plan;
};

/// Deletes these files from the store, then looks whether the disk has room to work in. Answered by RoomMade.
struct MakeRoom {
  std::vector<Digest> expendable;
};

struct RoomMade {
  bool enough = false;
};

/// Deletes these files from the store. It has no answer.
struct Discard {
  std::vector<Digest> digests;
};

/// The first event: the node is measured and listens.
struct Booted {
  std::vector<Blob> stored;  // The oldest first.
};

/// The owner wants the node back. The agent leaves its communities, then asks to Exit.
struct ShutDown {
  bool at_once = false;
};
struct Exit {};

/// The agent has had no seat for a moment: the host may let go of its connections to other agents, and of memory.
struct Rest {};

/// The node's owner began, or ceased, to need it. Only under `OwnerLimits::when_idle`.
struct OwnerSeen {
  bool active = false;
};

/// More GPUs have appeared, as they do when their driver starts after the agent.
struct GpusSeen {
  std::uint32_t count = 0;  // All that it is now to offer.
};

/// How busy the machine is, where 1 is fully. It comes now and then, unasked.
struct LoadSeen {
  double cpu = 0;
  double memory = 0;
  double disk = 0;
  double network = 0;
};

/// A board has said how patient the pool is.
struct TimingChanged {
  Timing timing;
};

using AgentEvent = std::variant<Booted, Received, Closed, Woken, RunEnded, Transferred, GraphLoaded, FileLost, RoomMade,
                                ShutDown, OwnerSeen, LoadSeen, PlanFound, FileArrived, TransferProgress,
                                ContextsChecked, GpusSeen, CheckpointSaved, PathsChecked, BoardsChanged, TimingChanged>;

using AgentEffect =
    std::variant<Send, HangUp, WakeAt, Log, StartRun, StopRun, Fetch, Upload, StoreInline, StopTransfer, LoadGraph,
                 CheckContexts, SearchPlan, MakeRoom, Rest, Exit, EndWarmProcesses, PauseRuns, Discard, CheckPaths>;
using AgentEffects = std::vector<AgentEffect>;

}  // namespace artel
