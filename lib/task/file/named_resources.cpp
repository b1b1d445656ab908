#include "lib/task/file/named_resources.hpp"

#include <algorithm>
#include <array>

#include "lib/base/text.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {

std::string resource_name(const std::string& typed) {
  const auto belongs = [](char c) { return is_word_character(c) || c == '-' || c == '.'; };
  if (typed.find(':') != std::string::npos)
    refuse("{} cannot name a resource; in a task file, put a space after the colon", quote(typed));
  if (typed.empty() || typed.size() > name_bytes_max || !std::ranges::all_of(typed, belongs))
    refuse("{} cannot name a resource; use up to {} Latin letters, digits, '_', '-' and '.'", quote(typed),
           name_bytes_max);
  std::string name = lower_case(typed);
  constexpr auto built_in = std::to_array<std::string_view>({"cores", "memory", "gpus"});
  if (std::ranges::count(built_in, name) > 0) refuse("{0} cannot name a resource; '{0}' is a setting of its own", name);
  return name;
}

std::vector<NamedCount> parse_named_resources(std::span<const std::string> words) {
  if (words.size() > named_resources_max)
    refuse("there are over {} resources; let one stand for several", named_resources_max);
  std::vector<NamedCount> named;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const auto count = equals == std::string::npos ? std::nullopt : parse_integer(word.substr(equals + 1));
    if (!count || *count < 0 || *count > named_count_max)
      refuse("expected NAME=N with a whole number up to {}, like licence=2, not {}", named_count_max, quote(word));
    std::string name = resource_name(word.substr(0, equals));
    if (std::ranges::count(named, name, &NamedCount::name) > 0) refuse("{} is given twice; remove one", quote(name));
    named.push_back({std::move(name), static_cast<std::uint32_t>(*count)});
  }
  std::erase_if(named, [](const NamedCount& each) { return each.count == 0; });
  std::ranges::sort(named);
  return named;
}

}  // namespace artel::task_file
