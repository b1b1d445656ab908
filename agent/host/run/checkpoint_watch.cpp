#include "agent/host/run/checkpoint_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "agent/host/run/background.hpp"
#include "agent/host/run/sandbox.hpp"
#include "lib/io/loop.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

/// A command that is failing closes its files, and is gone, within this time.
constexpr Duration time_to_confirm = 250ms;

/// A command that saves all the time has one state in so long copied, and is held up for a tenth of its time at most.
constexpr Duration copy_interval_min = time_to_confirm;
constexpr int copy_times_between_copies = 9;

std::filesystem::path path_to(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

/// A regular file. It is looked at before it is opened, since the command may have put a link to anything there.
Descriptor open_within(const std::filesystem::path& path, const std::string& folder) {
  const Descriptor found(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!found || !std::filesystem::is_regular_file(path_to(found)) ||
      !std::filesystem::read_symlink(path_to(found)).native().starts_with(folder + '/'))
    return {};
  return Descriptor(open(path_to(found).c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

void CheckpointWatch::begin(const Command& command, const RunFolders& folders) {
  end();
  if (command.checkpoint.empty()) return;
  Descriptor events(
      checked(inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "watch a checkpoint (see fs.inotify.max_user_instances)"));
  run_ = Run{folders, std::string(without_slash(command.checkpoint)), std::move(events)};
  if (command.resumes_from) run_->first = command.resumes_from->blob;
  watch_folders();
  checked(run_->parent, "watch a checkpoint");
}

/// Those above its own too, since the command may make that afresh.
void CheckpointWatch::watch_folders() {
  const auto watch = [this](const std::filesystem::path& folder) {
    run_->parent =
        inotify_add_watch(descriptor(), folder.c_str(), IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_ONLYDIR);
  };
  std::filesystem::path folder = run_->folders.work;
  watch(folder);
  for (const std::filesystem::path& name : std::filesystem::path(run_->path).parent_path()) watch(folder /= name);
}

/// Returns whether the checkpoint has changed.
bool CheckpointWatch::read_events() {
  const std::filesystem::path path = run_->folders.work / run_->path;
  Change latest = Change::none;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = read(descriptor(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event;
    for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_ISDIR) != 0) watch_folders();
      if ((event.mask & IN_Q_OVERFLOW) != 0) latest = Change::closed;
      if (event.wd != run_->parent || event.len == 0 || path.filename() != at + sizeof event) continue;
      if ((event.mask & IN_CLOSE_WRITE) != 0) latest = Change::closed;
      std::error_code gone;
      if ((event.mask & IN_MOVED_TO) != 0 || std::filesystem::is_symlink(path, gone)) latest = Change::renamed;
    }
  }
  if (latest != Change::none) run_->change = latest;
  return latest != Change::none;
}

std::optional<TimePoint> CheckpointWatch::next_look() const {
  if (!run_ || run_->is_signalled) return std::nullopt;
  if (run_->unconfirmed) return run_->confirmed_at;
  return run_->change == Change::none ? std::nullopt : std::optional(run_->next_copy);
}

void CheckpointWatch::look() {
  if (!run_) return;
  read_events();
  if (const std::optional<TimePoint> due = next_look(); !due || Loop::now() < *due) return;
  run_->unconfirmed ? report(true) : copy_file();
}

bool CheckpointWatch::is_being_written() const {
  const std::vector paths{run_->path};
  return !BackgroundProbe(run_->folders.work, paths).sample().open_output.empty();
}

void CheckpointWatch::copy_file() {
  const TimePoint start = Loop::now();
  const Descriptor file =
      open_within(run_->folders.work / run_->path, is_sandboxed_ ? run_->folders.work.native() : "");
  // With a lease, whoever opens it for writing waits for us. NFS may deny one although nobody has it open.
  const bool is_closed = file && (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0 || !is_being_written());
  if (read_events()) return;
  const Change change = std::exchange(run_->change, Change::none);
  if (!is_closed) return;

  const auto written = std::filesystem::last_write_time(path_to(file));
  const Duration after = control_.time_running();
  const Blob blob = store_.adopt_file(path_to(file)).blob;
  // The agent deletes what is reported as not whole, and that would be this very copy.
  if (run_->unconfirmed && run_->unconfirmed->blob.digest != blob.digest) report(false);
  run_->unconfirmed = {.blob = blob, .after = after};
  run_->confirmed_at = Loop::now() + time_to_confirm;
  run_->next_copy = Loop::now() + std::max(copy_interval_min, (Loop::now() - start) * copy_times_between_copies);
  if (std::filesystem::last_write_time(path_to(file)) != written) return report(false);
  if (change == Change::renamed) report(true);
}

void CheckpointWatch::copy_directory() {
  const auto& [work, tmp] = run_->folders;
  if (is_sandboxed_) refuse_links_out({.outputs = {run_->path}}, work);
  const Duration after = control_.time_running();
  const Blob blob = store_.adopt_directory(list_directory(work / run_->path, {.copied_from = {work, tmp}}), false).blob;
  run_->unconfirmed = {.blob = blob, .is_directory = true, .after = after};
}

void CheckpointWatch::before_sigterm() {
  if (!run_) return;
  report(true);
  read_events();
  if (run_->change != Change::none) copy_file();
  report(true);
  run_->is_signalled = true;
  run_->was_open_when_signalled = is_being_written();
}

bool CheckpointWatch::was_closed_at_sigterm() const {
  return run_ && !run_->was_open_when_signalled && !std::filesystem::is_directory(run_->folders.work / run_->path);
}

bool CheckpointWatch::save_last(bool is_orderly) {
  if (!run_) return false;
  read_events();
  if (is_orderly && std::filesystem::is_directory(run_->folders.work / run_->path)) {
    copy_directory();
  } else if (is_orderly || run_->change == Change::renamed) {
    copy_file();
  }
  report(is_orderly);
  return run_->has_progressed;
}

void CheckpointWatch::end() {
  if (run_) report(false);
  run_.reset();
}

void CheckpointWatch::report(bool is_whole) {
  std::optional<CheckpointSaved> saved = std::exchange(run_->unconfirmed, std::nullopt);
  if (!saved) return;
  saved->is_whole = is_whole && saved->blob != run_->first;
  run_->has_progressed = run_->has_progressed || saved->is_whole;
  channel_.send(*saved);
}

}  // namespace artel
