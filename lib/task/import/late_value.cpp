#include "lib/task/import/late_value.hpp"

#include <algorithm>

#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

std::string spelt_with(std::string_view text, auto spell_text, auto spell_variable) {
  std::string spelling;
  for (bool is_variable = false; !text.empty(); is_variable = !is_variable) {
    const std::string part(text.substr(0, text.find('\0')));
    spelling += is_variable ? spell_variable(part) : spell_text(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return spelling;
}

}  // namespace

std::string late_value(std::string_view variable) { return '\0' + std::string(variable) + '\0'; }

bool has_late_value(std::string_view text) { return text.find('\0') != std::string_view::npos; }

std::string with_late_names(std::string_view text) {
  return spelt_with(
      text, [](const std::string& part) { return part; }, [](const std::string& name) { return '$' + name; });
}

std::string shell_word(std::string_view text) {
  if (text.empty()) return "''";
  return spelt_with(text, shell_quoted, [](const std::string& name) { return "\"$" + name + '"'; });
}

}  // namespace artel::task_file
