#pragma once

#include <sys/types.h>

#include <list>
#include <string>

#include "lib/base/random.hpp"
#include "lib/client/connection.hpp"

namespace artel::cli {

inline constexpr std::uint32_t local_agents_max = 256;

/// For one whose keepers may have died with it, and on whose folder no other will start.
void clean_up_after_agent(const std::filesystem::path& folder);

/// What each of so many agents offers of one machine: all its `cores`, and a part of its memory, GPUs and named
/// resources. The parts are even, unless the task's largest subtask needs more than that.
std::vector<Resources> share_out(const Resources& machine, std::uint32_t agents, const Task& task);

/// The agents of the local pool. One that is killed is replaced by a fresh one, and all of them end with this process.
/// One that gives up, keeps crashing or stays out of descriptors makes the loop throw Error.
class LocalAgents {
 public:
  /// Each gets these further options.
  LocalAgents(Loop& loop, const std::vector<Resources>& offers, std::vector<std::string> options);
  LocalAgents(const LocalAgents&) = delete;
  LocalAgents& operator=(const LocalAgents&) = delete;
  ~LocalAgents();

  /// Returns once the board knows them all. Throws Error if that takes far too long.
  void await_agents(Connection& connection) const;

  /// Kills one at random this often. Zero stops it.
  void set_chaos(Duration interval);
  /// Tells them to go. The destructor waits until they have.
  void stop();

 private:
  /// Where one agent after another stands.
  struct Place {
    explicit Place(LocalAgents& agents) : refill(agents.loop_, [this, &agents] { agents.start(*this); }) {}

    Timer refill;
    Resources offer;
    std::vector<std::string> gpus;
    std::string name;
    pid_t pid = 0;
    Descriptor exited;  // None while the place is empty.
    TimePoint refill_from;
    int crashes = 0;
    bool was_out_of_descriptors = false;
  };

  void start(Place& place);
  void on_exited(Place& place);
  int reap(Place& place);
  void check_descriptors();
  void kill_one();

  Loop& loop_;
  std::size_t agents_;
  std::vector<std::string> options_;
  bool is_stopping_ = false;
  std::list<Place> places_;
  std::size_t started_ = 0;
  Random random_;
  Timer checking_;
  Timer chaos_;
  Duration chaos_interval_{};
};

}  // namespace artel::cli
