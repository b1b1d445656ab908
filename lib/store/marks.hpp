#pragma once

#include <filesystem>

#include "lib/base/blob.hpp"
#include "lib/store/file_stamp.hpp"

// A stored file says in the last six digits of its time whether it has been verified, so that no later process need
// read it again for that. Any write replaces those digits. A file system that does not keep them has no marks.
namespace artel {

enum class Mark : std::uint8_t {
  none,
  verified,  // It counts only until the machine stops, since the bytes may not have reached the disk.
  synced,
};

Mark mark_in(const struct stat& status, const Digest& digest);
/// None if the file is absent.
Mark mark_on(const std::filesystem::path& file, const Digest& digest);

/// Dates the file up to 2 ms before `time`.
void set_mark(const std::filesystem::path& file, const Digest& digest, Mark mark,
              FileTime time = std::chrono::system_clock::now());

}  // namespace artel
