#include "cli/commands/platform.hpp"

#include <charconv>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>

#include "cli/phrases.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/named_resources.hpp"
#include "lib/task/file/sheet.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/load/local_folder.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t platform_nodes_max = 10'000;
constexpr std::uint64_t platform_cores_max = 1'000'000;

/// One comma is a decimal point, unless it could be there to mark thousands.
std::optional<double> number_in(std::string text) {
  const std::size_t comma = text.find(',');
  if (comma != std::string::npos && (text.size() - comma != 4 || text.starts_with("0,"))) text[comma] = '.';
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

class PlatformReader {
 public:
  explicit PlatformReader(task_file::Sheet sheet) : sheet_(std::move(sheet)) {
    for (std::string& column : sheet_.columns) column = lower_case(column);
    for (const char* column : {"node", "speed", "bytes_per_second"}) {
      if (has(column)) continue;
      task_file::refuse("no column is called {}; the first row must name node, speed and bytes_per_second, and has {}",
                        column, abridge(sheet_.columns));
    }
  }

  Platform read(const std::optional<std::string>& chosen) {
    keep_only(chosen);
    if (sheet_.rows.size() > platform_nodes_max) {
      task_file::refuse("the platform has over {} nodes; plan for a part of it", platform_nodes_max);
    }
    Platform platform{.states_cores = has("cores"),
                      .states_memory = has("memory"),
                      .states_gpus = has("gpus"),
                      .states_tags = has("tags"),
                      .states_resources = has("resources")};
    std::set<std::string> names;
    for (const Cells& row : sheet_.rows) {
      const std::string name = cell(row, "node");
      if (name.empty()) task_file::refuse("a row has nothing under node; give each node a name");
      if (!names.insert(name).second) task_file::refuse("two nodes are called {}; rename one", task_file::quote(name));
      platform.names.push_back(name);
      platform.offers.push_back(
          {resources_in(row), number(row, "speed", 1e-3, 1e6), number(row, "bytes_per_second", 1, 1e15)});
    }
    if (platform.cores() > platform_cores_max) {
      task_file::refuse("the platform has over {} cores; plan for a part of it", platform_cores_max);
    }
    return platform;
  }

 private:
  using Cells = std::vector<std::string>;

  bool has(std::string_view column) const {
    const auto count = std::ranges::count(sheet_.columns, column);
    if (count > 1) task_file::refuse("two columns are called {}; remove one", column);
    return count == 1;
  }

  std::string cell(const Cells& row, std::string_view column) const {
    const auto place = static_cast<std::size_t>(std::ranges::find(sheet_.columns, column) - sheet_.columns.begin());
    return place < row.size() ? row[place] : "";
  }

  void keep_only(const std::optional<std::string>& chosen) {
    if (!has("platform")) {
      if (chosen) task_file::refuse("no column is called platform; add one, or leave out --platform-name");
      return;
    }
    std::set<std::string> names;
    for (const Cells& row : sheet_.rows) names.insert(cell(row, "platform"));
    if (names.size() > 1 && names.contains("")) task_file::refuse("a row has nothing under platform; fill in each");
    if (chosen ? !names.contains(*chosen) : names.size() > 1) {
      task_file::refuse("choose one of its platforms with --platform-name: {}", abridge({names.begin(), names.end()}));
    }
    if (chosen) std::erase_if(sheet_.rows, [&](const Cells& row) { return cell(row, "platform") != *chosen; });
  }

  [[noreturn]] void refuse_cell(const Cells& row, std::string_view column, std::string_view expected) const {
    task_file::refuse("node {} has {} under {}; write {}", task_file::quote(cell(row, "node")),
                      task_file::quote(cell(row, column)), column, expected);
  }

  double number(const Cells& row, std::string_view column, double low, double high) const {
    const double number = number_in(cell(row, column)).value_or(0);
    if (number >= low && number <= high) return number;
    refuse_cell(row, column,
                fmt::format("a number from {:g} to {:g}, with no unit and no marks for thousands", low, high));
  }

  std::uint32_t count(const Cells& row, std::string_view column, std::uint32_t least) const {
    const double number = cell(row, column).empty() ? least : number_in(cell(row, column)).value_or(-1);
    if (number >= least && number <= processors_max && number == std::floor(number)) {
      return static_cast<std::uint32_t>(number);
    }
    refuse_cell(row, column, fmt::format("a whole number from {} to {}", least, processors_max));
  }

  Resources resources_in(const Cells& row) const {
    const std::optional<std::uint64_t> memory = has("memory") ? parse_size(cell(row, "memory")) : 0;
    if (!memory) refuse_cell(row, "memory", "a size such as 512M or 16G");
    std::vector<std::string> tags = words_in(row, "tags");
    sort_unique(tags);
    return {.cores = count(row, "cores", 1),
            .memory = *memory,
            .gpus = count(row, "gpus", 0),
            .tags = std::move(tags),
            .named = task_file::parse_named_resources(words_in(row, "resources"))};
  }

  std::vector<std::string> words_in(const Cells& row, std::string_view column) const {
    std::string text = cell(row, column);
    std::ranges::replace(text, ',', ' ');
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  task_file::Sheet sheet_;
};

}  // namespace

Resources Platform::stated(const Resources& needs) const {
  return {states_cores ? needs.cores : 1,
          states_memory ? needs.memory : 0,
          states_gpus ? needs.gpus : 0,
          states_tags ? needs.tags : std::vector<std::string>(),
          false,
          states_resources ? needs.named : std::vector<NamedCount>()};
}

std::uint64_t Platform::cores() const {
  std::uint64_t cores = 0;
  for (const Offer& offer : offers) cores += offer.resources.cores;
  return cores;
}

Platform read_platform(const std::string& path, const std::optional<std::string>& chosen) {
  const std::string bytes = task_file::in_file(
      path, [&] { return task_file::read_whole(path, "give the path of a TSV or CSV file of nodes"); });
  // The sheet's own mistakes name the file and the line.
  task_file::Sheet sheet = task_file::in_file("", [&] { return task_file::read_sheet(path, bytes); });
  return task_file::in_file(path, [&] { return PlatformReader(std::move(sheet)).read(chosen); });
}

}  // namespace artel::cli
