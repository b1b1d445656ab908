#pragma once

#include <cstdlib>
#include <filesystem>

namespace artel {

/// Where Artel keeps what it can make again, for this account. Empty for one with no home.
inline std::filesystem::path user_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return std::filesystem::path(cache) / "artel";
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / ".cache/artel" : std::filesystem::path();
}

}  // namespace artel
