#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/probe/engines.hpp"
#include "lib/wire/command.hpp"

namespace artel {

using Variables = std::map<std::string, std::string>;

inline constexpr const char* worker_socket_variable = "ARTEL_WORKER_FD";

/// Whether a command gets this variable from its agent, with no word from the task or from `--pass-env`.
bool is_given_by_agents(std::string_view name);

/// The names of those that it inherits.
std::vector<std::string> inherited_variable_names();

/// What commands see of an agent's own variables, and what they are given besides.
class Environment {
 public:
  /// Reads this process's variables. `passed` names more of them, and `secrets` those that a command must ask for.
  Environment(const std::vector<std::string>& passed, bool is_sandboxed, const std::vector<std::string>& secrets = {});

  /// The agent's own.
  const std::string& path() const { return inherited_.at("PATH"); }
  const Variables& inherited() const { return inherited_; }
  /// Those of them that `passed` named.
  const std::vector<Variable>& passed() const { return passed_; }
  /// Of all that it inherits but PATH and HOME, which count only by the files that they lead to.
  Hash128 hash() const { return hash_; }
  /// One for each of those, as in a Context.
  const Few<std::uint32_t>& marks() const { return marks_; }
  const Variables& secrets() const { return secrets_; }
  const Engines& engines() const { return engines_; }
  /// All of the agent's but its secrets. An engine needs them for its settings, proxies and credentials.
  const Variables& for_engines() const { return for_engines_; }
  /// `tmp` is the run's folder for temporary files, as the command sees it.
  Variables of(const Command& command, const std::filesystem::path& folder, const std::filesystem::path& tmp) const;

 private:
  Variables inherited_;
  std::vector<Variable> passed_;
  Variables secrets_;
  Variables for_engines_;
  Engines engines_ = find_engines();
  Few<std::uint32_t> marks_;
  Hash128 hash_ = hash_in(Hash128{}, "");
};

}  // namespace artel
