#include "board/host/kept_files.hpp"

#include <charconv>
#include <fstream>

#include "lib/store/digest.hpp"

namespace artel {

namespace fs = std::filesystem;

void KeptFiles::add(const KeepFiles& files) const {
  std::error_code ignored;
  fs::create_directory(folder_, ignored);
  const fs::path path = folder_ / to_string(files.task);
  std::ofstream list(path, std::ios::app);
  for (const Digest& digest : files.digests) list << '\n' << to_string(digest);
  list.close();
  // The kernel's own clock is coarser than that which dates stored files.
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

void KeptFiles::forget(TaskId task) const {
  std::error_code ignored;
  fs::remove(folder_ / to_string(task), ignored);
}

void KeptFiles::for_each(const std::function<void(TaskId, const Digest&, TimePoint)>& visit) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    std::uint64_t task = 0;
    std::from_chars(name.data(), name.data() + name.size(), task, 16);
    const auto written = std::chrono::file_clock::to_sys(entry.last_write_time(ignored)).time_since_epoch();
    std::ifstream list(entry.path());
    for (std::string line; list >> line;) {
      if (const std::optional<Digest> digest = parse_digest(line))
        visit(TaskId{task}, *digest, TimePoint(std::chrono::duration_cast<Duration>(written)));
    }
  }
}

}  // namespace artel
