#pragma once

#include "lib/task/import/dag_inputs.hpp"
#include "lib/task/import/writer.hpp"

namespace artel::task_file {

/// The subtask of this group, all but its `after`. `folder` is the DAG's. Throws InputError.
Step step_of(const Dag& dag, const JobGroup& group, const Cluster& cluster, const std::filesystem::path& folder,
             const DagOutputs& outputs, DagInputs& inputs);

}  // namespace artel::task_file
