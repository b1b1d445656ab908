#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "board/effects.hpp"

namespace artel {

struct BoardOptions {
  std::filesystem::path pool_file;
  std::filesystem::path dir;
  std::optional<Address> listen;  // By default, the pool's first board. Port 0 takes any free one.
  Timing timing;
  Duration keep = keep_default;
  std::optional<std::uint64_t> disk;
  std::optional<std::filesystem::path> backup;  // To start from.
  std::function<void(const Address& bound)> on_serving;
};

/// Serves until SIGINT or SIGTERM, and prints nothing on stdout. Throws ConnectionError if the pool file is not a
/// board's, and InputError if it is unreadable, or if the folder or the port is taken.
void run_board(const BoardOptions& options);

}  // namespace artel
