#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/host/run/channel.hpp"
#include "agent/host/run/run_control.hpp"
#include "agent/host/run/scratch.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// Copies a run's checkpoint into the store whenever it is whole, and tells the agent.
///
/// A file that was renamed into place is whole. One that was written in place is also closed when its writer crashes,
/// so its copy counts only once the run has lived on for a while.
class CheckpointWatch {
 public:
  CheckpointWatch(const Store& store, KeeperChannel& channel, const RunControl& control, bool is_sandboxed)
      : store_(store), channel_(channel), control_(control), is_sandboxed_(is_sandboxed) {}

  /// Call it once the inputs are staged. Nothing else has any effect unless the command has a checkpoint.
  void begin(const Command& command, const RunFolders& folders);

  /// Negative if there is nothing to watch.
  int descriptor() const { return run_ ? run_->events.get() : -1; }
  std::optional<TimePoint> next_look() const;
  void look();

  /// Saves what there is. From here on, that the run is alive proves nothing.
  void before_sigterm();
  /// It was a file, or not there, and nobody was writing it. So the signal itself has not torn it.
  bool was_closed_at_sigterm() const;

  /// Call it when the processes are gone. `is_orderly` says that they left the state whole. Returns whether the run has
  /// saved anything but what it began with.
  bool save_last(bool is_orderly);

  /// Gives up a copy that has yet to count.
  void end();

 private:
  enum class Change : std::uint8_t { none, closed, renamed };
  struct Run {
    RunFolders folders;
    std::string path;  // With no slash at its end.
    Descriptor events;
    std::optional<Blob> first;
    int parent = -1;  // The watch on the folder that holds it.
    Change change = Change::none;
    TimePoint next_copy;
    std::optional<CheckpointSaved> unconfirmed;
    TimePoint confirmed_at;
    bool is_signalled = false;
    bool was_open_when_signalled = false;
    bool has_progressed = false;
  };

  void watch_folders();
  bool read_events();
  bool is_being_written() const;
  void copy_file();
  void copy_directory();
  void report(bool is_whole);

  const Store& store_;
  KeeperChannel& channel_;
  const RunControl& control_;
  bool is_sandboxed_;
  std::optional<Run> run_;
};

}  // namespace artel
