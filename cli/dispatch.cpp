#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <span>

#include "cli/manual.hpp"
#include "cli/output.hpp"
#include "cli/subcommand.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr const char* purpose = "Artel runs graphs of ordinary commands on machines that come and go.";

std::vector<Subcommand> with_pool_option(std::vector<Subcommand> subcommands) {
  for (Subcommand& subcommand : subcommands) {
    if (is_group(subcommand)) continue;
    subcommand.options.push_back({"--pool", "FILE", "The pool's boards and your credential (default: $ARTEL_POOL)"});
  }
  return subcommands;
}

void declare(CLI::App& parser, const Option& option) {
  const std::string names = option.letter.empty() ? option.name : option.letter + "," + option.name;
  const bool is_flag = option.name.starts_with('-') && option.value.empty();
  CLI::Option* declared = is_flag ? parser.add_flag(names)->disable_flag_override() : parser.add_option(names);
  declared->description(option.help)->required(option.required)->type_name(option.value);
  // Or the help would add its own dots, and the implied value.
  if (!option.value.empty()) declared->option_text(option.value + (option.required ? " REQUIRED" : ""));
  if (option.repeats) declared->take_all();
  const bool takes_words = option.value.ends_with("...") && !option.value.ends_with(",...");
  if (takes_words || (option.repeats && declared->get_positional())) {
    declared->expected(1, -1)->allow_extra_args();
  }
  if (!option.implied.empty()) declared->expected(0, 1)->default_str(option.implied);
  if (option.help.empty()) declared->group("");
  if (option.name == "--pool") declared->envname("ARTEL_POOL");
}

void declare(CLI::App& app, const Subcommand& subcommand) {
  const std::string group = group_of(subcommand);
  CLI::App& parent = group.empty() ? app : *app.get_subcommand(group);
  CLI::App& parser = *parent.add_subcommand(last_word_of(subcommand), subcommand.summary);
  parser.footer("Example:\n  " + subcommand.example)->group(subcommand.summary.empty() ? "" : "Commands");
  for (const Option& option : subcommand.options) declare(parser, option);
  if (is_group(subcommand)) parser.require_subcommand(1);
}

/// A flag that, like --version, prints a text in place of running a command.
void declare_text(CLI::App& app, const std::string& flag, const std::string& help, std::function<std::string()> text) {
  app.add_flag_callback(flag, [text = std::move(text)] { throw CLI::CallForVersion(text(), 0); }, help);
}

/// CLI11's own `get_name` gives nothing for a hidden option.
std::string key_of(const CLI::Option& option) {
  return (option.get_positional() ? "" : "--") + option.get_single_name();
}

Arguments arguments_of(const CLI::App& parser) {
  Arguments arguments;
  for (const CLI::Option* option : parser.get_options()) {
    if (option->count() > 0) arguments.set(key_of(*option), option->results());
  }
  return arguments;
}

/// The innermost command that the user named, and its whole name.
std::pair<const CLI::App*, std::string> chosen_in(const CLI::App& app) {
  const CLI::App* parser = &app;
  std::string name;
  while (!parser->get_subcommands().empty()) {
    parser = parser->get_subcommands().front();
    name += (name.empty() ? "" : " ") + parser->get_name();
  }
  return {parser, name};
}

/// Where the words end that are the parser's to read. After `--`, a COMMAND's are its own, whatever they look like.
char** end_of_options(const std::vector<Subcommand>& subcommands, std::span<char*> words) {
  const auto chosen = std::ranges::find(subcommands, words.size() > 1 ? words[1] : "", &Subcommand::name);
  const bool takes_command =
      chosen != subcommands.end() && std::ranges::count(chosen->options, "COMMAND", &Option::name) > 0;
  return std::to_address(takes_command ? std::ranges::find(words, std::string_view("--")) : words.end());
}

[[noreturn]] void refuse(const CLI::App& app, const CLI::ParseError& error, const std::string& first_word) {
  const std::string name = chosen_in(app).second;
  std::string problem = name.empty() ? "name a command" : error.what();
  if (const std::vector<std::string> unread = app.remaining(); !unread.empty() && unread.front() == first_word) {
    const bool is_early_option = !name.empty() && first_word.starts_with('-');
    problem = fmt::format("'{}' {}", first_word, is_early_option ? "goes after the command" : "is not a command");
  }
  throw InputError(fmt::format("{}; see `artel {}--help`", printable(problem), name.empty() ? "" : name + " "));
}

}  // namespace

ExitCode dispatch(const std::vector<Subcommand>& subcommands, const std::string& version, int argc, char** argv) {
  const std::vector<Subcommand> commands = with_pool_option(subcommands);
  CLI::App app(purpose, "artel");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Subcommand& subcommand : commands) declare(app, subcommand);
  app.set_version_flag("--version", "artel " + version);
  declare_text(app, "--man-page", "Print the manual page", [&] { return man_page(commands, purpose, version); });
  declare_text(app, "--bash-completion", "Print the completion script", [&] { return bash_completion(commands); });
  app.require_subcommand(1)->footer("Example:\n  artel run task.yaml --agents 4");
  char** const dashes = end_of_options(commands, {argv, argv + argc});
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::CallForVersion& request) {
    print_line(request.what());
    return ExitCode::success;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return ExitCode::success;
  } catch (const CLI::ParseError& error) {
    refuse(app, error, argc > 1 ? argv[1] : "");
  }
  const auto [parser, name] = chosen_in(app);
  Arguments arguments = arguments_of(*parser);
  if (dashes != argv + argc) arguments.set("COMMAND", {dashes + 1, argv + argc});
  return std::ranges::find(commands, name, &Subcommand::name)->run(arguments);
}

}  // namespace artel::cli
