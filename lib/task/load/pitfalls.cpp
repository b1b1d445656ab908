#include "lib/task/load/pitfalls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/shell_script.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace task_file {
namespace {

constexpr std::size_t pitfalls_max = 10;
/// As much of its first line as the kernel reads of a script.
constexpr std::size_t first_line_bytes_max = 256;
constexpr std::string_view decimal_digits = "0123456789";

bool is_set_by_bash(std::string_view name) {
  constexpr std::string_view names =
      " COPROC COPROC_PID EPOCHREALTIME EPOCHSECONDS FUNCNAME HOSTNAME HOSTTYPE MACHTYPE MAPFILE OPTARG OSTYPE "
      "PIPESTATUS REPLY SHELL SRANDOM TERM ";
  return is_system_variable(name) || names.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool is_plain_sh(const std::vector<std::string>& shell) {
  const std::string program = shell.empty() ? "bash" : std::filesystem::path(shell.front()).filename();
  const auto reads_a_profile = [](const std::string& word) {
    return word == "--login" ||
           (word.starts_with('-') && !word.starts_with("--") && word.find_first_of("li") != std::string::npos);
  };
  return (program == "bash" || program == "sh" || program == "dash") && std::ranges::none_of(shell, reads_a_profile);
}

/// Two paths that are alike up to a number, where the larger number sorts first.
bool is_out_of_order(std::string_view first, std::string_view second) {
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  const std::size_t start = first.substr(0, common).find_last_not_of(decimal_digits) + 1;
  const auto number_in = [&](std::string_view path) {
    return parse_integer(path.substr(start, path.find_first_not_of(decimal_digits, start) - start));
  };
  return number_in(second) && number_in(first) > number_in(second);
}

class PitfallFinder {
 public:
  PitfallFinder(const Task& task, const std::filesystem::path& folder,
                const std::function<bool(std::string_view)>& is_given)
      : task_(task), folder_(folder), is_given_(is_given) {
    for (const Variable& variable : task.env) task_names_.insert(variable.name);
  }

  std::vector<std::string> find() {
    Table<RuleId, bool> is_seen(task_.rules.size());
    for (const Subtask& subtask : task_.subtasks) {
      if (found_.size() >= pitfalls_max) break;
      if (subtask.kind == SubtaskKind::junction || is_seen[subtask.rule]) continue;
      is_seen[subtask.rule] = true;
      const Rule& rule = task_.rules[subtask.rule];
      if (!is_plain_sh(task_.shell_of(rule))) continue;
      const ShellScript script(rule.run);
      check_variables(rule, script);
      check_octal(subtask, script);
      check_order(subtask, script);
      check_line_ends(rule);
    }
    found_.resize(std::min(found_.size(), pitfalls_max));
    return std::move(found_);
  }

 private:
  void add(const Rule& rule, const std::string& text) {
    found_.push_back(printable(fmt::format("in {}, {}", rule.name, text)));
  }

  void check_variables(const Rule& rule, const ShellScript& script) {
    const auto is_set = [&](const std::string& name) {
      return task_names_.contains(name) || (!rule.is_worker && std::ranges::count(rule.loop, name) > 0) ||
             std::ranges::count(rule.env, name, &Variable::name) > 0 || std::ranges::count(rule.secrets, name) > 0;
    };
    // An image or an environment sets variables of its own.
    if (script.runs_other_code || rule.software || is_set("BASH_ENV")) return;
    for (const std::string& name : script.read) {
      if (is_set(name) || script.bare_words.contains(name) || is_set_by_bash(name) || is_given_(name)) continue;
      if (std::ranges::count(rule.loop, name) > 0) {
        add(rule,
            fmt::format(
                "a worker starts once for many values of ${}, so that will be empty; read it from each request's 'env'",
                name));
        continue;
      }
      const std::string loop =
          rule.loop.empty() ? "" : fmt::format(" (its 'foreach' gives only ${})", fmt::join(rule.loop, ", $"));
      add(rule, fmt::format("nothing sets ${0}{1}, so it will be empty; set it under 'vars' or 'env', or write "
                            "${{{0}:?}} if agents pass it on",
                            name, loop));
    }
  }

  void check_octal(const Subtask& subtask, const ShellScript& script) {
    const Rule& rule = task_.rules[subtask.rule];
    for (std::size_t index = 0; index < subtask.values.size(); ++index) {
      const std::string& value = subtask.values[index];
      if (value.size() < 2 || !value.starts_with('0') || !parse_integer(value)) continue;
      if (!script.in_arithmetic.contains(rule.loop[index]) || script.assigned.contains(rule.loop[index])) continue;
      add(rule, fmt::format("the shell computes with {0}={1} as an octal number, and paths as a decimal one; write "
                            "10#${0} in the command's arithmetic",
                            rule.loop[index], value));
    }
  }

  void check_order(const Subtask& subtask, const ShellScript& script) {
    const Rule& rule = task_.rules[subtask.rule];
    if (!script.has_glob || script.bare_words.contains("sort") || rule.run.find("ls -v") != std::string::npos) return;
    std::vector<std::string_view> paths;
    const auto add_made = [&](const Subtask& reader) {
      for (const FileId input : reader.inputs) {
        if (task_.files[input].maker) paths.push_back(task_.files[input].path);
      }
    };
    add_made(subtask);
    for (const SubtaskId parent : subtask.after) {
      if (task_.subtasks[parent].kind == SubtaskKind::junction) add_made(task_.subtasks[parent]);
    }
    std::ranges::sort(paths);
    const auto pair = std::ranges::adjacent_find(paths, is_out_of_order);
    if (pair == paths.end()) return;
    add(rule, fmt::format("a * in the command puts {} before {}; if the order matters, pad the loop's numbers with "
                          "zeros, as in 01..12",
                          quote(pair[0]), quote(pair[1])));
  }

  void check_line_ends(const Rule& rule) {
    std::string_view previous;
    for (std::string_view rest = rule.run; !rest.empty();) {
      std::string_view word = take_word(rest);
      const bool is_for_sh =
          std::ranges::count(std::array{"bash", "sh", "source", "."}, std::exchange(previous, word)) > 0;
      const bool is_program = word.starts_with("./");
      word = word.substr(0, word.find(';')).substr(is_program ? 2 : 0);
      if (!(is_for_sh || is_program) || !is_safe_path(word) || !scripts_.emplace(word).second) continue;
      if (std::error_code absent; !std::filesystem::is_regular_file(folder_ / word, absent)) continue;
      std::string start(first_line_bytes_max, '\0');
      std::ifstream(folder_ / word, std::ios::binary).read(start.data(), std::ssize(start));
      if ((is_for_sh || start.starts_with("#!")) && start.substr(0, start.find('\n')).ends_with('\r'))
        add(rule, fmt::format("the script {} has Windows line ends (CRLF), which Linux takes for part of each line; "
                              "convert it, as with `dos2unix`",
                              quote(word)));
    }
  }

  const Task& task_;
  const std::filesystem::path& folder_;
  const std::function<bool(std::string_view)>& is_given_;
  std::set<std::string_view> task_names_;
  std::set<std::string_view> scripts_;
  std::vector<std::string> found_;
};

}  // namespace
}  // namespace task_file

std::vector<std::string> find_pitfalls(const Task& task, const std::filesystem::path& folder,
                                       const std::function<bool(std::string_view)>& is_given) {
  return task_file::PitfallFinder(task, folder, is_given).find();
}

}  // namespace artel
