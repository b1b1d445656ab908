#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace artel::task_file {

/// A table with a header, as a spreadsheet saves it.
struct Sheet {
  std::vector<std::string> columns;            // Names fit for variables.
  std::vector<std::vector<std::string>> rows;  // At least one; no two alike; each with a value for every column.
  std::string remark;                          // For the user, or empty.
};

/// By its extension.
bool is_sheet(std::string_view path);

/// `Sample ID` gives `Sample_ID`; a header with no Latin letter or digit, `column3`.
std::string variable_for(std::string_view header, std::size_t column);

/// Comment lines above the header are skipped. The last of them may be the header itself, which `is_used` helps to
/// tell. Throws Mistake, with the path and the line in its text.
Sheet read_sheet(
    std::string_view path, std::string_view bytes,
    const std::function<bool(const std::string& column)>& is_used = [](const std::string&) { return false; });

}  // namespace artel::task_file
