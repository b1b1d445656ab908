#include "agent/host/system_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <set>

#include "lib/net/descriptor.hpp"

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

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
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

std::vector<Descendant> list_descendants(pid_t ancestor, const fs::path& proc) {
  std::vector<Descendant> found;
  std::set<pid_t> seen;  // A process that changes parents meanwhile can be listed under both.
  const auto add_children_of = [&](pid_t parent) {
    for (const fs::path& thread : list_folder(proc / std::to_string(parent) / "task")) {
      for (const std::string& word : split(read_text(thread / "children"), " ")) {
        if (const pid_t child = std::stoi(word); seen.insert(child).second) found.push_back({child, parent});
      }
    }
  };
  add_children_of(ancestor);
  for (std::size_t next = 0; next < found.size(); ++next) add_children_of(found[next].pid);
  return found;
}

}  // namespace artel
