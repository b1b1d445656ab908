#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "agent/host/probe/engines.hpp"
#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/sandbox.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/phrases.hpp"
#include "lib/base/release.hpp"
#include "lib/base/text.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/io/process_limits.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;
using enum Check::State;

/// A board takes three for each agent, and an agent as many for each peer.
constexpr std::uint64_t descriptors_advised = 1024;
constexpr std::uint64_t room_advised = std::uint64_t{1} << 30U;

Check check_size() {
  const std::size_t gpus = visible_gpus(std::getenv(gpus_variable), "/dev").size();
  return {ok, "machine",
          fmt::format("{} has {}, {} and {} for artel {}", host_name(), counted(count_cores(), "core"),
                      format_size(memory_bytes()), counted(gpus, "GPU"), own_release())};
}

Check check_shell() {
  for (const std::string& folder : split(own_variable("PATH"), ":")) {
    if (access((folder + "/bash").c_str(), X_OK) == 0) return {ok, "shell", folder + "/bash"};
  }
  return {problem, "shell", "bash is not on the PATH; install it, or give every task another `shell`"};
}

Check check_descriptors() {
  const std::uint64_t allowed = descriptors_allowed();
  if (allowed >= descriptors_advised) return {ok, "open files", fmt::format("up to {}", allowed)};
  return {allowed < descriptors_min ? problem : warning, "open files",
          fmt::format("up to {}; raise `ulimit -Hn` to {} at least", allowed, descriptors_advised)};
}

/// Where it would be made, if it does not exist.
fs::path nearest_to(fs::path folder) {
  std::error_code unknown;
  for (folder = fs::absolute(folder).lexically_normal(); !fs::exists(folder, unknown) && folder.has_relative_path();)
    folder = folder.parent_path();
  return folder;
}

Check check_folder(const std::string& subject, const fs::path& folder, const std::string& remedy) {
  const auto found = [&](Check::State state, const std::string& what) {
    return Check{state, subject, fmt::format("{} {}{}", folder.native(), what, state == ok ? "" : "; " + remedy)};
  };
  if (const int error = try_writing(folder)) return found(problem, "takes no file: " + describe_errno(error));
  struct statfs disk = {};
  statfs(folder.c_str(), &disk);
  const std::uint64_t room = fs::space(folder).available;
  if ((disk.f_flags & ST_NOEXEC) != 0) return found(warning, "is mounted noexec, so no script can run from there");
  if (room < room_advised) return found(warning, fmt::format("has only {} free", format_size(room)));
  if (disk.f_type == NFS_SUPER_MAGIC) return found(warning, "is on NFS, which makes short subtasks slow");
  return found(ok, fmt::format("has {} free", format_size(room)));
}

Check check_engines() {
  const Engines engines = find_engines();
  const auto or_none = [](const fs::path& program) { return program.empty() ? "nothing" : program.native(); };
  return {ok, "software",
          fmt::format("`conda` would use {}, and `container` {}", or_none(engines.conda),
                      or_none(engines.apptainer.empty() ? engines.oci : engines.apptainer))};
}

Check check_sandbox() try {
  const TemporaryFolder folder;
  make_sandbox({.dir = folder.path(), .pool_file = folder.path() / "none", .machine_root = "/"});
  return {ok, "sandbox", "--sandbox works"};
} catch (const std::runtime_error& error) {
  return {warning, "sandbox", fmt::format("only --sandbox and volunteers need it: {}", error.what())};
}

}  // namespace

std::vector<Check> check_machine(const fs::path& dir) {
  const std::string tmp = own_variable("TMPDIR");
  return {check_size(),
          check_shell(),
          check_descriptors(),
          check_folder("folder", nearest_to(dir), "give a daemon another --dir"),
          check_folder("temporary files", tmp.empty() ? "/tmp" : tmp, "set TMPDIR to another folder"),
          check_engines(),
          check_sandbox()};
}

}  // namespace artel::cli
