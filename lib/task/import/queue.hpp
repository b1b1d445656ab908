#pragma once

#include "lib/task/import/submit_file.hpp"

namespace artel::task_file {

/// A `queue` statement, with its items read.
struct Queue {
  std::uint32_t steps = 1;  // Jobs for each row.
  std::vector<std::string> variables;
  std::vector<std::string> rows;  // One that is empty if there are no variables.
  std::filesystem::path file;     // Where the rows came from, unless that is the submit file.
  Place place;
};

/// `folder` is where the node is submitted. Throws InputError.
Queue queue_of(const Description& description, Macros& macros, const std::filesystem::path& folder, Remarks& remarks);

/// The variables, with their values in this row.
std::vector<Setting> items_of(const Queue& queue, std::size_t row);

}  // namespace artel::task_file
