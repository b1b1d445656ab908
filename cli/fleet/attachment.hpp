#pragma once

#include <string_view>

#include "lib/base/time.hpp"

// Between `run --hosts` and its far end, `launch attached`, in lines over ssh's standard streams. The far end says that
// it is ready, is sent its settings as JSON, and from then on prints its agent's log.
namespace artel::cli::attachment {

inline constexpr std::string_view ready = "artel is ready";
/// The agent is to leave in order. At the end of the input it is stopped at once.
inline constexpr std::string_view leave = "leave";
inline constexpr std::string_view folder_prefix = ".artel-run-";

/// An empty line says that the client lives, since a machine that vanishes closes no connection.
inline constexpr Duration keep_alive_interval = 2s;
inline constexpr Duration silence_max = 30s;

}  // namespace artel::cli::attachment
