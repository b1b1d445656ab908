#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/plan/offer.hpp"

namespace artel::cli {

/// The nodes that `plan` plans for.
struct Platform {
  std::vector<std::string> names;
  std::vector<Offer> offers;
  // Whether its file has that column.
  bool states_cores = false;
  bool states_memory = false;
  bool states_gpus = false;
  bool states_tags = false;
  bool states_resources = false;

  /// Without those needs of which the file says nothing.
  Resources stated(const Resources& needs) const;
  std::uint64_t cores() const;
};

/// `chosen` names one of several in the file. Throws InputError.
Platform read_platform(const std::string& path, const std::optional<std::string>& chosen);

}  // namespace artel::cli
