#pragma once

#include <filesystem>

#include "board/host/sql.hpp"

namespace artel {

struct Salvaged {
  std::filesystem::path kept;  // The damaged file's new name.
  std::size_t rows = 0;
};

/// Replaces a corrupt database, which nobody has open, by a sound one with every row that can still be read. If it
/// throws, the damaged file is still in its place.
Salvaged salvage(const std::filesystem::path& file, const Schema& schema);

/// Whether a damaged file that `salvage` kept still lies beside this one.
bool has_damaged_copy(const std::filesystem::path& file);

}  // namespace artel
