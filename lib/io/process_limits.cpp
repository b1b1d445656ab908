#include "lib/io/process_limits.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <mutex>
#include <system_error>
#include <vector>

#include "lib/base/error.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

rlimit descriptor_limit() {
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  return limit;
}

}  // namespace

std::uint64_t descriptors_allowed() { return descriptor_limit().rlim_max; }

void require_descriptors(std::uint64_t needed) {
  const std::uint64_t allowed = descriptors_allowed();
  if (allowed >= needed) return;
  throw Error(fmt::format("only {} files may be open at once; raise `ulimit -n` to {} or more", allowed, needed));
}

void raise_descriptor_limit() {
  rlimit limit = descriptor_limit();
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void require_threads(std::size_t needed) {
  std::mutex all_started;
  std::vector<std::jthread> threads;
  const std::scoped_lock lock(all_started);
  // One more, since a thread still counts for a moment after it has been joined.
  while (threads.size() <= needed) {
    threads.push_back(start_thread([&all_started] { const std::scoped_lock wait(all_started); }));
  }
}

std::jthread start_thread(std::function<void()> work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& error) {
    throw Error("cannot start a thread: " + describe_errno(error.code().value()));
  }
}

}  // namespace artel
