#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/wire/effects.hpp"

// All that passes between a board's decisions and its host. The host stores in the order asked, and answers each
// request exactly once, never from inside the call that made it.
namespace artel {

/// What a board keeps of a task, beside its journals.
struct TaskRecord {
  Posting posting;
  TimePoint posted;  // A board's clock counts from the Unix epoch, so this outlasts a restart.
  std::optional<Ending> ending;
};

/// The first event. Endings come without their manifests.
struct Opened {
  std::vector<TaskRecord> records;
};

/// Makes these files, the record and all spans saved before it survive a power cut. Answered by Committed.
struct Commit {
  TaskRecord record;
  std::vector<Digest> files;
};

/// Unless both `lacking` and `problem` are empty, the record was not written.
struct Committed {
  TaskId task{};
  std::vector<Digest> lacking;
  std::string problem;  // "the board's disk is full"
};

/// Nobody waits for it. A span that cannot be written now is kept, and tried again with the next.
struct SaveSpan {
  TaskId task{};
  Span span;
};

/// Answered by Recalled.
struct Recall {
  TaskId task{};
};

struct Recalled {
  TaskId task{};
  std::vector<Span> spans;  // In the order saved.
  std::vector<ResultFile> manifest;
};

using BoardEvent = std::variant<Opened, Received, Closed, Woken, Committed, Recalled, FileLost>;
using BoardEffect = std::variant<Send, WakeAt, Log, Commit, SaveSpan, Recall>;
using BoardEffects = std::vector<BoardEffect>;

}  // namespace artel
