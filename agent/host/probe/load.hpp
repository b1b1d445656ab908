#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "agent/node/effects.hpp"

namespace artel {

/// Reads how busy the whole machine is, with others' work and ours.
class LoadProbe {
 public:
  /// `root` holds proc/ and sys/.
  explicit LoadProbe(std::filesystem::path root) : root_(std::move(root)) {}

  /// None while the last look is recent. The disk and the network are means since then.
  std::optional<LoadSeen> look(TimePoint now, bool is_working);

 private:
  using Counters = std::map<std::string, std::uint64_t>;

  std::filesystem::path root_;
  std::optional<TimePoint> last_look_;
  Counters disk_milliseconds_;
  Counters network_bytes_;
};

}  // namespace artel
