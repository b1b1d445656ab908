#pragma once

#include <string>

#include "lib/client/connection.hpp"

namespace artel::cli {

struct Report {
  std::string html;
  bool has_all_logs = true;
};

/// The dashboard's page of an ended task, in one file. Throws InputError if the task is open, or too large.
Report make_report(Connection& connection, const Summary& summary);

}  // namespace artel::cli
