#pragma once

#include <optional>
#include <vector>

#include "board/directory.hpp"
#include "board/effects.hpp"
#include "lib/journal/journals.hpp"

namespace artel {

/// What a board has on one task. It keeps the journals, and reads nothing in them but the wanted notice.
class Dossier {
 public:
  enum class Memory : std::uint8_t { on_disk, recalling, loaded };

  explicit Dossier(TaskRecord record) : record(std::move(record)) {}

  /// Returns what was new in the span, to be saved.
  std::optional<Span> merge(const Span& span);
  /// Only an ended task can be put back on disk.
  void unload();

  bool is_open() const { return posted && !record.ending && !closing && memory == Memory::loaded; }
  /// Rises when the task could use somebody that it could not before.
  std::uint64_t demand_revision() const { return demand_revision_; }
  Demand vacancy(const AgentDirectory::Seats& seats) const;
  Summary summary(const AgentDirectory::Seats& seats, TimePoint now) const;

  TaskRecord record;
  Journals journals;
  Memory memory = Memory::on_disk;
  bool posted = false;            // The posting is safe on disk.
  std::optional<Ending> closing;  // On its way to the disk.
  bool graph_lost = false;
  std::uint64_t last_read_beat = 0;

  /// Requests that wait for the disk.
  std::vector<Received> deferred;
  /// Reads that wait for news.
  std::vector<Received> followers;

 private:
  std::optional<Demand> wanted_;
  Edition wanted_edition_;
  std::uint64_t demand_revision_ = 0;
};

}  // namespace artel
