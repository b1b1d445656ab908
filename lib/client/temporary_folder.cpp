#include "lib/client/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "lib/base/text.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_prefix = ".artel-";
constexpr std::string_view partial_pattern = ".artel-XXXXXX";
/// For a folder whose maker died before it had a lock, or whose file system has no locks.
constexpr std::chrono::seconds unlocked_age_max = std::chrono::days(1);

bool is_abandoned(const fs::path& folder) {
  const std::string name = folder.filename();
  struct stat status{};
  if (!name.starts_with(partial_prefix) || name.size() != partial_pattern.size() ||
      lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
    return false;
  }
  const Descriptor lock(open((folder / "lock").c_str(), O_RDWR | O_CLOEXEC));
  return lock ? flock(lock.get(), LOCK_EX | LOCK_NB) == 0 : time(nullptr) - status.st_mtime > unlocked_age_max.count();
}

void remove_abandoned(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; is_abandoned(entry->path())) fs::remove_all(entry->path(), ignored);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  remove_abandoned(parent);
  std::string name = parent / partial_pattern;
  const std::string action = "write in " + printable(parent.native());
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, action);
  folder_ = name;
  // It gets its name only once it is held, so that nobody finds it free.
  const fs::path partial = new_path();
  lock_ = Descriptor(open(partial.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (flock(lock_.get(), LOCK_EX) == 0) rename(partial.c_str(), (folder_ / "lock").c_str());
}

TemporaryFolder::~TemporaryFolder() {
  lock_.close();  // NFS would keep an open file, and with it the folder.
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace artel
