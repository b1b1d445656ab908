#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "lib/io/descriptor.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {

/// A share in the pool that `run` keeps in ./.artel. Whoever comes first starts its board, which exits when the last
/// share ends. Shares are file locks, so they end with their process, however that dies.
class LocalPool {
 public:
  enum class Purpose : std::uint8_t { read, run };

  /// Throws InputError if the purpose is to run, and another run is going.
  explicit LocalPool(Purpose purpose);
  LocalPool(const LocalPool&) = delete;
  LocalPool& operator=(const LocalPool&) = delete;
  /// The last to leave waits until the board is gone.
  ~LocalPool();

  static std::filesystem::path folder();
  static std::filesystem::path pool_file(Role role);
  /// The budget that the user has set, of which the board gets half and the agents share the rest.
  static std::optional<std::uint64_t> disk();
  static void set_disk(std::uint64_t bytes);
  static std::filesystem::path agents() { return folder() / "agents"; }
  static std::filesystem::path logs() { return folder() / "logs"; }
  static std::filesystem::path log_of(const std::string& agent) { return logs() / "agents" / (agent + ".log"); }
  static void clear_agents_logs();

  bool is_another_run_going() const;
  /// No run can begin from now on. False if one is going.
  bool take_the_run();
  /// Starts the board again on its old port, if it has died.
  void revive_board();

  /// The board's own side: serves until no share is left. Writes a byte to stdout once it listens.
  static void serve(const Address& address);

 private:
  void start_board(const Address& address);

  Descriptor locks_;
  pid_t board_ = 0;  // If we started it.
};

}  // namespace artel::cli
