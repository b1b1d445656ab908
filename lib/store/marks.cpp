#include "lib/store/marks.hpp"

#include <fcntl.h>

#include <array>
#include <fstream>
#include <string>

#include "lib/net/crypto.hpp"

namespace artel {
namespace {

constexpr std::int64_t mark_modulus = 1'000'000;

std::string read_boot_id() {
  std::string id;
  return std::ifstream("/proc/sys/kernel/random/boot_id") >> id ? id : std::to_string(random_number());
}

std::int64_t digits_of(Mark mark, const Digest& digest) {
  static const std::string boot = read_boot_id();
  if (mark == Mark::none) return 0;
  const std::uint64_t hash = hash_in(digest.prefix(), mark == Mark::synced ? std::string_view() : boot);
  return 1 + static_cast<std::int64_t>(hash % (mark_modulus - 1));
}

}  // namespace

Mark mark_in(const struct stat& status, const Digest& digest) {
  for (const Mark mark : {Mark::verified, Mark::synced}) {
    if (status.st_mtim.tv_nsec % mark_modulus == digits_of(mark, digest)) return mark;
  }
  return Mark::none;
}

Mark mark_on(const std::filesystem::path& file, const Digest& digest) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 ? mark_in(status, digest) : Mark::none;
}

void set_mark(const std::filesystem::path& file, const Digest& digest, Mark mark, FileTime time) {
  using namespace std::chrono;
  const nanoseconds marked =
      floor<milliseconds>(time.time_since_epoch()) - milliseconds(1) + nanoseconds(digits_of(mark, digest));
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {floor<seconds>(marked).count(), (marked % seconds(1)).count()}}};
  ::utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

}  // namespace artel
