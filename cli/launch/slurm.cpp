#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/tool.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::uint32_t jobs_max = 10'000;
/// Slurm's default MaxArraySize allows no higher index.
constexpr std::uint32_t array_size_max = 1000;
constexpr std::uint64_t mebibyte = 1 << 20;
/// An agent is gone this long before its allocation ends, which leaves time to delete its files.
constexpr std::chrono::seconds cleaning_time = 30s;

// Slurm keeps the script where its administrators can read it, so the script only names the pool file.
// The agent is in a step, since only steps are told of a cancellation in time to leave in order.
constexpr const char* batch_form = R"sh(#!/bin/bash
srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --cpu-bind=none --wait=0 \
  --no-kill --kill-on-bad-exit=0 --export=ALL bash -c {node_script} artel {options}
)sh";

// The node runs a copy of its own, as a later launch replaces the shared one. Before 21.08, Slurm lists the GPUs
// and does not count them.
constexpr const char* node_form = R"sh(set -eu
trap : TERM INT
scratch=$(mktemp -d {scratch}/artel-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cp artel "$scratch"

set -- "$@" --name={prefix}"$SLURMD_NODENAME-$SLURM_JOB_ID" --cores="$SLURM_CPUS_ON_NODE"
IFS=, read -ra devices <<< "${{SLURM_STEP_GPUS:-}}"
set -- "$@" --gpus="${{SLURM_GPUS_ON_NODE:-${{#devices[@]}}}}"

limit={limit}
end=$(SLURM_TIME_FORMAT=%s squeue --noheader --format='%A %e' --jobs="$SLURM_JOB_ID" | sed -n "s/^$SLURM_JOB_ID //p")
if [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s) - {cleaning}))
  limit=$((left < 1 ? 1 : left < limit ? left : limit))
fi
"$scratch/artel" agent --pool=agent.pool --dir="$scratch/data" --time-limit="$limit" "$@"
)sh";

/// The agent's options that ask for an allocation. The agent then offers what was granted.
const Words& requests() {
  static const Words names{"--cores", "--memory", "--gpus", "--time-limit"};
  return names;
}

std::optional<Duration> time_limit_of(const Arguments& arguments) {
  return arguments.duration("--time-limit", {}, duration_max);
}

std::string batch_script(const Arguments& arguments) {
  const auto scratch = arguments.text("--scratch");
  const auto name = arguments.text("--name");
  const auto limit = std::chrono::ceil<std::chrono::seconds>(time_limit_of(arguments).value_or(duration_max));
  const std::string node_script =
      fmt::format(node_form, fmt::arg("scratch", scratch ? shell_word(*scratch) : R"("${TMPDIR:-/tmp}")"),
                  fmt::arg("prefix", name ? shell_word(*name + "-") : ""), fmt::arg("limit", limit.count()),
                  fmt::arg("cleaning", cleaning_time.count()));
  Words taken = requests();
  taken.emplace_back("--name");
  return fmt::format(batch_form, fmt::arg("node_script", shell_word(node_script)),
                     fmt::arg("options", shell_words(words_for(agent_command(), arguments, taken))));
}

Words sbatch_command(const Arguments& arguments, const std::string& job_name, const std::filesystem::path& folder) {
  // Without --no-kill, one node that fails ends the agents on all the others.
  Words command{"sbatch",         "--parsable", "--no-kill", "--job-name=" + job_name, "--chdir=" + folder.native(),
                "--output=%j.log"};
  if (const auto cores = arguments.text("--cores")) command.push_back("--cpus-per-task=" + *cores);
  if (const auto gpus = arguments.text("--gpus"); gpus && gpus != "0") command.push_back("--gres=gpu:" + *gpus);
  if (const auto memory = arguments.size("--memory")) {
    command.push_back(fmt::format("--mem={}M", (*memory + mebibyte - 1) / mebibyte));
  }
  if (const auto limit = time_limit_of(arguments)) {
    command.push_back(
        fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(*limit + cleaning_time).count()));
  }
  for (const std::string& option : arguments.all("SBATCH_OPTION")) command.push_back(option);
  return command;
}

