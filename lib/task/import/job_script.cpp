#include "lib/task/import/job_script.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::string above(std::string_view path) { return shell_quoted("../" + std::string(path)); }
std::string here(std::string_view name) { return shell_quoted("./" + std::string(name)); }
std::string last_part(const std::string& path) { return std::filesystem::path(path).filename(); }

/// The inputs are the subtask's own copies, so links will do.
std::string gathering(const JobScript& script) {
  std::string same_name;
  std::string renamed;
  std::set<std::string> lines;
  const auto add = [&](std::string& to, const std::string& text) {
    if (lines.insert(text).second) to += text;
  };
  const auto make_room = [&](const std::string& name) {
    if (!parent_of(name).empty()) add(renamed, fmt::format("mkdir -p {}\n", here(parent_of(name))));
  };
  for (const auto& [path, name] : script.inputs) {
    if (last_part(path) == name) {
      add(same_name, " " + above(path));
    } else {
      make_room(name);
      add(renamed, fmt::format("cp -RlfT {} {}\n", above(path), here(name)));
    }
  }
  for (const auto& [path, name] : script.sought) {
    make_room(name);
    add(renamed, fmt::format("made=({}/*/{}); cp -RlfT \"${{made[-1]}}\" {}\n", above(parent_of(path)),
                             shell_quoted(last_part(path)), here(name)));
  }
  return (same_name.empty() ? "" : "cp -Rlf" + same_name + " .\n") + renamed;
}

std::string command_line(const JobScript& script) {
  std::string line;
  for (const std::string& word : script.command) {
    line += (line.empty() ? "" : " ") + (word.empty() ? "''" : shell_quoted(word));
  }
  if (!script.stdin_name.empty()) line += " < " + here(script.stdin_name);
  if (!script.stdout_path.empty()) line += " > " + above(script.stdout_path);
  if (script.stderr_path.empty()) return line + '\n';
  // A run that fails leaves no outputs, so the reason must reach its log.
  return fmt::format("{} 2>{} || {{ status=$?; tail -n 20 {} >&2; exit $status; }}\n", line,
                     script.stderr_path == script.stdout_path ? "&1" : " " + above(script.stderr_path),
                     above(script.stderr_path));
}

}  // namespace

std::string text_of(const JobScript& script) {
  std::string text = "mkdir .job; cd .job\n" + gathering(script);
  if (!script.program.empty()) text += fmt::format("chmod +x {}\n", here(script.program));
  // A file that the job left alone still has this date, and is still the one under its old name.
  if (script.keeps_new_files) {
    text += "mkdir ../.old; find . -maxdepth 1 -type f -exec touch -d 1980-01-02 {} + -exec ln -t ../.old {} +\n";
  }
  text += command_line(script);
  for (const auto& [path, name] : script.outputs) text += fmt::format("mv -T {} {}\n", here(name), above(path));
  if (script.unlisted.empty()) return text;

  const std::string unlisted = above(script.unlisted);
  text += fmt::format("mkdir -p {}\n", unlisted);
  for (const std::string& folder : script.emptied) text += fmt::format("cp -RlfT {} {}\n", here(folder), unlisted);
  if (!script.keeps_new_files) return text;
  text += R"(find . -maxdepth 1 -type f \( -newermt 1980-01-03 -o ! -exec test {} -ef ../.old/{} \; \) )";
  return text + "-exec mv -t " + unlisted + " {} +\n";
}

}  // namespace artel::task_file
