#include "cli/manual.hpp"

#include <fmt/core.h>

namespace artel::cli {
namespace {

constexpr const char* man_page_form = R"(.TH ARTEL 1 "" "artel {version}" "User Commands"
.nh
.ad l
.SH NAME
artel \- run graphs of commands on many machines
.SH SYNOPSIS
.B artel
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
{purpose}
Results go to standard output; progress and logs go to standard error.
.SH COMMANDS
{commands}.SH ENVIRONMENT
.TP
.B ARTEL_POOL
The pool file, unless \fB\-\-pool\fR names one.
.SH EXIT STATUS
0 on success; 1 if the task failed, was rejected or was cancelled; 2 for bad usage or input;
3 if the pool cannot be reached or refuses the credential; 124 on a timeout; 130 if interrupted.
.SH SEE ALSO
The task file, deploying and more are described in \fIshare/doc/artel\fR, under the installation's prefix.)";

// Where this offers nothing, `-o default` lets bash complete file names.
constexpr const char* completion_form = R"(# Bash completion for artel.
_artel() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} commands='' flags='' valued=''
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
    ' ') commands='{commands}' flags='--version' ;;
{cases}  esac
  COMPREPLY=()
  if [[ " $valued " == *" $previous "* ]]; then
    return
  elif [[ $typed == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "--help $flags $valued" -- "$typed")
  else
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$typed")
  fi
}}
complete -o default -F _artel artel)";

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }

/// Text that roff prints as it is, wherever on a line it stands.
std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '\n':
        escaped += "\n\\&";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string man_entry(const Option& option) {
  std::string term =
      fmt::format("\\fB{}\\fR", roff(option.letter.empty() ? option.name : option.letter + ", " + option.name));
  if (!is_positional(option) && !option.value.empty()) term += fmt::format(" \\fI{}\\fR", roff(option.value));
  return fmt::format(".TP\n{}\n{}{}\n", term, roff(option.help), option.required ? " (required)" : "");
}

std::string man_section(const Subcommand& subcommand) {
  std::string section = fmt::format(".SS artel {}\n{}.\n", roff(subcommand.name), roff(subcommand.summary));
  for (const Option& option : subcommand.options) {
    if (!option.help.empty()) section += man_entry(option);
  }
  return section + fmt::format(".TP\nExample:\n{}\n", roff(subcommand.example));
}

std::string members_of(const std::string& group, const std::vector<Subcommand>& subcommands) {
  std::string words;
  for (const Subcommand& subcommand : subcommands) {
    if (!subcommand.summary.empty() && group_of(subcommand) == group) words += last_word_of(subcommand) + " ";
  }
  return words;
}

std::string completion_case(const Subcommand& subcommand, const std::vector<Subcommand>& subcommands) {
  if (is_group(subcommand)) {
    return fmt::format("    '{} ') commands='{}' ;;\n", subcommand.name, members_of(subcommand.name, subcommands));
  }
  std::string flags;
  std::string valued;
  for (const Option& option : subcommand.options) {
    if (!option.help.empty() && !is_positional(option)) (option.value.empty() ? flags : valued) += option.name + " ";
  }
  return fmt::format("    '{} '*) flags='{}' valued='{}' ;;\n", subcommand.name, flags, valued);
}

}  // namespace

bool is_group(const Subcommand& subcommand) { return subcommand.run == nullptr; }

std::string group_of(const Subcommand& subcommand) {
  const std::size_t space = subcommand.name.find(' ');
  return space == std::string::npos ? "" : subcommand.name.substr(0, space);
}

std::string last_word_of(const Subcommand& subcommand) { return subcommand.name.substr(subcommand.name.find(' ') + 1); }

std::string man_page(const std::vector<Subcommand>& subcommands, const std::string& purpose,
                     const std::string& version) {
  std::string sections;
  for (const Subcommand& subcommand : subcommands) {
    if (!subcommand.summary.empty() && !is_group(subcommand)) sections += man_section(subcommand);
  }
  return fmt::format(man_page_form, fmt::arg("version", version), fmt::arg("purpose", purpose),
                     fmt::arg("commands", sections));
}

std::string bash_completion(const std::vector<Subcommand>& subcommands) {
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    if (!subcommand.summary.empty()) cases += completion_case(subcommand, subcommands);
  }
  return fmt::format(completion_form, fmt::arg("commands", members_of("", subcommands)), fmt::arg("cases", cases));
}

}  // namespace artel::cli
