#include "agent/host/run/background.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/paths.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Between two samples. A daemon's timers take less.
constexpr Duration busy_cpu_min = 20ms;

/// `descriptor` is a link in /proc/PID/fd, whose own mode says how its file was opened.
bool is_open_for_writing(const fs::path& descriptor) {
  struct stat status{};
  return lstat(descriptor.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0;
}

bool is_pipe_with_no_writer(const fs::path& descriptor) {
  std::error_code gone;
  if (!fs::is_fifo(descriptor, gone)) return false;
  const Descriptor pipe(open(descriptor.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  pollfd watch{pipe.get(), POLLIN};
  return poll(&watch, 1, 0) > 0 && (watch.revents & POLLHUP) != 0;
}

}  // namespace

BackgroundProbe::BackgroundProbe(const fs::path& folder, const std::vector<std::string>& outputs)
    : folder_(folder), names_(outputs) {
  std::error_code unreachable;
  for (const std::string& output : outputs)
    outputs_.insert(fs::weakly_canonical(folder / without_slash(output), unreachable));
}

bool BackgroundProbe::is_output(fs::path file) const {
  for (; file.has_relative_path(); file = file.parent_path()) {
    if (outputs_.contains(file)) return true;
  }
  return false;
}

bool BackgroundProbe::uses_folder(const fs::path& proc) const {
  const auto leads_in = [this](const fs::path& link) {
    std::error_code error;
    return is_within(fs::read_symlink(link, error).native(), folder_.native()) || error == std::errc::permission_denied;
  };
  return leads_in(proc / "cwd") || std::ranges::any_of(list_folder(proc / "fd"), leads_in) ||
         read_text(proc / "cmdline").find(folder_.native()) != std::string::npos;
}

BackgroundSample BackgroundProbe::sample() const {
  BackgroundSample sample;
  std::set<pid_t> command_sessions{getsid(0)};
  for (const Descendant& process : list_descendants(getpid())) {
    const fs::path proc = "/proc/" + std::to_string(process.pid);
    const std::optional<ProcessStatus> status = read_process_status(proc);
    if (!status) continue;
    sample.programs.push_back(status->name);
    sample.cpu += status->cpu;
    sample.is_runnable = sample.is_runnable || status->state == 'R' || status->state == 'D';
    sample.is_draining = sample.is_draining || is_pipe_with_no_writer(proc / "fd/0");
    const auto is_in = [line = read_text(proc / "cmdline")](const std::string& name) {
      return line.find(without_slash(name)) != std::string::npos;
    };
    if (status->name == "bwrap") {
      command_sessions.insert(getsid(process.pid));  // The sandbox starts one for the command.
    } else if (!names_.empty()) {
      sample.names_output = sample.names_output || std::ranges::any_of(names_, is_in);
      sample.is_attached = sample.is_attached || command_sessions.contains(getsid(process.pid)) || uses_folder(proc);
    }
    for (const fs::path& descriptor : list_folder(proc / "fd")) {
      std::error_code closed;
      const fs::path file = fs::read_symlink(descriptor, closed);
      if (!is_output(file) || !is_open_for_writing(descriptor)) continue;
      sample.open_output = file.lexically_relative(folder_);
      if (const std::uintmax_t size = fs::file_size(descriptor, closed); !closed) sample.output_bytes += size;
    }
  }
  return sample;
}

BackgroundJudge::Verdict BackgroundJudge::judge(const BackgroundSample& sample, TimePoint now) {
  const bool has_changed = sample.output_bytes != last_.output_bytes || sample.programs != last_.programs;
  if (sample.is_runnable || has_changed || sample.cpu - last_.cpu >= busy_cpu_min) last_busy_ = now;
  last_ = sample;
  if (!sample.open_output.empty()) {
    if (now - last_busy_ < (sample.is_draining ? filter_idle_time_max : writer_idle_time_max)) return Verdict::writing;
    return sample.is_draining ? Verdict::stalled : Verdict::overdue;
  }
  const bool is_idle = now - last_busy_ >= idle_time_max;
  if (is_idle && !sample.names_output && !sample.is_attached) return Verdict::daemons;
  if (!is_idle && sample.is_draining) return Verdict::writing;
  return now - exit_ < busy_time_max ? Verdict::unclear : Verdict::overdue;
}

}  // namespace artel
