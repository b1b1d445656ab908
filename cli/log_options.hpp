#pragma once

#include "cli/subcommand.hpp"

namespace artel::cli {

Option log_level_option();
Option log_format_option();

/// These two throw InputError.
void check_logging(const Arguments& arguments);
void set_up_logging(const Arguments& arguments);

}  // namespace artel::cli
