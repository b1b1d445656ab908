#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/node/owner_limits.hpp"
#include "agent/roles/options.hpp"
#include "lib/net/reach.hpp"
#include "lib/wire/effects.hpp"

namespace artel {

struct AgentOptions {
  std::filesystem::path pool_file;
  std::filesystem::path dir;               // Its store and scratch folders. Made if need be; one agent at a time.
  std::string name;                        // Empty for the host's name.
  std::optional<std::uint32_t> cores;      // Default: those that this process may use. More are allowed.
  std::optional<std::uint64_t> memory;     // Bytes. Default, and at most: all that this process may use.
  std::optional<std::uint32_t> gpus;       // Default, and at most: all that it may use.
  std::optional<std::string> gpu_devices;  // In place of CUDA_VISIBLE_DEVICES.
  std::optional<double> speed;             // Default: measured.
  std::optional<std::uint64_t> link;       // Bytes a second.
  std::vector<std::string> tags;
  std::vector<NamedCount> named_resources;
  std::vector<std::string> passed_variables;  // Of its own, for commands to see.
  std::vector<std::string> secrets;           // Likewise, but only for those that ask.
  Reach reach;
  std::optional<Duration> heartbeat;  // By default, these two are as a board says.
  std::optional<std::uint32_t> patience;
  OwnerLimits limits;  // With no `disk`, it takes a share of what is free.
  std::optional<std::uint32_t> blame_after;
  bool sandbox = false;
  bool no_sandbox = false;                   // Without either, only a volunteer has one.
  std::vector<std::string> sandbox_shows;    // Folders, beside the system's.
  std::filesystem::path machine_root = "/";  // Holds the proc/, sys/ and dev/ that describe the machine.
  RoleOptions roles;
};

/// Runs an agent until it has withdrawn. Call it before any thread starts. It waits for the network and for a board,
/// and throws ConnectionError if the board refuses its credential, InputError on bad options.
void run_agent(const AgentOptions& options);

/// What an agent logs when a board first answers it. `launch ssh` waits for this.
inline constexpr std::string_view joined_remark = "joined the pool";

/// The agent runs commands through copies of its own program. So `main` must begin with
/// `if (argc == 2 && argv[1] == keeper_argument) return run_keeper();`
inline constexpr std::string_view keeper_argument = "keeper";
int run_keeper();

}  // namespace artel
