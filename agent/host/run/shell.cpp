#include "agent/host/run/shell.hpp"

#include <algorithm>
#include <string_view>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

constexpr std::string_view blanks = " \t";

// Keywords and builtins of bash and dash. `true` and `false` are left out: their programs do just the same.
constexpr std::string_view shell_own_words =
    " . : alias bg bind break builtin caller case cd chdir command compgen complete compopt continue coproc declare"
    " dirs disown do done echo elif else enable esac eval exec exit export fc fg fi for function getopts hash help"
    " history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return select set"
    " shift shopt source suspend test then time times trap type typeset ulimit umask unalias unset until wait while ";

bool is_inert(char character) {
  const auto within = [character](char first, char last) { return first <= character && character <= last; };
  return within('a', 'z') || within('A', 'Z') || within('0', '9') || static_cast<unsigned char>(character) >= 0x80 ||
         std::string_view("%+,-./:=@_").find(character) != std::string_view::npos;
}

/// Any other shell, such as `bash -l` or `python3`, was chosen for what it adds.
bool is_ordinary(const std::vector<std::string>& shell) {
  if (shell.empty()) return true;
  const std::string name = shell.front().substr(shell.front().rfind('/') + 1);
  const auto is_strictness = [](const std::string& flag) {
    return flag == "pipefail" || (flag.starts_with('-') && flag.find_first_not_of("euo", 1) == std::string::npos);
  };
  return (name == "sh" || name == "bash" || name == "dash") &&
         std::all_of(shell.begin() + 1, shell.end(), is_strictness);
}

/// Bash reads a file, takes options or defines functions as these say.
bool steers_the_shell(const Variables::value_type& variable) {
  return variable.first.starts_with("BASH") || variable.first == "SHELLOPTS";
}

bool names_a_program(const std::string& word) {
  const bool is_assignment_or_job = word.find_first_of("=%") != std::string::npos;
  return !is_assignment_or_job && shell_own_words.find(' ' + word + ' ') == std::string_view::npos;
}

}  // namespace

std::optional<PlainCommand> as_plain(const Command& command, const Variables& variables) {
  if (!is_ordinary(command.shell) || std::ranges::any_of(variables, steers_the_shell)) return std::nullopt;
  std::string_view line = command.run;
  while (line.ends_with('\n')) line.remove_suffix(1);

  PlainCommand plain{split(line, blanks)};
  std::vector<std::string>& words = plain.words;
  // An output is not there yet, so opening it cannot block.
  if (words.size() > 2 && words.end()[-2] == ">" && std::ranges::count(command.outputs, words.back()) > 0) {
    plain.output = words.back();
    words.resize(words.size() - 2);
  }
  const auto is_text = [](const std::string& word) { return std::ranges::all_of(word, is_inert); };
  if (words.empty() || !names_a_program(words.front()) || !std::ranges::all_of(words, is_text) ||
      !is_text(plain.output))
    return std::nullopt;
  return plain;
}

std::optional<PythonCommand> as_python(const Command& command, const Variables& variables) {
  if (!is_ordinary(command.shell) || std::ranges::any_of(variables, steers_the_shell)) return std::nullopt;
  return parse_python_command(command.run, [&variables](const std::string& name) {
    const auto found = variables.find(name);
    return found == variables.end() ? std::nullopt : std::optional(found->second);
  });
}

std::vector<std::string> shell_words(const Command& command) {
  std::vector<std::string> words = command.shell;
  if (words.empty()) words = {"bash", "-eo", "pipefail"};
  words.emplace_back("-c");
  words.push_back(command.run);
  return words;
}

}  // namespace artel
