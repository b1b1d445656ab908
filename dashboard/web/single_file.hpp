#pragma once

#include <string>
#include <string_view>

namespace artel::web {

/// The whole page as one HTML file that loads nothing. It reads this JSON, which must be ASCII, in place of the API.
std::string page_in_one_file(std::string_view json);

}  // namespace artel::web
