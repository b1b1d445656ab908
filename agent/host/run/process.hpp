#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace artel {

inline constexpr int channel_descriptor = 3;

/// How to start a process. It gets no input, and every signal unblocked and at its default.
struct Launch {
  enum class Leads { group, session };

  std::string program;  // Looked up in our own PATH, unless it has a slash.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::filesystem::path folder;  // Empty for ours.
  Leads leads = Leads::group;
  int output = -1;          // Becomes its stdout. If negative, that is thrown away.
  std::string output_file;  // In `folder`. If given, it is made, and is its stdout instead.
  int errors = 2;           // Becomes its stderr.
  int channel = -1;         // Becomes its `channel_descriptor`, unless negative.
};

struct Spawned {
  pid_t pid = 0;
  int error = 0;  // An errno, if the program did not start.
};

Spawned spawn(const Launch& launch);

/// Makes this process the parent of every descendant that loses its own.
void adopt_orphans();

/// Waits for a child to end, and returns its wait status.
int reap(pid_t child);

/// `exit status 3`, or `killed by signal 11 (Segmentation fault)`.
std::string describe_wait_status(int status);

/// Kills and reaps children, and the orphans that this makes, until none is left but the spared ones and those that we
/// may not signal. Needs `adopt_orphans`.
void end_children(const std::function<bool(pid_t)>& is_spared = {});

}  // namespace artel
