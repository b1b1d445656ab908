#include "agent/host/run/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/error.hpp"
#include "lib/base/paths.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// /run and /var stay out: a socket in them would reach the machine's services even with no network.
constexpr std::string_view system_folders = "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys";

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Empty if there is no such file.
fs::path resolved(const fs::path& path) {
  std::error_code absent;
  return fs::canonical(path, absent);
}

std::string find_bubblewrap() {
  for (const std::string& folder : split(own_variable("PATH"), ":")) {
    const fs::path program = fs::absolute(folder) / "bwrap";
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  throw InputError("--sandbox needs bubblewrap, and there is no `bwrap` in PATH; install the package bubblewrap");
}

/// By place in the sandbox: the real folder that shows there, or none for an empty one. Parents come first.
using Mounts = std::map<fs::path, fs::path>;

Mounts mounts_to_show(const std::vector<fs::path>& extra) {
  Mounts shown;
  for (const std::string& folder : split(system_folders, " ")) {
    if (fs::exists(folder)) shown[folder] = resolved(folder);
  }
  for (const fs::path& folder : extra) {
    if (!fs::is_directory(folder)) throw InputError(fmt::format("--sandbox-show: '{}' is no folder", folder.native()));
    shown[(fs::absolute(folder) / "").lexically_normal().parent_path()] = resolved(folder);
  }
  return shown;
}

/// Covers the secret wherever it would show, which through a link such as /lib can be in several places.
void hide(Mounts& mounts, const fs::path& secret, std::string_view what) {
  for (const auto& [place, real] : Mounts(mounts)) {
    if (real.empty() || !is_within(secret.native(), real.native())) continue;
    if (secret == real) {
      throw InputError(fmt::format("--sandbox cannot both show '{}' and hide it as {}; give that a folder of its own",
                                   place.native(), what));
    }
    mounts[place / secret.lexically_relative(real)].clear();
  }
}

Sandbox lay_out(const SandboxPlaces& places) {
  Mounts mounts = mounts_to_show(places.shown);
  hide(mounts, resolved(own_variable("HOME")), "the home folder");
  hide(mounts, resolved(places.dir), "the agent's --dir");
  hide(mounts, resolved(places.pool_file).parent_path(), "the place of the pool file");
  hide(mounts, resolved(fs::absolute(places.pool_file).parent_path()), "the place of the pool file");
  Sandbox sandbox{find_bubblewrap()};
  for (const auto& [place, real] : mounts) {
    append(sandbox.view, real.empty() ? Words{"--tmpfs", place} : Words{"--ro-bind", real, place});
    real.empty() ? sandbox.covered.push_back(place) : sandbox.shown.push_back(real);
    if (real.empty()) sandbox.secrets.push_back(resolved(place));
  }
  append(sandbox.view, {"--proc", "/proc", "--dev", "/dev"});
  return sandbox;
}

Descriptor memory_file() { return Descriptor(checked(memfd_create("artel", MFD_CLOEXEC), "make a file in memory")); }

/// Options go through a file, since the command's variables are among them and anybody can read a command line.
Spawned spawn_bubblewrap(const Sandbox& sandbox, const Words& options, const Words& command, const Launch& streams) {
  std::string bytes;
  for (const std::string& option : options) bytes.append(option.c_str()).push_back('\0');  // A NUL starts no option.
  const Descriptor file = memory_file();
  if (pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return {.error = ENOMEM};

  // With --die-with-parent, what the command has left writing would be killed as it exits.
  Words arguments = split("bwrap --unshare-all --cap-drop ALL --new-session --args", " ");
  append(arguments, {std::to_string(channel_descriptor), "--"});
  append(arguments, command);
  // With no environment: bubblewrap itself starts outside, where it must not obey a task's LD_PRELOAD.
  return spawn({.program = sandbox.program,
                .arguments = arguments,
                .input = streams.input,
                .output = streams.output,
                .errors = streams.errors,
                .channel = file.get()});
}

std::string remedy_for(const Sandbox& sandbox, const fs::path& machine_root) {
  if (read_text(machine_root / "proc/sys/kernel/apparmor_restrict_unprivileged_userns") != "1")
    return "it needs a system that lets this user make user namespaces";
  return fmt::format(
      "AppArmor keeps ordinary users from making user namespaces here, so have root write `abi <abi/4.0>, profile "
      "bwrap {} flags=(unconfined) {{ userns, }}` into /etc/apparmor.d/bwrap, and run `systemctl reload apparmor`",
      sandbox.program);
}

void try_out(const Sandbox& sandbox, const fs::path& machine_root) {
  const Descriptor errors = memory_file();
  const Spawned spawned = spawn_bubblewrap(sandbox, sandbox.view, {"/bin/sh", "-c", ":"}, {.errors = {errors.get()}});
  const int status = spawned.error == 0 ? reap(spawned.pid) : -1;
  if (status == 0) return;
  std::string said = read_text(fmt::format("/proc/self/fd/{}", errors.get()));
  if (said.empty()) said = spawned.error != 0 ? std::strerror(spawned.error) : describe_wait_status(status);
  throw InputError(fmt::format("--sandbox: {} does not work here ({}); {}", sandbox.program, said,
                               remedy_for(sandbox, machine_root)));
}

fs::path tmp_beside(const fs::path& folder) { return folder.parent_path() / "tmp"; }
fs::path shm_beside(const fs::path& folder) { return folder.parent_path() / "shm"; }

}  // namespace

Sandbox make_sandbox(const SandboxPlaces& places) {
  Sandbox sandbox = lay_out(places);
  try_out(sandbox, places.machine_root);
  return sandbox;
}

RunFolders prepare_sandbox(const fs::path& empty) {
  const fs::path folder = empty / "work";
  fs::create_directory(folder);
  fs::create_directory(tmp_beside(folder));
  fs::create_directory(shm_beside(folder));
  return {folder, tmp_beside(folder)};
}

Spawned spawn_in(const Sandbox& sandbox, const Launch& launch, bool with_gpus) {
  // All that it can write to is on disk, where it cannot get around the limit on memory.
  Words options{"--bind", tmp_beside(launch.folder), "/tmp"};
  append(options, sandbox.view);
  append(options, {"--bind", shm_beside(launch.folder), "/dev/shm"});
  for (const fs::path& device : with_gpus ? list_folder("/dev") : std::vector<fs::path>{}) {
    if (device.filename().native().starts_with("nvidia")) append(options, {"--dev-bind", device, device});
  }
  append(options, {"--bind", launch.folder, launch.folder, "--chdir", launch.folder, "--remount-ro", "/",
                   "--remount-ro", "/dev"});
  for (const std::string& place : sandbox.covered) append(options, {"--remount-ro", place});
  for (const std::string& setting : launch.environment) {
    const std::size_t equals = setting.find('=');
    append(options, {"--setenv", setting.substr(0, equals), setting.substr(equals + 1)});
  }
  if (launch.channel < 0) return spawn_bubblewrap(sandbox, options, launch.arguments, launch);
  // Bubblewrap has the channel's number for its options, so the channel goes in as stdin.
  Words command{"/bin/sh", "-c", fmt::format(R"(exec "$@" {}<&0 </dev/null)", channel_descriptor), "sh"};
  append(command, launch.arguments);
  return spawn_bubblewrap(sandbox, options, command,
                          {.input = {launch.channel}, .output = launch.output, .errors = launch.errors});
}

bool shows(const Sandbox& sandbox, const fs::path& file) {
  const fs::path real = resolved(file);
  const auto innermost_of = [&](const std::vector<std::string>& folders) {
    std::size_t longest = 0;
    for (const std::string& folder : folders) {
      if (is_within(real.native(), folder)) longest = std::max(longest, folder.size());
    }
    return longest;
  };
  return innermost_of(sandbox.shown) > innermost_of(sandbox.secrets);
}

bool leads_out(const fs::path& folder, const fs::path& path) {
  const Descriptor base(checked(open(folder.c_str(), O_PATH | O_CLOEXEC), "open a command's folder"));
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_BENEATH};
  const Descriptor target(static_cast<int>(syscall(SYS_openat2, base.get(), path.c_str(), &how, sizeof how)));
  return !target && errno != ENOENT;
}

void refuse_links_out(const Command& command, const fs::path& folder) {
  const fs::path inside = fs::canonical(folder);
  for (const std::string& output : command.outputs) {
    if (const fs::path path = inside / output; resolved(path) / "" == path / "") continue;
    // Not even a detour is allowed: outside, another command could change it after this look.
    if (leads_out(inside, output))
      throw Error(fmt::format("its output {} is no file or relative link within its sandbox; make it a copy", output));
  }
}

}  // namespace artel
