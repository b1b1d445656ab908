#pragma once

#include <string>

#include "sim/cluster.hpp"

namespace artel::sim {

/// These start the machine. A volunteer's credential has the machine's own name, unless it is given another.
AgentMachine& add_verifier(Cluster& cluster, const VerifierOptions& options = {}, Resources own = {});
AgentMachine& add_volunteer(Cluster& cluster, const std::string& credential = "", Resources resources = {});

/// As `verify` does in a task file.
Workload with_verify(Workload workload, double error);
bool is_for_volunteers(const Ledger& ledger);
/// What volunteers, verifiers and boards say to each other while there is no task.
bool is_idle_talk_of_volunteers(const Message& message);

}  // namespace artel::sim
