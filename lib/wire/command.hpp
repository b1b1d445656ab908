#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/task/task.hpp"

namespace artel {

struct Input {
  std::string path;  // A directory ends with '/'.
  Blob blob;

  bool operator==(const Input&) const = default;
  ARTEL_POSITIONS(path, blob)
};

/// For a run that may go to a process which has served others of its rule, and may serve more.
struct Warm {
  RuleId rule{};
  std::vector<std::string> preload;
  std::vector<Variable> env;       // What all the rule's runs have in common...
  std::vector<Input> inputs;       // ...is what that process starts with.
  std::optional<SubtaskKey> lead;  // The step before.

  ARTEL_FIELDS(rule, preload, env, inputs, lead)
};

struct Command {
  std::string run;
  std::vector<std::string> shell;  // Empty for `bash -eo pipefail`.
  std::vector<Variable> env;       // On top of the agent's PATH and HOME. A later name overrides an earlier one.
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  std::optional<Duration> timeout;
  std::uint64_t memory = 0;  // Bytes that its processes may hold together. Zero for no limit.
  std::uint32_t gpus = 0;
  std::vector<std::string> listed;         // The output directories whose files are also to be stored one by one.
  std::vector<std::string> confined;       // Folders of inputs that a stranger made. No link may lead out of one.
  std::vector<std::string> empty_folders;  // Among its inputs.
  bool is_worker = false;                  // `run` starts a process that is then asked for the run.
  std::optional<Warm> warm;
  std::vector<std::string> optional_outputs;  // Among its outputs.
  std::string checkpoint;                     // Where it saves its state. Empty if it does not.
  std::optional<Input> resumes_from;          // What is put there first.
  Duration grace{};                           // To save its state in, once it is told to stop.
  std::vector<std::string> absolute_inputs;
  std::vector<std::string> shared_inputs;  // Among its inputs. Their copies are worth keeping for another run...
  std::uint64_t copies_bytes_max = 0;      // ...while the node's idle copies take no more than this.
  Software software;
  std::vector<std::string> secrets;  // Their names.
  bool keeps_remains = false;        // If it fails.
  bool stages_once = false;          // As in its rule.

  ARTEL_FIELDS(run, shell, env, inputs, outputs, timeout, memory, gpus, listed, confined, empty_folders, is_worker,
               warm, optional_outputs, checkpoint, resumes_from, grace, absolute_inputs, shared_inputs,
               copies_bytes_max, software, secrets, keeps_remains, stages_once)
};

}  // namespace artel
