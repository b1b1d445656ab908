#pragma once

#include "cli/subcommand.hpp"
#include "dashboard/web/site.hpp"

namespace artel::cli {

Option web_option();
Option web_token_option();

/// The port that `--web` names, bound, and who may come in by it.
struct WebPort {
  Descriptor listener;
  web::Access access;
  std::string url;
};

/// Makes the token's file if there is none. Throws InputError.
WebPort open_web_port(const Arguments& arguments);
/// None without `--web`.
std::optional<WebPort> open_web_port_if_asked(const Arguments& arguments);
/// Refuses a place as that would, but binds and makes nothing.
void check_web_options(const Arguments& arguments);

}  // namespace artel::cli
