#include "agent/host/probe/system_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <map>
#include <set>

#include "lib/io/descriptor.hpp"

namespace artel {

namespace fs = std::filesystem;

std::string read_text(const fs::path& file) {
  const Descriptor source(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; source && (count = read(source.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string own_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const std::string& name : list_names(folder)) paths.push_back(folder / name);
  return paths;
}

std::vector<std::string> list_names(const std::string& folder) {
  std::vector<std::string> names;
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return names;
  while (const dirent* entry = readdir(entries)) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  closedir(entries);
  return names;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::optional<std::uint64_t> to_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

Duration time_in(const std::vector<std::string>& words, std::size_t first, std::size_t count) {
  std::uint64_t ticks = 0;
  for (std::size_t index = first; index < std::min(first + count, words.size()); ++index) {
    ticks += to_number(words[index]).value_or(0);
  }
  return from_seconds(static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

std::optional<ProcessStatus> read_process_status(const fs::path& folder) {
  const std::optional<std::uint64_t> pid = to_number(folder.filename().native());
  if (!pid) return std::nullopt;
  // "pid (name) state parent group", 8 more fields, four times, 13 more and the pending signals. The name may hold any
  // character.
  const std::string line = read_text(folder / "stat");
  const std::size_t name = line.find('(') + 1;
  const std::size_t name_end = line.rfind(')');
  const std::vector<std::string> words = split(line.substr(name_end + 1), " ");
  if (words.size() < 3) return std::nullopt;
  const auto id_at = [&](std::size_t index) { return static_cast<pid_t>(to_number(words[index]).value_or(0)); };
  const std::uint64_t pending = words.size() > 28 ? to_number(words[28]).value_or(0) : 0;
  return ProcessStatus{.pid = static_cast<pid_t>(*pid),
                       .name = line.substr(name, name_end - name),
                       .state = words[0][0],
                       .parent = id_at(1),
                       .group = id_at(2),
                       .cpu = time_in(words, 11, 4),
                       // The kernel turns any fatal signal into this one.
                       .is_dying = words[0] != "Z" && (pending & (1U << (SIGKILL - 1))) != 0};
}

std::vector<ProcessStatus> list_processes(const fs::path& proc) {
  std::vector<ProcessStatus> processes;
  for (const fs::path& folder : list_folder(proc)) {
    if (auto process = read_process_status(folder)) processes.push_back(std::move(*process));
  }
  return processes;
}

std::vector<Descendant> list_descendants(pid_t ancestor, const fs::path& proc) {
  const auto threads_of = [&](pid_t pid) { return list_folder(proc / std::to_string(pid) / "task"); };
  std::map<pid_t, std::vector<pid_t>> scanned;  // Only a kernel with CONFIG_PROC_CHILDREN spares us this.
  if (access((proc / "thread-self/children").c_str(), R_OK) < 0) {
    for (const ProcessStatus& process : list_processes(proc)) scanned[process.parent].push_back(process.pid);
  }

  std::vector<Descendant> found;
  std::set<pid_t> seen;  // A process that changes parents meanwhile can be listed under both.
  const auto add_children_of = [&](pid_t parent) {
    std::vector<pid_t>& children = scanned[parent];
    for (const fs::path& thread : threads_of(parent)) {
      for (const std::string& word : split(read_text(thread / "children"), " ")) children.push_back(std::stoi(word));
    }
    for (const pid_t child : children) {
      if (seen.insert(child).second) found.push_back({child, parent});
    }
  };
  add_children_of(ancestor);
  for (std::size_t next = 0; next < found.size(); ++next) add_children_of(found[next].pid);
  return found;
}

}  // namespace artel
