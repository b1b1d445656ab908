#pragma once

#include <sys/types.h>

#include <thread>

#include "dashboard/web_port.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {

/// The dashboard of a board or a run, in a process of its own: nothing that viewers do takes time, memory or
/// descriptors from ours. It ends with this object or this process, and is started again if it dies.
class DashboardProcess {
 public:
  /// It asks the boards that `pool` lists, with the credential in its file.
  DashboardProcess(WebPort port, const Pool& pool, const Arguments& arguments);
  DashboardProcess(const DashboardProcess&) = delete;
  DashboardProcess& operator=(const DashboardProcess&) = delete;
  ~DashboardProcess();

  /// Makes the destructor wait a moment if somebody has yet to see a task end.
  void take_leave();

  /// The other side: the hidden command that the process runs.
  static Subcommand command();

 private:
  void keep_alive(const std::vector<std::string>& words, const std::string& settings);

  Descriptor listener_;
  Descriptor our_end_;  // Of the lifeline, on which the process also gets its settings.
  Descriptor its_end_;
  std::jthread keeper_;
};

}  // namespace artel::cli
