#pragma once

#include <sys/stat.h>

#include <chrono>

#include "lib/base/hash.hpp"

namespace artel {

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

inline FileTime to_file_time(const timespec& time) {
  return FileTime(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

/// Changes with any write in a later tick of the file system's clock, since nobody can set the time of a change. It
/// is the same on every machine that shares the file system.
inline Hash128 stamp_of(const struct stat& status) {
  Hash128 stamp = Hash128{} + status.st_ino;
  for (const std::int64_t number :
       {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec})
    stamp = hash_in(stamp, Hash128{} + static_cast<std::uint64_t>(number));
  return stamp;
}

}  // namespace artel
