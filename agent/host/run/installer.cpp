#include "agent/host/run/installer.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/scratch.hpp"
#include "lib/base/text.hpp"
#include "lib/io/user_cache.hpp"
#include "lib/store/digest.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Some packages write their folder's path into scripts and programs, where a long one does not fit.
constexpr std::size_t name_digits = 24;

/// Machines of several kinds may share one home.
std::string name_for(const Digest& digest) {
  utsname system{};
  uname(&system);
  return fmt::format("{}-{}", to_string(digest).substr(0, name_digits), static_cast<const char*>(system.machine));
}

fs::path ready_mark_of(const fs::path& place) { return place.native() + ".ready"; }
bool is_made(const fs::path& place) { return fs::exists(ready_mark_of(place)) && fs::exists(place); }

bool needs_a_pull(const Command& command, const Engines& engines) {
  return command.software.is_container() && !command.software.is_input && !engines.apptainer.empty();
}

std::string script_to_build(const std::string& file) {
  const bool is_yaml = lower_case(file).ends_with("ml");
  return fmt::format(R"("$ARTEL_ENGINE" {}create --prefix "$ARTEL_PLACE" --file "$ARTEL_SOURCE" >&2)",
                     is_yaml ? "env " : "");
}

Variables variables_in(const fs::path& file) {
  Variables variables;
  std::ifstream settings(file);
  for (std::string name, value; std::getline(settings, name, '=') && std::getline(settings, value, '\0');)
    variables[name] = value;
  return variables;
}

}  // namespace

Installer::Installer(const Supervisor& supervisor, RunControl& control, const Environment& environment,
                     const fs::path& agent_folder)
    : supervisor_(supervisor), control_(control), environment_(environment), cache_(user_cache_folder()) {
  if (cache_.empty() || (access(own_variable("HOME").c_str(), W_OK) != 0 && own_variable("XDG_CACHE_HOME").empty()))
    cache_ = agent_folder;
}

fs::path Installer::prefix_of(const Command& command, const RunFolders& folders) const {
  const Software& software = command.software;
  if (software.is_input) return cache_ / "conda-v1" / name_for(blob_of_file(folders.work / software.source).digest);
  fs::path prefix = find_conda_environment(software.source, environment_.engines());
  if (!prefix.empty()) return prefix;
  throw NotInstalled{
      {.reason = fmt::format("this node has no conda environment {}; make it there, or give `conda` a file",
                             printable(software.source)),
       .exit_code = status_not_found}};
}

bool Installer::is_prepared(const Command& command, const RunFolders& folders) const {
  if (command.software.is_container()) return !needs_a_pull(command, environment_.engines());
  const fs::path prefix = prefix_of(command, folders);
  return activated_.contains(prefix) && fs::exists(prefix);
}

Command Installer::prepare(Command command, const RunFolders& folders, Capture& capture) {
  Software& software = command.software;
  const Engines& engines = environment_.engines();
  if (needs_a_pull(command, engines)) {
    const fs::path image = cache_ / "images-v1" / (name_for(digest_of(software.source)) + ".sif");
    make_once(image,
              {"pull " + software.source,
               R"("$ARTEL_ENGINE" --quiet pull "$ARTEL_PLACE" "$ARTEL_SOURCE" >&2)",
               {{"ARTEL_ENGINE", engines.apptainer}, {"ARTEL_SOURCE", software.source}}},
              folders, capture);
    software = {Software::Kind::container, image, true};
  }
  if (software.is_container()) return command;

  const fs::path prefix = prefix_of(command, folders);
  if (software.is_input) {
    make_once(prefix,
              {"build the environment of " + software.source,
               script_to_build(software.source),
               {{"ARTEL_ENGINE", engines.conda},
                {"ARTEL_SOURCE", folders.work / software.source},
                {"CONDA_ALWAYS_YES", "true"},
                {"MAMBA_ALWAYS_YES", "true"}}},
              folders, capture);
  }
  if (!activated_.contains(prefix)) activate(prefix, folders, capture);
  const auto add_to = [&](std::vector<Variable>& variables) {
    for (Variable& variable : variables) {
      if (variable.name == "PATH") variable.value = fmt::format("{}/bin:{}", prefix.native(), variable.value);
    }
    variables.insert(variables.begin(), activated_[prefix].begin(), activated_[prefix].end());
  };
  add_to(command.env);
  if (command.warm) add_to(command.warm->env);
  return command;
}

/// Runs the packages' scripts once, and notes what they set. So a command needs no wrapper.
void Installer::activate(const fs::path& prefix, const RunFolders& folders, Capture& capture) {
  std::vector<Variable> variables{{"PATH", fmt::format("{}/bin:{}", prefix.native(), environment_.path())},
                                  {"CONDA_PREFIX", prefix},
                                  {"CONDA_DEFAULT_ENV", prefix},
                                  {"PYTHONNOUSERSITE", "1"}};
  if (fs::exists(prefix / "etc/conda/activate.d")) {
    const Command step{.run =
                           R"(env -0 > "$TMPDIR/before"; for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do)"
                           R"( if [ -e "$script" ]; then . "$script"; fi; done >&2; env -0 > "$TMPDIR/after")",
                       .shell = {"bash"},
                       .env = variables,
                       .software = {Software::Kind::conda}};
    CommandEnd end = supervisor_.run(step, folders, capture);
    if (end.was_stopped) throw RunInterrupted{};
    if (end.failure)
      throw NotInstalled{{"cannot activate its environment: " + end.failure->reason, end.failure->exit_code}};
    Variables before = variables_in(folders.tmp / "before");
    for (const auto& [name, value] : variables_in(folders.tmp / "after")) {
      if (!before.contains(name) || before[name] != value) variables.push_back({name, value});
    }
    for (const char* file : {"before", "after"}) fs::remove(folders.tmp / file);
  }
  activated_[prefix] = std::move(variables);
}

void Installer::make_once(const fs::path& place, Step step, const RunFolders& folders, Capture& capture) const {
  if (is_made(place)) return;
  fs::create_directories(place.parent_path());
  const Descriptor lock(
      checked(open((place.native() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "make a lock"));
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (control_.has_request_within(100ms)) control_.obey();
    if (control_.is_winding_down()) throw RunInterrupted{};
  }
  if (is_made(place)) return;
  fs::remove(ready_mark_of(place));
  remove_tree(place);  // An environment cannot be moved, so one that was cut short lies here.
  step.variables.push_back({"ARTEL_PLACE", place});
  run(step, folders, capture);
  fs::create_directories(place.extension() == ".sif" ? place.parent_path()
                                                     : place);  // One with no packages has no folder.
  const std::ofstream mark(ready_mark_of(place));
}

void Installer::run(const Step& step, const RunFolders& folders, Capture& capture) const {
  capture.remark(fmt::format("this node has yet to {}", printable(step.what)));
  Command command{.run = step.script, .shell = {"sh"}};
  for (const auto& [name, value] : environment_.for_engines()) command.env.push_back({name, value});
  std::ranges::copy(step.variables, std::back_inserter(command.env));
  const CommandEnd end = supervisor_.run(command, folders, capture);
  if (end.was_stopped) throw RunInterrupted{};
  if (end.failure)
    throw NotInstalled{
        {fmt::format("cannot {}: {}", printable(step.what), end.failure->reason), end.failure->exit_code}};
}

}  // namespace artel
