#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"

namespace artel::cli {

/// Where an option such as `--gantt` asks for a chart.
struct ChartFile {
  std::string option;
  std::string path;

  /// Throws InputError.
  void save(const std::string& svg) const;
};

/// Throws InputError if it is a file that one of the `inputs` names.
std::optional<ChartFile> chart_file(const Arguments& arguments, const std::string& option,
                                    const std::vector<std::string>& inputs);

}  // namespace artel::cli
