#pragma once

#include "lib/task/batch.hpp"

namespace artel::sim {

/// The task as it is posted open.
Task opening_of(Task whole);
/// What makes the whole task of that, and closes it. Its subtasks keep their ids. Each has yet to be chained to the one
/// before.
std::vector<Batch> batches_of(const Task& whole, std::size_t subtasks_each);

}  // namespace artel::sim
