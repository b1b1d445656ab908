#pragma once

#include <filesystem>

// Finds what commands left running when their agent and their keeper were killed together.
//
// Each such process has a mark that is made from the device and inode of the agent's folder. The mark is the soft
// RLIMIT_LOCKS, which Linux does not enforce: unlike a variable, a descriptor or a session, it survives `env -i`,
// closing every file and `setsid`, and unlike a process id it never passes to a stranger.
namespace artel {

/// Marks this process and all that it starts. It does nothing under a hard limit on locks.
void mark_descendants(const std::filesystem::path& dir);

/// Kills every other process that has the folder's mark. No agent may have keepers on that folder.
void end_orphans(const std::filesystem::path& dir);

}  // namespace artel
