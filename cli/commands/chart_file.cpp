#include "cli/commands/chart_file.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "lib/base/error.hpp"

namespace artel::cli {

void ChartFile::save(const std::string& svg) const {
  if (std::ofstream(path, std::ios::binary) << svg << std::flush) return;
  throw InputError(fmt::format("{}: cannot write {}: {}", option, path, std::generic_category().message(errno)));
}

std::optional<ChartFile> chart_file(const Arguments& arguments, const std::string& option,
                                    const std::vector<std::string>& inputs) {
  const std::optional<std::string> path = arguments.text(option);
  if (!path) return std::nullopt;
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(*path, arguments.text(input).value_or(""), ignored)) {
      throw InputError(option + " names an input; give another path, such as chart.svg");
    }
  }
  return ChartFile{option, *path};
}

}  // namespace artel::cli