/// Inside a job, its variables would pass through sbatch to the new job's srun, which takes them for options.
void forget_enclosing_job() {
  if (std::getenv("SLURM_JOB_ID") == nullptr) return;
  const Words ways_to_the_cluster{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"};
  Words names;
  for (char** variable = environ; *variable != nullptr; ++variable)
    names.emplace_back(*variable, std::strcspn(*variable, "="));
  for (const std::string& name : names) {
    if (name.starts_with("SLURM_") && std::ranges::count(ways_to_the_cluster, name) == 0) unsetenv(name.c_str());
  }
}

/// Returns the id of each array, or of the one job.
Words submit_jobs(const Words& command, const MemoryFile& script, std::optional<std::uint32_t> count) {
  Words jobs;
  for (std::uint32_t done = 0; done < count.value_or(1); done += array_size_max) {
    Words words = command;
    if (count) words.insert(words.begin() + 1, fmt::format("--array=1-{}", std::min(*count - done, array_size_max)));
    const Tool sbatch(words, script);
    const int status = sbatch.finish();
    const std::string job = sbatch.output().substr(0, sbatch.output().find(';'));
    if (status != 0 || job.empty()) {
      const std::string submitted =
          jobs.empty() ? "nothing" : fmt::format("only {} jobs, as {}", done, fmt::join(jobs, ", "));
      throw InputError(fmt::format("sbatch submitted {}: {}", submitted, sbatch.errors()));
    }
    if (!sbatch.errors().empty()) note(printable(sbatch.errors()));
    jobs.push_back(job);
  }
  return jobs;
}

ExitCode launch_slurm(const Arguments& arguments) {
  const Pool pool = pool_for_agents(arguments);
  const std::string job_name = "artel-" + mark_of(pool);
  const std::filesystem::path parent = arguments.text("--dir").value_or(home_folder() / launch_folder);
  const std::filesystem::path folder = std::filesystem::absolute(parent / ("slurm-" + mark_of(pool)));
  const Words command = sbatch_command(arguments, job_name, folder);
  const std::optional<std::uint32_t> count = arguments.count("--jobs", 1, jobs_max);
  const MemoryFile script(batch_script(arguments));

  std::filesystem::create_directories(folder);
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  replace_file(folder / "artel", contents_of(own_program), true);
  save_pool(pool, folder / "agent.pool");

  forget_enclosing_job();
  const Words jobs = submit_jobs(command, script, count);
  if (arguments.has("--json")) {
    print_line(dump({{"job", jobs.front()}, {"jobs", jobs}, {"name", job_name}, {"folder", folder.native()}}));
  } else {
    for (const std::string& job : jobs) print_line(printable(job));
    note(fmt::format("submitted; the logs will be in {}, and `scancel --name {}` stops this pool's agents",
                     printable(folder.native()), job_name));
  }
  return ExitCode::success;
}

}  // namespace

Subcommand launch_slurm_command() {
  return {"launch slurm", "Submit jobs that run an agent on each of their nodes",
          "artel launch slurm --pool lab/agent.pool --jobs 4 --cores 16 --time-limit 2h -- --partition=short",
          with_options_of(
              agent_command(),
              {{.name = "SBATCH_OPTION", .help = "After `--`: anything for sbatch", .repeats = true},
               {"--jobs", "N", "Submit an array of this many (default: one job)"},
               {"--cores", "N", "Cores to ask for on each node"},
               {"--memory", "SIZE", "Memory to ask for on each node"},
               {"--gpus", "N", "GPUs to ask for on each node"},
               {"--time-limit", "DURATION", "Time to ask for"},
               {"--name", "NAME", "The start of the agents' names, which end in NODE-JOB"},
               {"--dir", "DIR",
                fmt::format("A folder that the nodes see, for the program and logs (default: ~/{})", launch_folder)},
               {"--scratch", "DIR", "Where a node keeps files during the job (default: its $TMPDIR, or /tmp)"},
               json_option()}),
          launch_slurm};
}

}  // namespace artel::cli
