#pragma once

#include "dashboard/pool_cache.hpp"

// What the API tells of a pool's tasks and users. docs/operating/api.md has the shapes: add fields, and never rename or
// drop one.
namespace artel::cli {

std::string tasks_json(PoolCache& pool_cache);
std::string communities_json(PoolCache& pool_cache);
std::string users_json(PoolCache& pool_cache);

/// What is empty lets any task pass.
struct TaskSearch {
  std::string text;  // In its name, whatever the case, or at the start of its id.
  std::string user;
  std::string state;  // Or `open`.
  bool needs_budget = false;
  std::string from;  // The id of the task with which the page begins, so that newer ones do not shift it.
};
std::string search_json(const std::vector<Summary>& tasks, const TaskSearch& search);

}  // namespace artel::cli
