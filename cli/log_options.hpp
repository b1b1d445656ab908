#pragma once

#include "cli/subcommand.hpp"
#include "lib/io/log.hpp"

namespace artel::cli {

Option log_level_option();
Option log_format_option();

struct Logging {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::text;
};

/// These two throw InputError.
Logging logging_of(const Arguments& arguments);
void set_up_logging(const Arguments& arguments);

}  // namespace artel::cli
