#pragma once

#include <optional>

#include "lib/task/import/remarks.hpp"

namespace artel::task_file {

/// A DAG's SCRIPT line.
struct NodeScript {
  enum class Kind { pre, post, hold };
  /// After this exit status, the script alone runs again.
  struct Deferral {
    std::uint32_t status = 0;
    std::uint32_t seconds = 0;
  };

  Kind kind = Kind::pre;
  std::string node;
  std::string program;
  std::vector<std::string> arguments;
  std::optional<Deferral> deferral;
  Place place;
};

/// `rest` is what follows SCRIPT. Throws InputError.
NodeScript read_node_script(std::string_view rest, const Place& place, Remarks& remarks);

/// The shell variables that a POST script's macros read.
inline constexpr std::string_view return_variable = "result";
inline constexpr std::string_view success_variable = "success";

struct NodeFacts {
  std::string name;
  std::uint32_t retries = 0;
  std::size_t nodes = 0;
  std::size_t cluster = 0;
  std::size_t jobs = 0;
  bool has_pre = false;
};

/// With macros such as $RETURN filled in, some of them with late values. Throws InputError.
std::vector<std::string> arguments_for(const NodeScript& script, const NodeFacts& node);

}  // namespace artel::task_file
