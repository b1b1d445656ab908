#pragma once

#include <cstddef>

#include "lib/task/limits.hpp"

// What reading a task file may cost. docs/using/task-file.md states these numbers.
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
/// Cells in a row of a sheet, the empty ones included. Excel has this many.
inline constexpr std::size_t sheet_columns_max = 16'384;

/// From this many links, an entry that the subtasks of a loop share becomes a junction...
inline constexpr std::size_t shared_links_min = 16;
/// ...and from this many any entry does, since other rules may have it too.
inline constexpr std::size_t lone_links_min = 256;

}  // namespace artel::task_file
