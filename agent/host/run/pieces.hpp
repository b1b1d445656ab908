#pragma once

#include <filesystem>

#include "lib/task/task.hpp"

namespace artel {

// In all of a run's listed directories. With both, its receipt still fits well into one message.
inline constexpr std::size_t pieces_max = 500'000;
inline constexpr std::size_t piece_paths_bytes_max = std::size_t{16} << 20U;

/// The files and the empty folders in these output directories, by path and with no content yet. A link counts as what
/// it leads to, as it does for a pattern over shipped files. Throws Error.
std::vector<Piece> find_pieces(const std::filesystem::path& folder, const std::vector<std::string>& listed);

}  // namespace artel
