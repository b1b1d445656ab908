#pragma once

#include <string>

#include "lib/journal/view.hpp"

namespace artel::cli {

/// As in "/data/ref.fa is missing or unreadable on ann, bob". Empty if no member lacks one of the subtask's absolute
/// inputs.
std::string describe_lacked_paths(const View& view, SubtaskId subtask);

/// Of the first subtask that could start, were it not that every member lacks one. Empty if there is none.
std::string describe_lacked_paths(const View& view);

}  // namespace artel::cli
