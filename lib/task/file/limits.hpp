#pragma once

#include <cstddef>

#include "lib/task/limits.hpp"

// What reading a task file may cost. docs/task-file.md states these numbers.
namespace artel::task_file {

inline constexpr std::size_t mebibyte = std::size_t{1024} * 1024;

/// The file itself; and again, all its scalars with every alias written out.
inline constexpr std::size_t file_bytes_max = 256 * mebibyte;
/// Scalars, lists and maps, with every alias written out.
inline constexpr std::size_t nodes_max = 20'000'000;
/// Of lists and maps, and of parentheses in arithmetic.
inline constexpr std::size_t nesting_max = 64;
/// All paths and loop values after expansion.
inline constexpr std::size_t expanded_bytes_max = 512 * mebibyte;
/// Paths that globs list, index or try.
inline constexpr std::size_t glob_steps_max = 100'000'000;

}  // namespace artel::task_file
