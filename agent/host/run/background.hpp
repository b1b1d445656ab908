#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "lib/base/time.hpp"

// The processes that are still there when a command has exited. The shell does not wait for the `gzip` of
// `tee >(gzip > f)`, which must finish; nor for a daemon, which never will.
namespace artel {

struct BackgroundSample {
  std::vector<std::string> programs;
  std::string open_output;         // One that is open for writing. Empty if none is.
  std::uint64_t output_bytes = 0;  // In all of those.
  bool is_draining = false;        // A process has a pipe for its input, which nobody writes to any more.
  bool names_output = false;       // A command line does, as that of a subshell of the command would.
  bool is_attached = false;        // One could yet write an output: it is in the command's session, or uses its folder.
  bool is_runnable = false;        // One runs, or waits for a core or a disk.
  Duration cpu{};                  // A running total.
};

/// Looks at this process's descendants.
class BackgroundProbe {
 public:
  BackgroundProbe(const std::filesystem::path& folder, const std::vector<std::string>& outputs);
  BackgroundSample sample() const;

 private:
  bool is_output(std::filesystem::path file) const;
  /// `proc` is /proc/PID. True if it cannot be told.
  bool uses_folder(const std::filesystem::path& proc) const;

  std::filesystem::path folder_;
  const std::vector<std::string>& names_;
  std::set<std::filesystem::path> outputs_;  // With their links resolved.
};

/// Decides how long to wait for them.
class BackgroundJudge {
 public:
  static constexpr Duration interval = 100ms;
  /// Once they have been idle so long they are taken for daemons, unless one is attached or names an output...
  static constexpr Duration idle_time_max = 1s;
  /// ...and after this they are overdue, unless they are seen to finish the command's work.
  static constexpr Duration busy_time_max = 5s;
  /// With an output open, they may wait for a network, or be a server with that for its log...
  static constexpr Duration writer_idle_time_max = 10s;
  /// ...but the end of a pipeline is no server, so the run fails if that stalls.
  static constexpr Duration filter_idle_time_max = 60s;

  enum class Verdict : std::uint8_t { writing, unclear, daemons, overdue, stalled };

  explicit BackgroundJudge(TimePoint exit) : exit_(exit), last_busy_(exit) {}
  Verdict judge(const BackgroundSample& sample, TimePoint now);

 private:
  TimePoint exit_;
  TimePoint last_busy_;
  BackgroundSample last_;
};

}  // namespace artel
