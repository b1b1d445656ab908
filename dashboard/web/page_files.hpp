#pragma once

#include <span>
#include <string_view>

namespace artel::web {

struct PageFile {
  std::string_view path;  // `/main.js`.
  std::string_view bytes;
};

/// All that is in dashboard/page. cmake/Embed.cmake writes the definition.
std::span<const PageFile> page_files();

}  // namespace artel::web
