#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace artel::task_file {

/// A table with a header, as a spreadsheet saves it.
struct Sheet {
  std::vector<std::string> columns;            // Names fit for variables.
  std::vector<std::vector<std::string>> rows;  // At least one; no two alike; each with a value for every column.
};

/// By its extension.
bool is_sheet(std::string_view path);

/// Throws Mistake, with the path and the line in its text.
Sheet read_sheet(std::string_view path, std::string_view bytes);

}  // namespace artel::task_file
