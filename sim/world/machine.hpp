#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/base/random.hpp"
#include "lib/wire/effects.hpp"
#include "sim/world/event_queue.hpp"
#include "sim/world/simulated_transfers.hpp"

namespace artel::sim {

struct Disk {
  std::set<Digest> files;
  std::set<Digest> damaged;     // Among the files; nobody knows until one is read.
  std::deque<Digest> unsynced;  // The last few that were written.
  bool full = false;

  /// Removes the file if it is damaged, as a store does.
  bool read(const Digest& digest);
  bool write(const Digest& digest);
  /// Each file that was not yet synced may be gone, or cut short.
  void lose_power(Random& random);
};

/// A simulated computer with one process on it, which may crash, be paused and start again.
class Machine {
 public:
  Machine(World& world, std::string name, Role role);
  virtual ~Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// With `power_cut`, its peers see no connection close.
  virtual void crash(bool power_cut);
  void pause() { paused_ = true; }
  void resume();
  bool is_up() const { return up_; }
  bool is_responsive() const { return up_ && !paused_; }
  /// Counts its starts and crashes: what was meant for one life never reaches the next.
  std::uint64_t life() const { return life_; }

  /// Runs the action in this life of the process, if it lasts, and as soon as it is not paused.
  void after(Duration delay, std::function<void()> action);
  /// The same, once a core has done this much work.
  void compute(Duration work, std::function<void()> action);
  /// Also for the work that is under way.
  void change_speed(double to);
  bool is_computing() const { return !computations_.empty(); }

  /// Those of this life.
  Exchange& transfers();
  bool is_transferring() const { return transfers_ && !transfers_->exchange.progress().empty(); }

  virtual void on_received(Received received) = 0;
  virtual void on_closed(const Address& /*address*/) {}
  virtual void on_file_lost(const Digest& /*digest*/) {}
  virtual void on_file_arrived(const Blob& /*blob*/) {}
  virtual bool allows(const std::string& /*volunteer*/, const Blob& /*blob*/, bool /*is_upload*/) const {
    return false;
  }

  const std::string name;
  const Role role;
  Address address;
  std::string cluster;     // In the market, for this life of the process.
  std::string credential;  // Only a volunteer has one with a name.
  Clock clock;
  Disk disk;
  double bytes_per_second = 100e6;
  double send_limit = std::numeric_limits<double>::max();  // For a link that is slow in one direction.
  double receive_limit = std::numeric_limits<double>::max();
  double speed = 1;  // The true one, for the work that starts from now on.

 protected:
  void come_up();
  TimePoint now() const;
  void set_timer(TimePoint time, std::function<void()> wake);
  void log(const std::string& text) const;

  World& world_;

 private:
  struct Computation {
    Duration end{};
    double speed = 1;
    std::function<void()> action;
  };

  bool up_ = false;
  bool paused_ = false;
  std::uint64_t life_ = 0;
  std::uint64_t timers_ = 0;
  std::vector<std::function<void()>> held_up_;
  std::map<std::uint64_t, Computation> computations_;
  std::uint64_t computations_begun_ = 0;
  std::optional<SimulatedTransfers> transfers_;
};

}  // namespace artel::sim
