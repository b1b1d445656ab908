#include "lib/task/import/job_script.hpp"

#include <set>

#include "lib/task/import/late_value.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::string above(std::string_view path) { return shell_word("../" + std::string(path)); }

/// `copy` is a `cp` with its options.
std::string gathering(const JobScript& script, std::string_view copy) {
  std::string same_name;
  std::string renamed;
  std::set<std::string> lines;
  const auto add = [&](std::string& to, const std::string& text) {
    if (lines.insert(text).second) to += text;
  };
  for (const auto& [path, name] : script.inputs) {
    if (std::filesystem::path(path).filename() == name) {
      add(same_name, " " + above(path));
      continue;
    }
    if (!parent_of(name).empty()) add(renamed, fmt::format("mkdir -p {}\n", here(parent_of(name))));
    add(renamed, fmt::format("{}T {} {}\n", copy, above(path), here(name)));
  }
  std::string text = "mkdir .job; cd .job\n";
  if (!same_name.empty()) text += fmt::format("{}{} .\n", copy, same_name);
  text += renamed;
  if (script.job->program) text += fmt::format("chmod +x {}\n", here(script.job->program->name));
  // A file that the job left alone still has this date, and is still the one under its old name.
  if (script.job->lists_no_outputs) {
    text += "mkdir ../.old; find . -maxdepth 1 -type f -exec touch -d 1980-01-02 {} + -exec ln -t ../.old {} +\n";
  }
  for (const std::string& path : std::set{script.stdout_path, script.stderr_path}) {
    // Artel makes the folders of outputs that it knows.
    if (path.starts_with(script.unlisted + '/')) text += fmt::format("mkdir -p {}\n", above(parent_of(path)));
  }
  return text;
}

/// The job's variables are its own: a PATH among them must not reach the commands around it.
std::string command_line(const JobScript& script) {
  const CondorJob& job = *script.job;
  std::string line = R"(env "${condor[@]}")";
  for (const auto& [name, value] : job.environment) line += fmt::format(" {}={}", name, shell_word(value));
  // `env` would take this program for one more variable.
  if (job.command.front().find('=') != std::string::npos) line += " /usr/bin/nice -n 0";
  for (const std::string& word : job.command) line += ' ' + shell_word(word);
  if (!job.stdin_name.empty()) line += " < " + here(job.stdin_name);
  if (!script.stdout_path.empty()) line += " > " + above(script.stdout_path);
  if (script.stderr_path.empty()) return line;
  return line + (script.stderr_path == script.stdout_path ? " 2>&1" : " 2> " + above(script.stderr_path));
}

/// A run that fails leaves no outputs, so the reason must reach its log.
std::string showing_errors(const JobScript& script) {
  return fmt::format("tail -n 20 {} >&2", above(script.stderr_path));
}

std::string collecting(const JobScript& script) {
  const CondorJob& job = *script.job;
  const auto unlisted = [&](std::string_view path) { return script.unlisted + '/' + std::string(path); };
  std::string text;
  for (const auto& [path, name] : script.outputs) {
    if (path.starts_with(unlisted(""))) text += fmt::format("mkdir -p {}; ", above(parent_of(path)));
    text += fmt::format("cp -RlfT {} {}\n", here(name), above(path));
  }
  if (!job.has_unlisted_outputs()) return text;

  text += "mkdir ../.new\n";
  for (const std::string& folder : job.emptied) text += fmt::format("cp -RlfT {} ../.new\n", here(folder));
  if (job.lists_no_outputs) {
    text += R"(find . -maxdepth 1 -type f \( -newermt 1980-01-03 -o ! -exec test {} -ef ../.old/{} \; \) )";
    text += "-exec mv -t ../.new {} +\n";
  }
  return text + fmt::format("mkdir -p {0}; cp -RlfT ../.new {0}\n", above(unlisted(job.home)));
}

}  // namespace

std::string here(std::string_view path) { return shell_word("./" + std::string(path)); }

Variable condor_variables() {
  return {"CONDOR_VARIABLES",
          R"(BATCH_SYSTEM=HTCondor _CONDOR_{SCRATCH_DIR,JOB_IWD}="$PWD/.job" {TMPDIR,TMP,TEMP}="${TMPDIR:-$PWD}")"
          "\n{{JULIA,MKL,NUMEXPR,OMP,OPENBLAS,TF}_NUM_THREADS,CUBACORES,GOMAXPROCS,OMP_THREAD_LIMIT}=$ARTEL_CORES"
          "\n{PYTHON_CPU_COUNT,ROOT_MAX_THREADS,TF_LOOP_PARALLEL_ITERATIONS}=$ARTEL_CORES\n"};
}

std::string text_of(const JobScript& script) {
  // The inputs are the subtask's own copies, so links will do.
  std::string text = gathering(script, "cp -Rlf") + command_line(script);
  if (!script.stderr_path.empty())
    text += fmt::format(" || {{ status=$?; {}; exit $status; }}", showing_errors(script));
  return text + '\n' + collecting(script);
}

std::string text_within_node(const JobScript& script, bool has_post) {
  const bool keeps_stderr = script.stderr_path.empty();
  // Status 137 may be an exit code or a signal. Only for a signal does bash write a message of its own.
  std::string text = gathering(script, "cp -Rf") +
                     fmt::format("status=0; {{ {}{} 3>&- || status=$?; }} 3>&2 2> ../.signal\n", command_line(script),
                                 keeps_stderr ? " 2>&3" : "") +
                     "if ((status > 128)) && [ -s ../.signal ]; then status=$((128 - status)); fi\n";
  if (!keeps_stderr) text += fmt::format("((status == 0)) || {}\n", showing_errors(script));
  if (const std::string outputs = collecting(script); has_post && !script.job->transfers_on_success) {
    text += outputs;
  } else if (!outputs.empty()) {
    text += "if ((status == 0)); then\n" + outputs + "fi\n";
  }
  text += "cd ..; chmod -R u+w .job; rm -rf .job .old .new\n";
  if (script.job->max_retries == 0) return text;
  return fmt::format("for _ in {{0..{}}}; do\n{}((status != 0)) || break\ndone\n", script.job->max_retries, text);
}

}  // namespace artel::task_file
