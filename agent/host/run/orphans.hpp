#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>

// Ending what commands leave running.
namespace artel {

/// Makes this process the parent of every descendant that loses its own.
void adopt_orphans();

/// Kills and reaps children, and the orphans that this makes, until none is left but the spared ones and those that we
/// may not signal. Needs `adopt_orphans`.
void end_children(const std::function<bool(pid_t)>& is_spared = {});

// What is left when an agent and its keeper are killed together is found by a mark, which is made from the device and
// inode of the agent's folder. The mark is the soft RLIMIT_LOCKS, which Linux does not enforce: unlike a variable, a
// descriptor or a session, it survives `env -i`, closing every file and `setsid`, and unlike a process id it never
// passes to a stranger.

/// Marks this process and all that it starts. It does nothing under a hard limit on locks.
void mark_descendants(const std::filesystem::path& dir);

/// Kills every other process that has the folder's mark. No agent may have keepers on that folder.
void end_orphans(const std::filesystem::path& dir);

}  // namespace artel
