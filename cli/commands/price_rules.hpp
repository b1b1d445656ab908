#pragma once

#include <string>

#include "lib/market/pricing.hpp"

namespace artel::cli {

/// Throws InputError with the line at fault.
market::PriceRules load_price_rules(const std::string& path);

}  // namespace artel::cli
