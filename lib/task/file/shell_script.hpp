#pragma once

#include <set>
#include <string>
#include <string_view>

namespace artel::task_file {

/// What a rough reading of a shell script finds. It serves warnings alone, and keeps quiet where it is in doubt.
struct ShellScript {
  explicit ShellScript(std::string_view text);

  std::set<std::string> read;           // The variables that it expands, with no default.
  std::set<std::string> in_arithmetic;  // Those that it computes with, and gives no base.
  std::set<std::string> bare_words;     // Unquoted, and so perhaps a variable that it sets.
  std::set<std::string> assigned;       // Those of them that a `=` follows.
  bool has_glob = false;
  bool runs_other_code = false;  // In the same shell, where that may set any variable.
};

}  // namespace artel::task_file
