#pragma once

#include <string>
#include <string_view>

namespace artel::task_file {

/// UTF-8 with no byte order mark, and with each line ended by '\n'. Throws Mistake with `advice` if it is not text.
std::string plain_text(std::string_view bytes, std::string_view advice);

}  // namespace artel::task_file
