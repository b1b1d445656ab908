#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/wire/effects.hpp"
#include "lib/wire/transfer.hpp"

// All that passes between a board's decisions and its host. The host stores in the order asked, and answers each
// request exactly once, never from inside the call that made it.
namespace artel {

/// What a board keeps of a task, beside its journals.
struct TaskRecord {
  Posting posting;
  TimePoint posted;  // A board's clock counts from the Unix epoch, so this outlasts a restart.
  std::optional<Ending> ending;
  std::vector<Blob> shipped;
  market::Sale sale;  // While it is open. Then the ending has it.
};

/// How long a board keeps a task that has ended, unless it is told otherwise.
inline constexpr Duration keep_default = std::chrono::days(30);

/// How many forgotten tasks a board can name. An older one could come back from a board that was down all that time.
inline constexpr std::size_t forgotten_named_max = 100'000;

/// How much of one task's superseded entries a board keeps, for the user's events.
inline constexpr std::size_t history_bytes_default = std::size_t{64} << 20U;

/// What is left of a record that cannot be read.
struct DamagedRecord {
  TaskId task{};
  std::string name;  // May be lost too.
  TimePoint posted;
};

/// The first event. Records come oldest first, and without their shipped files and manifests.
struct Opened {
  std::vector<TaskRecord> records;
  std::vector<TaskId> forgotten;  // Oldest first.
  std::vector<Settlement> settlements;
  std::vector<Reputation> reputations;
  std::vector<DamagedRecord> damaged;
};

/// Makes these files, the record and all spans saved before it survive a power cut. Answered by Committed. A
/// cancellation is written even on a full disk, if without the spans.
struct Commit {
  TaskRecord record;
  std::vector<Digest> files;
};

struct Committed {
  TaskId task{};
  std::vector<Digest> lacking;  // Absent, or damaged and now removed.
  std::string problem;          // "the board's disk is full"

  bool is_written() const { return lacking.empty() && problem.empty(); }
};

/// Nobody waits for it. A span that cannot be written now is kept, and tried again with the next.
struct SaveSpan {
  TaskId task{};
  Span span;
};

/// Looks whether the store has all these files, which a request needs. Answered by FilesChecked.
struct CheckFiles {
  std::vector<Digest> files;
  Received request;
};

struct FilesChecked {
  Received request;
  bool are_all_there = false;
};

/// Makes those of the files that are there, and all spans saved before it, survive a power cut. Then the host sends the
/// answer, or else a refusal.
struct Secure {
  TaskId task{};
  std::vector<Digest> files;
  Send answer;
};

/// Takes the place of all the task's spans so far. Nobody waits for it, and if it cannot be written they stay.
struct ReplaceSpans {
  TaskId task{};
  std::vector<Span> spans;
};

/// Replaces those of the same names. As with a span, nobody waits for it.
struct SaveReputations {
  std::vector<Reputation> reputations;
};

/// Answered by TaskLoaded.
struct LoadTask {
  TaskId task{};
};

enum class Damage : std::uint8_t {
  none,
  journal,  // The spans end before one that cannot be read.
  record,   // Nothing was loaded.
};

struct TaskLoaded {
  TaskId task{};
  std::vector<Span> spans;  // In the order saved.
  std::vector<ResultFile> manifest;
  std::vector<Blob> shipped;
  Damage damage = Damage::none;
};

/// Copies a file from another board's store into ours. Answered by FileCopied.
struct CopyFile {
  TransferId transfer{};
  Blob blob;
  Address from;
};

struct FileCopied {
  TransferId transfer{};
  TransferOutcome outcome = TransferOutcome::interrupted;
};

/// A file that a task had no more use for at that time. If it has been uploaded since, it is somebody else's.
struct Release {
  Digest digest;
  TimePoint time;
};

/// Deletes tasks, and files that are neither `parked` nor named by a record that stays: at once those that were the
/// deleted tasks' or are `released`, and any other once it has long waited for its posting. Nobody waits for it.
struct Sweep {
  std::vector<TaskId> forgotten;
  std::vector<Release> released;
  std::vector<Digest> parked;
  std::vector<Settlement> settlements;  // To be kept for good. No task is deleted before they are safe.
  std::vector<TaskId> reusable;         // Those of the forgotten whose runs may still be reused.
  std::vector<Send> answers;            // For when it is done.
};

/// Looks whether the stored files take more than the budget. Answered by DiskMeasured.
struct MeasureDisk {
  std::uint64_t budget = 0;
  std::vector<TaskId> expendable;  // The first to go first.
};

struct DiskMeasured {
  std::vector<TaskId> surplus;  // The first of the expendable: as many as have to go.
  bool is_enough = true;
};

/// There will be no next beat.
struct Stopping {};

using BoardEvent = std::variant<Opened, Received, Closed, Woken, Committed, TaskLoaded, FileLost, FileCopied,
                                DiskMeasured, BoardsChanged, FilesChecked, Stopping>;
using BoardEffect = std::variant<Send, HangUp, WakeAt, Log, Commit, SaveSpan, ReplaceSpans, LoadTask, CopyFile, Sweep,
                                 SaveReputations, MeasureDisk, KeepFiles, Secure, CheckFiles>;
using BoardEffects = std::vector<BoardEffect>;

}  // namespace artel
