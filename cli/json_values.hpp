#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "lib/base/time.hpp"

// For the files that write JSON. Slow to compile: keep it out of other headers.
namespace artel::cli {

using Json = nlohmann::ordered_json;

/// Bad UTF-8 becomes U+FFFD. All but ASCII is escaped, so no control character reaches a terminal.
inline std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json seconds_or_null(const std::optional<Duration>& time) { return time ? Json(to_seconds(*time)) : Json(); }

}  // namespace artel::cli
