#pragma once

#include <string>
#include <string_view>

namespace artel::task_file {

/// UTF-8 with no byte order mark, and with each line ended by '\n'. Throws Mistake with `advice` if it is not text.
std::string plain_text(std::string_view bytes, std::string_view advice);

/// Whether all that parts two texts is that one has a single character where the other has a letter and combining
/// marks, as Unicode's forms NFC and NFD do. It has no tables, so it takes any accent for any other.
bool differ_in_composition(std::string_view one, std::string_view other);

}  // namespace artel::task_file
