#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/wire/command.hpp"

namespace artel {

using Variables = std::map<std::string, std::string>;

inline constexpr const char* worker_socket_variable = "ARTEL_WORKER_FD";

/// Whether a command gets this variable from its agent, with no word from the task or from `--pass-env`.
bool is_given_by_agents(std::string_view name);

/// What commands see of an agent's own variables, and what they are given besides.
class Environment {
 public:
  /// Reads this process's variables. `passed` names more of them.
  Environment(const std::vector<std::string>& passed, bool is_sandboxed);

  /// The agent's own.
  const std::string& path() const { return inherited_.at("PATH"); }
  const Variables& inherited() const { return inherited_; }
  /// Those of them that `passed` named.
  const std::vector<Variable>& passed() const { return passed_; }
  /// Of all that it inherits but PATH and HOME, which count only by the files that they lead to.
  Hash128 hash() const { return hash_; }
  /// `tmp` is the run's folder for temporary files, as the command sees it.
  Variables of(const Command& command, const std::filesystem::path& folder, const std::filesystem::path& tmp) const;

 private:
  Variables inherited_;
  std::vector<Variable> passed_;
  Hash128 hash_ = hash_in(Hash128{}, "");
};

}  // namespace artel
