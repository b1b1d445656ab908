#pragma once

#include "lib/journal/lineage.hpp"

namespace artel {

/// With the marks of what a ready subtask reads now. None for a subtask that is never reused.
std::optional<Filing> filing_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask);

/// What later tasks need of a receipt that has a filing.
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
