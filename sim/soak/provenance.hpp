#pragma once

#include "sim/world/ledger.hpp"

namespace artel::sim {

using Runs = std::map<SubtaskId, const RunRecord*>;

/// The run that wrote this content to this file. Any will do, since a digest follows from all that its run read.
const RunRecord* maker_of(const Ledger& ledger, FileId file, const Digest& digest);

/// The runs that the results rest on. Throws Violation unless they could all be of one run on one machine.
Runs provenance_of(const Ledger& ledger, const Ending& ending);

/// The graph as these runs' listed directories make it.
Graph graph_after(const Ledger& ledger, const Runs& runs);

}  // namespace artel::sim
