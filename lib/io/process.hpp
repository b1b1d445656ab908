#pragma once

#include <fcntl.h>
#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

namespace artel {

inline constexpr int channel_descriptor = 3;

/// One of a child's standard streams: a descriptor of ours, or else a file that the child opens.
struct Redirect {
  int descriptor = -1;
  std::string file = "/dev/null";
  int flags = O_RDWR;
};

/// How to start a process.
struct Launch {
  enum class Leads { nothing, group, session };

  std::string program;  // Looked up in our own PATH, unless it has a slash.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::filesystem::path folder;  // Empty for ours. It is entered before any file is opened.
  Leads leads = Leads::group;
  bool resets_signals = true;      // Each is unblocked and at its default.
  bool closes_descriptors = true;  // All but those below.
  Redirect input;
  Redirect output;  // With STDERR_FILENO, it goes where `errors` does.
  Redirect errors{STDERR_FILENO};
  int channel = -1;  // Becomes its `channel_descriptor`, unless negative.
};

struct Spawned {
  pid_t pid = 0;
  int error = 0;  // An errno, if the program did not start.
};

Spawned spawn(const Launch& launch);

/// As `Launch::environment` takes it.
std::vector<std::string> own_environment();

/// Waits for a child to end, and returns its wait status.
int reap(pid_t child);

/// `exit status 3`, or `killed by signal 11 (Segmentation fault)`.
std::string describe_wait_status(int status);

}  // namespace artel
