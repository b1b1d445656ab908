#pragma once

#include <memory>

#include "lib/task/import/precedence.hpp"
#include "lib/task/import/submit_file.hpp"

namespace artel::task_file {

/// A DAGMan file, with its submit files read.
struct Dag {
  struct Var {
    Setting setting;
    bool is_appended = false;  // It overrides the submit file.
  };
  struct Node {
    std::string name;
    Place place;
    std::filesystem::path folder;                    // From the DAG's.
    std::shared_ptr<const Description> description;  // None if it is NOOP or DONE.
    std::vector<std::shared_ptr<const Var>> vars;
    std::uint32_t retries = 0;
  };

  std::vector<Node> nodes;
  Precedence parents;
  std::vector<std::uint32_t> order;  // Parents first.
};

/// What it refuses goes to `remarks`, or is thrown if there is no going on.
Dag read_dag(const std::filesystem::path& file, std::string_view bytes, Remarks& remarks);

}  // namespace artel::task_file
