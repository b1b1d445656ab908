#pragma once

#include <memory>

#include "cli/fleet/host_keeper.hpp"
#include "lib/client/connection.hpp"

namespace artel::cli {

/// The options of `run` that only `--hosts` has a use for, and that one.
std::vector<Option> fleet_options();
/// Those that `--hosts` names, with what their agents are to offer. Throws InputError.
std::vector<FleetHost> fleet_hosts(const Arguments& arguments, const Task& task);

/// Agents on other hosts for the local pool. They and their files are gone once this object or this process is.
class Fleet {
 public:
  Fleet(Connection& connection, const std::vector<FleetHost>& hosts, const Arguments& arguments, const Task& task);

  /// Returns once the task can start, without waiting long for a host that is slow or down. Throws ConnectionError if
  /// none is usable, and InputError if none fits a subtask.
  void await_agents(const Task& task);
  /// Tells the agents to go.
  void stop() { keeper_.leave(); }
  /// After that, waits until they have, or for a signal.
  void await_departure();

 private:
  /// The keeper's news may be delivered after this object is gone.
  struct Tally {
    std::size_t pending = 0;
    std::optional<TimePoint> first_joined;
    bool are_all_gone = false;

    void take(const HostKeeper::News& news);
  };

  Connection& connection_;
  std::shared_ptr<Tally> tally_;
  HostKeeper keeper_;
};

}  // namespace artel::cli
