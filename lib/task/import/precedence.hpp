#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace artel::task_file {

struct Parent {
  std::uint32_t job = 0;
  std::size_t line = 0;  // Where the file says so.
};

/// For each job, those that it waits on.
using Precedence = std::vector<std::vector<Parent>>;

/// Sorts each job's parents, and keeps each once.
void tidy(Precedence& parents);

/// The jobs, each after its parents. Throws Mistake, with a whole cycle, if there is no such order.
std::vector<std::uint32_t> order_of(const Precedence& parents, const std::function<std::string(std::uint32_t)>& name);

}  // namespace artel::task_file
