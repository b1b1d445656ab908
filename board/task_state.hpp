#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "board/agent_directory.hpp"
#include "board/parked_files.hpp"
#include "board/replication/file_copies.hpp"
#include "lib/journal/journals.hpp"

namespace artel {

/// What a board has on one task. It keeps the journals, and reads nothing in them but the founding, the wanted
/// notice, the batches, what is parked and what is superseded.
class TaskState {
 public:
  enum class Memory : std::uint8_t { on_disk, loading, loaded };

  /// A sale on its way to the disk, and the broker, if any, that waits to hear of it.
  struct Selling {
    market::Sale sale;
    Address broker;
    std::uint64_t number = 0;
  };

  explicit TaskState(TaskRecord record) : record(std::move(record)) {}

  /// Returns what was new in the span, to be saved.
  std::optional<Span> merge(const Span& span);
  /// Only an ended task can be put back on disk.
  void unload();

  TaskId task() const { return record.posting.task; }
  bool is_open() const { return posted && !record.ending && !closing && !selling && memory == Memory::loaded; }
  /// Rises when the task could use somebody that it could not before.
  std::uint64_t demand_revision() const { return demand_revision_; }
  const Demand& demand() const { return wanted_ ? *wanted_ : record.posting.demand; }
  /// It holds a founder's first entry. After a crash it may have other journals and not that one.
  bool is_founded() const { return is_founded_; }
  /// Others wait for the founder's first entry: until then there is nothing for them to join.
  bool can_be_joined(const AgentDirectory::Seats& seats) const {
    return is_open() && !graph_lost && (is_founded_ || seats.empty());
  }
  bool is_being_founded(const AgentDirectory::Seats& seats) const {
    return is_open() && !graph_lost && !can_be_joined(seats);
  }
  /// None unless it can be joined...
  Demand vacancy(const AgentDirectory::Seats& seats) const;
  /// ...and this whether or not.
  Demand room_beside(const AgentDirectory::Seats& seats) const;
  /// So far as it does not rest on seats and other tasks.
  Entitlement entitlement(TimePoint now) const;
  Notice notice(Demand vacancy, Entitlement entitlement) const;
  void meter(const std::string& agent, const SeatReport& report);
  /// These shares, raised to what the agents have reported since this board started.
  std::vector<Share> with_all_that_ran(const std::vector<Share>& standing) const;
  /// By its estimates, on one core of speed 1.
  std::optional<Duration> work_left() const;
  /// The one that stands, if any.
  std::optional<market::Sale> sale() const;
  /// Those of the record that is on its way to the disk.
  std::vector<Blob> files_to_commit() const;
  Duration age(TimePoint now) const { return std::max<Duration>(now - record.posted, 0s); }
  /// None while it is open.
  std::optional<Duration> ended_for(TimePoint now) const;
  TaskStatus status(const AgentDirectory::Seats& seats) const;
  Summary summary(const AgentDirectory::Seats& seats, TimePoint now) const;

  TaskRecord record;
  Journals journals;
  Memory memory = Memory::on_disk;
  bool posted = false;            // The posting is safe on disk.
  std::optional<Ending> closing;  // On its way to the disk.
  std::optional<Selling> selling;
  bool graph_lost = false;
  bool journal_damaged = false;
  std::string write_problem;               // Why its latest commit failed, if the disk was to blame.
  std::uint64_t manifest_fingerprint = 0;  // Once it has ended, while it is loaded.
  std::uint64_t last_read_beat = 0;
  ParkedFiles parked;

  // Of the record that is on its way to the disk.
  std::optional<Address> copied_from;
  bool is_reposted = false;
  std::optional<CopyJobId> lacking_copy_job;  // Siblings are asked once for the files that it lacks.

  std::vector<Blob> unchecked_files;  // Of batches. Their user may not have reached this board.
  std::optional<CopyJobId> graph_copy_job;
  bool graph_lost_everywhere = false;

  /// Requests that wait for the disk.
  std::vector<Received> deferred;

 private:
  bool is_founded_ = false;
  std::optional<Demand> wanted_;
  Edition wanted_edition_;
  std::uint64_t demand_revision_ = 0;
  std::map<SeatId, Share> metered_;
};

/// The first notices are listed; the rest come up as those fill.
inline constexpr std::size_t notices_per_agent_max = 32;

/// Whether the vacancy could use the agent, were all its cores free.
inline bool could_use(const Demand& vacancy, const AgentInfo& agent) {
  return vacancy.admits_without_cores() || useful_cores(vacancy, agent.resources) > 0;
}

}  // namespace artel
