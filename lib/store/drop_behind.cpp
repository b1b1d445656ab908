#include "lib/store/drop_behind.hpp"

#include <fcntl.h>
#include <sys/mman.h>

namespace artel {
namespace {

constexpr std::uint64_t stretch_bytes = std::uint64_t{8} << 20U;
/// So many stay in the cache for those whom the file is passed on to.
constexpr std::uint64_t cached_stretches = 3;
/// More could fill the disk's queue, and then we would wait.
constexpr std::uint64_t started_stretches_max = 6;

off_t start_of(std::uint64_t stretch) { return static_cast<off_t>(stretch * stretch_bytes); }

}  // namespace

void DropBehind::on_grown(std::uint64_t size) {
  const std::uint64_t whole = size / stretch_bytes;
  if (started_ == whole) return;
  while (dropped_ < started_ && dropped_ + cached_stretches < whole && drop(dropped_)) ++dropped_;
  for (; started_ < whole && started_ < dropped_ + started_stretches_max; ++started_)
    ::sync_file_range(file_, start_of(started_), stretch_bytes, SYNC_FILE_RANGE_WRITE);
}

/// False while the disk has not taken it.
bool DropBehind::drop(std::uint64_t stretch) const {
  ::posix_fadvise(file_, start_of(stretch), stretch_bytes, POSIX_FADV_DONTNEED);
  void* const page = ::mmap(nullptr, 1, PROT_READ, MAP_SHARED, file_, start_of(stretch) + (start_of(1) / 2));
  if (page == MAP_FAILED) return false;
  unsigned char is_cached = 1;
  ::mincore(page, 1, &is_cached);
  ::munmap(page, 1);
  return (is_cached & 1U) == 0;
}

}  // namespace artel
