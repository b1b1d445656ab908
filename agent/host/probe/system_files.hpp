#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.hpp"

// Reading what the kernel tells under /proc and /sys. Any such file may be absent, or vanish while it is read.
namespace artel {

/// Without its last newline. Empty if it cannot be read.
std::string read_text(const std::filesystem::path& file);

/// Of this process's environment. Empty if it is not set.
std::string own_variable(const char* name);

/// Empty if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

/// The same, as bare names, which is several times quicker.
std::vector<std::string> list_names(const std::string& folder);

/// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// None unless it is all digits.
std::optional<std::uint64_t> to_number(std::string_view text);

/// Adds up `count` numbers of clock ticks.
Duration time_in(const std::vector<std::string>& words, std::size_t first, std::size_t count);

struct ProcessStatus {
  pid_t pid = 0;
  std::string name;
  char state = 0;
  pid_t parent = 0;
  pid_t group = 0;
  Duration cpu{};         // With that of the children that it has reaped.
  bool is_dying = false;  // It has had a fatal signal, and has yet to run and notice.
};

/// `folder` is /proc/PID. None if that is no process.
std::optional<ProcessStatus> read_process_status(const std::filesystem::path& folder);

/// Every process of the machine.
std::vector<ProcessStatus> list_processes(const std::filesystem::path& proc = "/proc");

struct Descendant {
  pid_t pid = 0;
  pid_t parent = 0;
};

/// Parents before their children. It costs in proportion to the tree, if the kernel lists children.
std::vector<Descendant> list_descendants(pid_t ancestor, const std::filesystem::path& proc = "/proc");

}  // namespace artel
