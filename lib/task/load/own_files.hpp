#pragma once

#include <string_view>

namespace artel {

/// The local pool, the record of deliveries and a client's partial files, which lie among a user's files.
inline bool is_artels_own(std::string_view name) { return name == ".artel" || name.starts_with(".artel-"); }

}  // namespace artel
