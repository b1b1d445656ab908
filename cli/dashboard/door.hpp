#pragma once

#include "board/web/site.hpp"
#include "cli/subcommand.hpp"

namespace artel::cli {

Option web_option();
Option web_token_option();

/// The port that `--web` names, bound, and who may come in by it.
struct Door {
  Descriptor listener;
  web::Access access;
  std::string url;
};

/// Makes the token's file if there is none. Throws InputError.
Door open_door(const Arguments& arguments);
/// None without `--web`.
std::optional<Door> open_door_if_asked(const Arguments& arguments);
/// Refuses a place as that would, but binds and makes nothing.
void check_web_options(const Arguments& arguments);

}  // namespace artel::cli
