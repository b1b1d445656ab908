#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/base/time.hpp"

// How large a task may be. docs/using/task-file.md states these numbers.
namespace artel {

/// Commands.
inline constexpr std::size_t subtasks_max = 1'000'000;
/// Junctions and placeholders.
inline constexpr std::size_t stand_ins_max = 3'000'000;
inline constexpr std::size_t files_max = 5'000'000;
/// Inputs and `after`s, over all subtasks.
inline constexpr std::size_t links_max = 20'000'000;
inline constexpr std::size_t loop_variables_max = 256;
/// Under `until`.
inline constexpr std::size_t loops_max = 64;

/// Of one subtask. With the most files that its listed directories may hold, its receipt still fits a message.
inline constexpr std::size_t outputs_max = 250'000;
/// Of one rule's needs, or of its `prefer`.
inline constexpr std::size_t tags_max = 1024;
/// Under one rule's `resources`, or of one agent; and of each, how many.
inline constexpr std::size_t named_resources_max = 64;
inline constexpr std::uint32_t named_count_max = 1'000'000'000;
inline constexpr std::size_t preloaded_modules_max = 1024;
inline constexpr std::size_t secrets_max = 64;
inline constexpr std::size_t memory_sizes_max = 16;

/// Half of Linux's limit: the rest is for the folder that the path is put in.
inline constexpr std::size_t path_bytes_max = 2048;
/// One part of a path, a tag, or the name of a task, rule or variable.
inline constexpr std::size_t name_bytes_max = 255;
/// A command or a variable's value. Linux refuses to pass 128 KiB in one string.
inline constexpr std::size_t text_bytes_max = 130'000;

/// Cores or GPUs for one subtask.
inline constexpr std::uint32_t processors_max = 65'536;
inline constexpr std::uint32_t retries_max = 1000;
/// Either way from zero.
inline constexpr std::int32_t priority_max = 1'000'000;
/// Of `verify`.
inline constexpr double verify_min = 1e-9;
inline constexpr double verify_max = 0.5;
/// The estimates of the most subtasks still add up to a Duration.
inline constexpr Duration duration_max = std::chrono::days(100);

}  // namespace artel
