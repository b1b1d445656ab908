#pragma once

#include "dashboard/pool_cache.hpp"

namespace artel::cli {

inline constexpr std::string_view metrics_type = "text/plain; version=0.0.4; charset=utf-8";

/// In Prometheus's text format. docs/operating/api.md lists them.
std::string metrics_text(PoolCache& pool_cache);

}  // namespace artel::cli
