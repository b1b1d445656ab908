#pragma once

#include <deque>

#include "sim/world/board_machine.hpp"
#include "sim/world/ledger.hpp"

// The market's promise, number 6: a task runs only in a cluster that it was sold to on its terms, it is sold again only
// after a fault, and it is charged once if it is done, and otherwise never. Each check throws Violation.
namespace artel::sim {

/// A board has made this award safe, after `before`. It goes into the ledger.
void audit_award(World& world, const TaskRecord& record, const market::Sale& before);

/// Gives what a node of this cluster needs to run a subtask of the task.
Resources audit_start(const Ledger& ledger, const std::string& cluster, Resources needs);

void audit_rejection(const Ledger& ledger, const Ending& ending, bool after_faults);

/// Once the pool is quiet: every credit that a user paid is with a provider or a broker, on every board.
void audit_accounts(const Ledgers& ledgers, const std::deque<BoardMachine>& boards);

}  // namespace artel::sim
