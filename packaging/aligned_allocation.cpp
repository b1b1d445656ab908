// libzmq asks for an aligned block of 16 KiB for each queue of each connection. glibc's posix_memalign looks only at
// free blocks with room to spare, and so never at the one that the last connection left (its bug 14581). Without this,
// a daemon's heap grows with each peer that comes and goes.
#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap sets these names.
extern "C" int __real_posix_memalign(void** block, std::size_t alignment, std::size_t size);

extern "C" int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  *block = std::malloc(size);
  if (*block != nullptr && reinterpret_cast<std::uintptr_t>(*block) % alignment == 0) return 0;
  std::free(*block);
  return __real_posix_memalign(block, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
