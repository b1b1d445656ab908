#pragma once

#include <cstdint>
#include <optional>

#include "agent/roles/market/options.hpp"
#include "lib/trust/credibility.hpp"

namespace artel {

struct VerifierOptions {
  trust::Policy policy;
  std::uint64_t answer_bytes_max = std::uint64_t{1} << 30U;  // Of the outputs that a volunteer hands in for one run.
};

/// Which roles an agent hosts, and how it plays them.
struct RoleOptions {
  std::optional<market::ClusterOptions> cluster;
  std::optional<market::ProviderOptions> provider;
  std::optional<market::BrokerOptions> broker;
  std::optional<VerifierOptions> verifier;
  bool volunteer = false;  // Its credential says so.
};

}  // namespace artel
