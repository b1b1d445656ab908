#include "agent/host/run/warm_process.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/host/run/fork_server.hpp"
#include "agent/host/run/shell.hpp"
#include "agent/host/run/staging.hpp"

namespace artel {
namespace {

/// As fork_server.py reads it.
std::string request_for_fork_server(const Warm& warm, const PythonCommand& python, const Variables& variables) {
  std::string fields = fmt::to_string(fmt::join(warm.preload, " "));
  const auto add = [&fields](std::string_view field) { fields.append(1, '\0').append(field); };
  add(python.output);
  add(std::to_string(python.arguments.size()));
  std::ranges::for_each(python.arguments, add);
  for (const auto& [name, value] : variables) {
    add(name);
    add(value);
  }
  return fmt::format("{}\n{}", fields.size(), fields);
}

Command opening_of(const Command& command) {
  return {.run = command.run,
          .shell = command.shell,
          .env = command.warm->env,
          .inputs = command.warm->inputs,
          .memory = command.memory,
          .is_worker = true,
          .software = command.software,
          .secrets = command.secrets};
}

}  // namespace

WarmProcess::WarmProcess(const Supervisor& supervisor, const Environment& environment, const Store& store,
                         const std::filesystem::path& scratch)
    : supervisor_(supervisor),
      environment_(environment),
      store_(store),
      home_(warm_home_of(scratch)),
      tmp_(tmp_of(warm_home_of(scratch))) {}

CommandEnd WarmProcess::run(const Command& command, const RunFolders& folders, std::vector<OutsideProbe::Named>& named,
                            Capture& capture) {
  const Variables variables = environment_.of(command, folders.work, folders.tmp);
  if (command.is_worker) {
    std::string request = request_for_worker(folders.work, variables);
    if (!can_serve(command)) start_worker(command);
    return ask(command, folders, std::move(request), named, capture);
  }

  const std::optional<PythonCommand> python = as_python(command, variables);
  if (!python || !refusal_.empty()) {
    processes_.reset();
    CommandEnd end = supervisor_.run(command, folders, capture);
    if (python && !std::exchange(has_warned_, true))
      end.warning =
          fmt::format("its `preload` is not used, since importing those modules {}; preload only libraries", refusal_);
    return end;
  }
  if (interpreter_ != python->interpreter || folders_ != folders || !can_serve(command))
    start_interpreter(command, *python, folders);
  try {
    return ask(command, folders, request_for_fork_server(*command.warm, *python, variables), named, capture);
  } catch (const PreloadRefused& refusal) {
    refusal_ = refusal.reason;
    throw WornOut{};
  }
}

bool WarmProcess::can_serve(const Command& command) {
  return processes_ && shared_inputs_ == command.warm->inputs && processes_->can_serve_again(command);
}

void WarmProcess::start_worker(const Command& command) {
  end();
  const Command opening = opening_of(command);
  const RunFolders folders{home_.take(), tmp_.take()};
  if (!stage(opening, store_, folders.work).empty()) throw Error("an input has vanished from the store");
  shared_inputs_ = opening.inputs;
  processes_ = supervisor_.start(opening, folders);
}

/// In the run's own folder, since a module may keep its path, and every run of this keeper has the same.
void WarmProcess::start_interpreter(const Command& command, const PythonCommand& python, const RunFolders& folders) {
  end();
  Command opening = opening_of(command);
  opening.run = fork_server_source;
  opening.shell = interpreter_ = python.interpreter;
  shared_inputs_ = opening.inputs;
  folders_ = folders;
  processes_ = supervisor_.start(opening, folders);
}

CommandEnd WarmProcess::ask(const Command& command, const RunFolders& folders, std::string request,
                            std::vector<OutsideProbe::Named>& named, Capture& capture) {
  if (!named_at_start_) named_at_start_ = named;
  for (OutsideProbe::Named& each : named) {
    const auto then = std::ranges::lower_bound(*named_at_start_, each.name, {}, &OutsideProbe::Named::name);
    if (then != named_at_start_->end() && then->name == each.name && then->file.exists()) each = *then;
  }
  return processes_->run(command, folders.work, std::move(request), capture);
}

void WarmProcess::end() {
  processes_.reset();
  named_at_start_.reset();
  refusal_.clear();
  has_warned_ = false;
  home_.clear();
  tmp_.clear();
}

}  // namespace artel
