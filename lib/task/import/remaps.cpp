#include "lib/task/import/remaps.hpp"

#include <utility>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/late_value.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {

Remaps::Remaps(const std::optional<Setting>& setting) {
  if (!setting) return;
  place_ = setting->place;
  std::vector<std::string> sides(1);
  const std::string text = std::string(unquoted(setting->value)) + " ;";
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '=') {
      sides.emplace_back();
    } else if (text[at] != ';') {
      sides.back() += text[text[at] == '\\' ? ++at : at];
    } else if (const auto pair = std::exchange(sides, {""}); pair.size() == 2) {
      paths_.emplace(trimmed(pair[0]), trimmed(pair[1]));
    } else if (pair.size() > 2 || !trimmed(pair[0]).empty()) {
      refuse_in(place_, R"({} cannot be read; write "NAME = PATH; NAME = PATH")", quote(setting->name));
    }
  }
  for (const auto& [name, path] : paths_) {
    if (!name.starts_with("_condor_std")) continue;
    refuse_in(place_, "a remap of {} cannot be carried over; put the path in 'output' or 'error'", quote(name));
  }
}

std::string Remaps::take(const std::string& name) {
  std::size_t uses = 0;
  return path_of(name, uses);
}

std::string Remaps::path_of(const std::string& name, std::size_t& uses) {
  if (name.size() > path_bytes_max) return name;  // The caller refuses it.
  for (std::string_view start = name; !start.empty(); start = parent_of(start)) {
    const auto rule = paths_.find(start);
    if (rule == paths_.end() || rule->second == start) continue;
    used_.insert(rule->first);
    if (++uses > nesting_max) {
      refuse_in(place_, "{} is remapped without end; give it a path that no remap names",
                quote(with_late_names(start)));
    }
    return path_of(rule->second, uses) + name.substr(start.size());
  }
  return name;
}

std::optional<std::string> Remaps::first_unused() const {
  for (const auto& [name, path] : paths_) {
    if (name != path && !used_.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace artel::task_file
