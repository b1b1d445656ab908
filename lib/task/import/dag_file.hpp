#pragma once

#include <memory>

#include "lib/task/import/node_script.hpp"
#include "lib/task/import/precedence.hpp"
#include "lib/task/import/submit_file.hpp"

namespace artel::task_file {

/// A DAGMan file, with its splices and submit files read.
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
    std::shared_ptr<const NodeScript> pre;
    std::shared_ptr<const NodeScript> post;
    std::uint32_t retries = 0;
    bool is_done = false;

    bool runs_scripts() const { return !is_done && (pre || post); }
  };

  std::vector<Node> nodes;
  Precedence parents;
  std::vector<std::uint32_t> order;  // Parents first.
};

/// What it refuses goes to `remarks`, or is thrown if there is no going on.
Dag read_dag(const std::filesystem::path& file, std::string_view bytes, Remarks& remarks);

}  // namespace artel::task_file
