#pragma once

#include <functional>

#include "lib/journal/lineage.hpp"

namespace artel {

/// Of a run that is about to start, with the marks of what it reads and the runs that it is after.
Filing filing_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask);

/// The newest first. None for a subtask that is never reused.
std::span<const Precedent> precedents_of(const Task& task, SubtaskId subtask);

/// Gives what a subtask would see outside its folder now, leaving out the files that its precedent wrote.
using OutsideView = std::function<Hash128(SubtaskId, const Context&)>;

/// The keys of the precedents' contexts that still hold, for these rules.
std::vector<Hash128> confirm_contexts(const Graph& graph, const Table<RuleId, bool>& rules, const OutsideView& see);

/// Whether a later task could reuse its run.
inline bool sets_a_precedent(const Receipt& receipt) { return receipt.filing && !receipt.wrote.empty(); }

/// What later tasks need of a receipt that sets one.
Precedent precedent_of(const Receipt& receipt);

template <class IsParked>
void note_parked(Precedent& precedent, IsParked is_parked) {
  for (const Blob& output : precedent.wrote) {
    if (is_parked(output.digest)) precedent.parked.push_back(output.digest);
  }
}

/// Of a pool's precedents, newest first, those that could serve the task, in the order that it keeps them.
std::vector<Precedent> select_precedents(const Task& task, std::vector<Precedent> found);

/// The inputs that differ from those of the most alike precedent. Empty if that cannot be told.
std::vector<FileId> changed_inputs(const Graph& graph, const Lineage& lineage, SubtaskId subtask,
                                   std::span<const Precedent> precedents);

}  // namespace artel
