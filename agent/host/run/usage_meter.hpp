#pragma once

#include <sys/types.h>

#include <optional>

#include "lib/journal/entry.hpp"

namespace artel {

/// The CPU time and the bytes of a command's runs, by the kernel's counts for this process's reaped children.
class UsageMeter {
 public:
  void begin();
  /// `survivor` is the command's process, if it goes on to serve another run. This leaves out the memory.
  RunUsage end(std::optional<pid_t> survivor);

 private:
  RunUsage of_children_;
  RunUsage of_survivor_;
};

/// The most that this process has held. The kernel counts that for each of its children too.
std::uint64_t own_peak_memory();

}  // namespace artel
