#include "cli/launch/common.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "agent/host/daemon.hpp"
#include "cli/commands/commands.hpp"
#include "cli/launch/launch.hpp"
#include "cli/options.hpp"
#include "lib/net/crypto.hpp"
#include "lib/store/files.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t mark_bytes = 4;

}  // namespace

Subcommand launch_command() {
  return {"launch", "Start agents on other machines: over ssh, through Slurm or with systemd",
          "artel launch ssh ann bob cat --pool lab/agent.pool"};
}

std::vector<Option> with_options_of(const Subcommand& daemon, std::vector<Option> own) {
  for (const Option& option : daemon.options) {
    if (!option.help.empty() && std::ranges::count(own, option.name, &Option::name) == 0) own.push_back(option);
  }
  return own;
}

Words words_for(const Subcommand& daemon, const Arguments& arguments, const Words& except) {
  Words words;
  for (const Option& option : daemon.options) {
    if (option.name == "--dir" || std::ranges::count(except, option.name) > 0) continue;
    for (const std::string& value : arguments.all(option.name)) {
      if (option.value.empty()) {
        words.push_back(option.name);
      } else if (value.empty()) {
        throw InputError(fmt::format("{}: expected a value, not an empty string", option.name));
      } else {
        // The daemon starts in another folder.
        const bool is_path = option.value == "FILE" || option.value == "DIR";
        words.push_back(option.name + "=" + (is_path ? std::filesystem::absolute(value).string() : value));
      }
    }
  }
  return words;
}

Pool pool_for_agents(const Arguments& arguments) {
  agent_options(arguments);
  Pool pool = load_pool(pool_file(arguments, Role::agent));
  if (pool.own.role != Role::volunteer) require_role(pool, Role::agent);
  return pool;
}

std::string mark_of(const Pool& pool) { return to_hex(std::span(pool.pool_key).first(mark_bytes)); }

std::filesystem::path home_folder() {
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') throw InputError("HOME is not set; set it to your home folder");
  return home;
}

std::string contents_of(const std::filesystem::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) fail_to("read", file, errno);
  std::ostringstream contents;
  contents << stream.rdbuf();
  return std::move(contents).str();
}

void replace_file(const std::filesystem::path& file, std::string_view contents, bool executable) {
  NewFile partial(partial_in(file.parent_path()), executable);
  partial.write(contents);
  partial.keep_as(file);
}

}  // namespace artel::cli
