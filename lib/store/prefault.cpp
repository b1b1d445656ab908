#include "lib/store/prefault.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lib/io/process_limits.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

constexpr std::uint64_t prefault_step_bytes = std::uint64_t{1} << 20U;
// How far ahead of the writer it stays. It leaves nearer pages to the writer, so that both work and neither waits.
constexpr std::uint64_t lead_bytes_min = 4 * prefault_step_bytes;
constexpr std::uint64_t lead_bytes_max = 32 * prefault_step_bytes;

}  // namespace

Prefault::Prefault(const std::filesystem::path& path, std::uint64_t size)
    : file_(::open(path.c_str(), O_RDWR | O_CLOEXEC)), size_(size) {
  if (!file_ || ::ftruncate(file_.get(), static_cast<off_t>(size)) < 0) fail_to("write", path, errno);
  thread_ = start_thread([this] { run(); });
}

void Prefault::on_grown(std::uint64_t written) {
  written_ = written;
  written_.notify_one();
}

void Prefault::run() const {
  for (std::uint64_t next = 0;;) {
    const std::uint64_t written = written_;
    next = std::max(next, written + lead_bytes_min);
    if (next >= size_) return;
    if (next > written + lead_bytes_max) {
      written_.wait(written);
    } else {
      ::readahead(file_.get(), static_cast<off_t>(next), prefault_step_bytes);
      next += prefault_step_bytes;
    }
  }
}

}  // namespace artel
