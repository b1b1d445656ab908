#include "lib/task/import/node_command.hpp"

#include <algorithm>
#include <tuple>

#include "lib/task/import/late_value.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::string in_staging(std::string_view path) { return shell_word(fmt::format("{}/{}", staging_folder, path)); }

std::string laying(std::span<const Source> sources) {
  std::string text;
  while (!sources.empty()) {
    const Source& first = sources.front();
    const auto is_alike = [&](const Source& next) {
      return first.origin.empty() ? next.origin.empty() : first.path == first.origin && next.path == next.origin;
    };
    const auto alike = sources.first(
        static_cast<std::size_t>(std::ranges::find_if_not(sources.subspan(1), is_alike) - sources.begin()));
    if (first.origin.empty()) {
      // A loop keeps the command short, however many ancestors there are.
      text += fmt::format(R"(for made in unlisted/[0-9]*-*/; do rank=${{made#*/}}; rank=10#${{rank%%-*}}; )"
                          R"(if ((rank >= {} && rank <= {})); then cp -RlfT "$made" {}; fi; done)",
                          first.rank, alike.back().rank, staging_folder);
    } else if (first.path == first.origin) {
      text += fmt::format("cp -Rlf --parents -t {} --", staging_folder);
      for (const Source& source : alike) text += ' ' + shell_word(source.path);
    } else {
      if (!parent_of(first.origin).empty()) text += fmt::format("mkdir -p {}; ", in_staging(parent_of(first.origin)));
      text += fmt::format("cp -RlfT {} {}", here(first.path), in_staging(first.origin));
    }
    text += '\n';
    sources = sources.subspan(alike.size());
  }
  return text;
}

std::string running(const NodeCommand::Script& script, std::string_view kind) {
  const std::string program = shell_word(script.program);
  std::string line = program;
  for (const std::string& word : script.arguments) line += ' ' + shell_word(word);
  const std::string failing = fmt::format("echo 'the {} script failed' >&2; exit $status", kind);
  if (script.deferral) {
    line = fmt::format("until {}; do status=$?; ((status == {})) || {{ {}; }}; sleep {}; done", line,
                       script.deferral->status, failing, script.deferral->seconds);
  } else {
    line += fmt::format(" || {{ status=$?; {}; }}", failing);
  }
  return fmt::format("(mkdir -p {0}; cd {0}\n{1})\n", in_staging(script.folder), line);
}

/// Sets up the staging folder, and runs the PRE script in it.
std::string preparing(NodeCommand& command) {
  const auto key = [](const Source& source) { return std::tie(source.rank, source.origin, source.path); };
  std::vector<Source>& sources = command.staged;
  std::ranges::sort(sources, {}, key);
  sources.erase(std::ranges::unique(sources, {}, key).begin(), sources.end());
  const auto made = std::ranges::upper_bound(sources, std::size_t{0}, {}, &Source::rank);
  std::string text = fmt::format("mkdir {}\n{}", staging_folder, laying({sources.begin(), made}));

  std::string checksum = "$(cksum";
  for (const std::string& path : command.fixed) checksum += ' ' + in_staging(path);
  checksum += ')';
  if (!command.fixed.empty()) text += fmt::format("imported={}\n", checksum);
  text += laying({made, sources.end()});
  if (command.pre || command.post) {
    for (const std::string& folder : command.empty_folders) text += fmt::format("mkdir -p {}\n", in_staging(folder));
    for (const auto& script : {command.pre, command.post}) {
      if (!script || !script->is_shipped) continue;
      text += fmt::format("mkdir -p {}; chmod +x {}\n", in_staging(script->folder),
                          in_staging(script->folder + (script->folder.empty() ? "" : "/") + script->program));
    }
    // With an old date, a file that is rewritten at once still differs.
    text += fmt::format(
        R"(listing() {{ find -L {0} -mindepth 1 \( -type d -printf 'd ./%P\0' -o -type f -printf '%i,%m,%T@ ./%P\0' \) | LC_ALL=C sort -z; }})"
        "\nfind {0} -type f -exec touch -d 1980-01-02 {{}} +; listing > .before\n",
        staging_folder);
  }
  if (command.pre) text += running(*command.pre, "PRE");
  if (command.fixed.empty()) return text;
  return text + fmt::format("[ \"$imported\" = \"{}\" ] || {{ echo '{}' >&2; exit 1; }}\n", checksum,
                            "a script changed the submit file or its items; run that script before you import");
}

std::string running_jobs(const NodeCommand& command) {
  std::string text = command.post ? fmt::format("{}=0; {}=True\n", return_variable, success_variable) : "";
  for (const JobScript& job : command.jobs) {
    text += text_within_node(job, command.post.has_value());
    text += command.post ? fmt::format("if ((status != 0 && {0} == 0)); then {0}=$status; {1}=False; fi\n",
                                       return_variable, success_variable)
                         : "((status == 0)) || exit $((status < 0 ? 128 - status : status))\n";
  }
  return text;
}

/// Runs the POST script, and hands back what the node has made.
std::string finishing(const NodeCommand& command) {
  std::string kept;
  std::string moved;
  for (const Source& output : command.outputs) {
    const std::string from = in_staging(output.origin);
    // The task needs a listed output even if the POST script removes it.
    kept += fmt::format("[ ! -e {0} ] || cp -RlfT {0} {1}\n", from, here(output.path));
    moved += fmt::format("[ ! -e {0} ] || {{ rm -rf {1}; cp -RlT {0} {1}; rm -rf {0}; }}\n", from, here(output.path));
  }
  return (command.post ? kept + running(*command.post, "POST") : "") + moved +
         fmt::format(
             "mkdir -p {0}; listing | LC_ALL=C comm -z -13 .before - | cut -z -d ' ' -f 2- |\n"
             "  tar -C {1} -chf - --hard-dereference --no-recursion --null -T - | tar -C {0} -xmf -\n",
             here(command.unlisted), staging_folder);
}

}  // namespace

std::string text_of(NodeCommand command) {
  const bool has_scripts = command.pre || command.post;
  if (!has_scripts && command.jobs.empty()) return "true";
  std::string text(command.jobs.empty() ? "" : job_preamble);
  if (has_scripts || !command.staged.empty()) text += preparing(command);
  text += has_scripts ? running_jobs(command) + finishing(command) : text_of(command.jobs.front());
  if (text.find(shell_word(late_value(retry_variable))) == std::string::npos) return text;

  // Without scripts, the job's own retries are attempts too. An attempt that an agent is blamed for uses up no retry.
  const std::uint32_t attempts = has_scripts ? 1 : command.jobs.front().job->max_retries + 1;
  return fmt::format("{0}=$(((${{ARTEL_ATTEMPT:-1}} - 1) / {1})); (({0} <= {2})) || {0}={2}\n{3}", retry_variable,
                     attempts, command.retries, text);
}

}  // namespace artel::task_file
