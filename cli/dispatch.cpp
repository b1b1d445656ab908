#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/output.hpp"
#include "cli/subcommand.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr const char* pool_help = "The pool file: its board's address and your credential";

void declare(CLI::App& parser, const Option& option) {
  const std::string names = option.letter.empty() ? option.name : option.letter + "," + option.name;
  const bool is_flag = option.name.starts_with('-') && option.value.empty();
  CLI::Option* declared = is_flag ? parser.add_flag(names)->disable_flag_override() : parser.add_option(names);
  declared->description(option.help)->required(option.required)->type_name(option.value);
  if (option.repeats) declared->take_all();
  if (option.value.ends_with("...")) declared->allow_extra_args();
  if (option.help.empty()) declared->group("");
}

void declare(CLI::App& app, const Subcommand& subcommand) {
  CLI::App& parser = *app.add_subcommand(subcommand.name, subcommand.summary);
  parser.footer("Example:\n  " + subcommand.example)->group(subcommand.summary.empty() ? "" : "Commands");
  for (const Option& option : subcommand.options) declare(parser, option);
  parser.add_option("--pool")->description(pool_help)->type_name("FILE")->envname("ARTEL_POOL");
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

[[noreturn]] void refuse(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  if (!chosen.empty()) {
    throw InputError(fmt::format("{}; see `artel {} --help`", printable(error.what()), chosen.front()->get_name()));
  }
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) throw InputError("name a command; see `artel --help`");
  throw InputError(fmt::format("'{}' is not a command; see `artel --help`", printable(words.front())));
}

}  // namespace

ExitCode dispatch(const std::vector<Subcommand>& subcommands, const std::string& version, int argc, char** argv) {
  CLI::App app("Artel runs graphs of ordinary commands on machines that come and go.", "artel");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Subcommand& subcommand : subcommands) declare(app, subcommand);
  app.set_version_flag("--version", "artel " + version);
  app.require_subcommand(1)->footer("Example:\n  artel run task.yaml --agents 4");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    print_line(request.what());
    return ExitCode::success;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return ExitCode::success;
  } catch (const CLI::ParseError& error) {
    refuse(app, error);
  }
  const CLI::App& parser = *app.get_subcommands().front();
  return std::ranges::find(subcommands, parser.get_name(), &Subcommand::name)->run(arguments_of(parser));
}

}  // namespace artel::cli
