#include "agent/host/run/children.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "agent/host/probe/system_files.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/process.hpp"

namespace artel {

void adopt_orphans() { checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"); }

void end_children(const std::function<bool(pid_t)>& is_spared) {
  const pid_t self = getpid();
  std::vector<pid_t> killed;
  do {
    killed.clear();
    // A child stays listed until it is reaped. So while any descendant lives, this finds at least one.
    for (const ProcessStatus& child : list_processes()) {
      if (child.parent != self || (is_spared && is_spared(child.pid))) continue;
      // A group dies in one step, so nothing in it can fork its way out.
      if (child.group > 1 && child.group != getpgrp()) kill(-child.group, SIGKILL);
      if (kill(child.pid, SIGKILL) == 0) killed.push_back(child.pid);
    }
    for (const pid_t child : killed) reap(child);
  } while (!killed.empty());
}

}  // namespace artel
