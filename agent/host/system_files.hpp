#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading what the kernel tells under /proc and /sys. Any such file may be absent, or vanish while it is read.
namespace artel {

/// Without its last newline. Empty if it cannot be read.
std::string read_text(const std::filesystem::path& file);

/// Empty if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

/// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// None unless it is all digits.
std::optional<std::uint64_t> to_number(std::string_view text);

struct Descendant {
  pid_t pid = 0;
  pid_t parent = 0;
};

/// Parents before their children. It costs in proportion to the tree, not to the machine.
std::vector<Descendant> list_descendants(pid_t ancestor, const std::filesystem::path& proc = "/proc");

}  // namespace artel
