#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "lib/base/random.hpp"
#include "lib/task/task.hpp"

namespace artel::sim {

/// What a simulated command does.
struct Behaviour {
  static constexpr std::uint32_t always = std::numeric_limits<std::uint32_t>::max();

  Duration work = 1s;  // At speed 1.
  std::uint64_t output_bytes = 1000;
  bool varies = false;         // Its outputs differ from run to run.
  bool writes_blank = false;   // Its outputs are the same whatever it reads, and the same as others'.
  std::uint32_t failures = 0;  // Before it succeeds.
  bool kills_agent = false;
  bool holds_lock = false;     // A copy fails at once while another run of it is going.
  bool needs_tool = false;     // It cannot start on an agent that has none.
  bool leaves_out = false;     // It makes none of its optional outputs.
  std::uint32_t stages = 1;    // Between two, it saves its checkpoint...
  bool exits_to_save = false;  // ...and asks to be started again.
  Duration start_up{};         // More work, for a run that finds no warm process free.
};

/// A task, and what its commands do. If it grows, it has here every subtask that it could come to; agents expand it
/// for themselves, from its recipe.
struct Workload {
  Task task;
  Table<SubtaskId, Behaviour> behaviours;
  std::map<FileId, std::uint64_t> sizes;  // Of the outputs that differ from their maker's `output_bytes`.
  bool has_its_results = false;           // Otherwise the outputs that nobody reads are added to them as it is posted.
  std::string user;
  std::size_t batch_size = 0;  // If not zero, it is posted open, and so many subtasks are added at a time...
  Duration batch_pause{};      // ...with this long in between.

  RuleId add_rule(std::string name);
  /// Adds a subtask with a rule of its own and one output, which reads the first output of each parent.
  SubtaskId add(std::string name, const std::vector<SubtaskId>& parents, Behaviour behaviour = {});
  SubtaskId add(Subtask subtask, std::size_t outputs, Behaviour behaviour);
  FileId ship(std::uint64_t bytes);
  /// Its subtasks work in so many stages.
  void give_checkpoint(RuleId rule, std::uint32_t stages);
  std::uint64_t bytes_of(FileId file) const;
  /// Makes results of the outputs that nobody reads.
  void want_the_leaves();
  void want_every_output();
};

Digest digest_from(std::uint64_t number);

/// Subtasks that are one rule's siblings and wait on nothing.
Workload bag(std::size_t count, Behaviour behaviour);
/// `steps` rounds of `width` siblings. Each reads its own strip of the round before, and with `coupled` its
/// neighbours'.
Workload strips(std::size_t width, std::size_t steps, bool coupled, Behaviour behaviour);
/// Strips that each keep a state of `output_bytes` to themselves, and pass small halos to their neighbours.
Workload ring(std::size_t width, std::size_t steps, Behaviour behaviour);

}  // namespace artel::sim
