#pragma once

#include "agent/roles/options.hpp"
#include "cli/subcommand.hpp"

namespace artel::cli {

std::vector<Option> cluster_flags();
std::vector<Option> provider_flags();
std::vector<Option> broker_flags();

void read_cluster(const Arguments& arguments, RoleOptions& options);
void read_provider(const Arguments& arguments, RoleOptions& options);
void read_broker(const Arguments& arguments, RoleOptions& options);

}  // namespace artel::cli
