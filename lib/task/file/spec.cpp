#include "lib/task/file/spec.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/loop.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/params.hpp"
#include "lib/task/file/python_command.hpp"
#include "lib/task/file/software_keys.hpp"
#include "lib/task/file/until.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

constexpr auto task_keys = std::to_array<std::string_view>(
    {"name", "vars", "params", "env", "shell", "subtasks", "results", "deadline", "reward", "budget", "verify", "until",
     "priority", "keep", "$schema", "include", "conda", "container", "secrets"});
constexpr auto subtask_keys = std::to_array<std::string_view>({"run",        "inputs",
                                                               "outputs",    "foreach",
                                                               "after",      "env",
                                                               "estimate",   "timeout",
                                                               "retries",    "cores",
                                                               "memory",     "gpus",
                                                               "tags",       "cache",
                                                               "prefer",     "deadline",
                                                               "budget",     "compare",
                                                               "backup",     "worker",
                                                               "preload",    "optional_outputs",
                                                               "checkpoint", "resources",
                                                               "at_most",    "may_fail",
                                                               "when",       "shell",
                                                               "conda",      "container",
                                                               "secrets"});
constexpr auto resource_keys = std::to_array<std::string_view>({"cores", "memory", "gpus", "tags"});

void apply_override(const Variable& given, std::vector<Variable>& vars, Params& params) {
  const bool is_list = given.value.starts_with('\0');
  if (!is_list && given.value.size() > text_bytes_max) {
    refuse("--set gives {} over {} bytes; put them in a file, and list that as an input", given.name, text_bytes_max);
  }
  if (params.has(given.name)) return params.apply_override(given);
  const auto var = std::ranges::find(vars, given.name, &Variable::name);
  if (var == vars.end()) {
    Suggestion suggestion(given.name);
    for (const Variable& known : vars) suggestion.consider(known.name);
    for (const std::string& known : params.names()) suggestion.consider(known);
    refuse("--set or --params names {}, which is not under 'vars' or 'params'; {}", quote(given.name),
           suggestion.or_else("add it there with a default"));
  }
  if (is_list) refuse("--params gives a list for {}, which is under 'vars'; move it to 'params'", given.name);
  var->value = given.value;
}

/// Sets the task's `env` and the variables of the file, and returns the params among those.
Params read_task_variables(const Keys& keys, const std::vector<Variable>& overrides, Spec& spec) {
  std::vector<Variable>& env = spec.header.env;
  const Entry* vars = keys.find("vars");
  if (vars != nullptr) env = read_variables(*vars, Purpose::variable);
  Params params = keys.find("params") == nullptr ? Params() : Params(*keys.find("params"));
  for (const Variable& given : overrides) {
    at_line(vars == nullptr ? 1 : vars->key->line, [&] { apply_override(given, env, params); });
  }
  for (const Variable& var : env) spec.vars.emplace(var.name, var.value);
  params.add_to(spec.vars);
  if (const Entry* entry = keys.find("env")) {
    std::vector<Variable> more = read_variables(*entry, Purpose::environment);
    at_line(entry->key->line, [&] { params.fill_in(more); });
    std::ranges::move(more, std::back_inserter(env));
  }
  return params;
}

std::vector<std::string> read_shell(const Entry& entry) {
  std::vector<std::string> words;
  if (entry.value->kind == Node::Kind::scalar) {
    const std::string& text = read_text(entry);
    if (text.find_first_of("'\"") != std::string::npos) {
      refuse_at(entry.key->line, "quotes do not join the words of 'shell'; write it as a list, like [sh, -e]");
    }
    for (std::string_view rest = trimmed(text); !rest.empty();) words.emplace_back(take_word(rest));
  } else {
    for (const Text& word : read_texts(entry)) words.push_back(word.value);
  }
  if (words.empty() || words.front().empty() || words.back() == "-c") {
    refuse_at(entry.key->line, "'shell' must be a program and its flags, without -c; write it like 'sh -e'");
  }
  return words;
}

void read_rule_env(const Entry& entry, Rule& rule) {
  rule.env = read_variables(entry, Purpose::environment);
  for (const Variable& variable : rule.env) {
    if (std::ranges::find(rule.loop, variable.name) == rule.loop.end()) continue;
    refuse_at(entry.key->line, "{} is set by both 'env' and 'foreach'; rename one", quote(variable.name));
  }
}

void read_needs_and_times(const Node& node, const Scope& scope, Rule& rule, RuleSpec& paths) {
  auto typed = std::make_shared<const TypedSettings>(node, rule.loop);
  Settings settings = typed->of_rule(scope);
  rule.needs = std::move(settings.needs);
  rule.larger_memory = std::move(settings.larger_memory);
  rule.estimate = settings.estimate;
  rule.timeout = settings.timeout;
  rule.needs_vary = typed->vary();
  if (!rule.estimate && typed->has_an_estimate()) rule.estimate = 1s;  // Its subtasks' own are measured against it.
  if (rule.needs_vary) paths.settings = std::move(typed);
}

void read_when(const Entry& entry, const Scope& scope, RuleSpec& paths) {
  const Text condition{read_text(entry), entry.key->line};
  if (std::ranges::any_of(scope.loop, std::bind_front(may_use, condition.value))) {
    paths.when = condition;
  } else {
    paths.is_left_out = !at_line(condition.line, [&] { return holds(condition.value, scope); });
  }
}

void read_options(const Keys& keys, const Scope& scope, Rule& rule) {
  if (const Entry* env = keys.find("env")) read_rule_env(*env, rule);
  if (const Entry* shell = keys.find("shell")) rule.shell = read_shell(*shell);
  if (const Entry* may_fail = keys.find("may_fail")) rule.may_fail = read_flag(*may_fail, scope);
  if (const Entry* retries = keys.find("retries")) rule.retries = read_count(*retries, scope, 0, retries_max);
  if (const Entry* cache = keys.find("cache")) rule.cache = read_flag(*cache, scope);
  if (const Entry* backup = keys.find("backup")) rule.backup = read_flag(*backup, scope);
  if (const Entry* compare = keys.find("compare")) rule.compare = read_text(*compare);
  if (const Entry* at_most = keys.find("at_most")) rule.at_most = read_count(*at_most, scope, 1, subtasks_max);

  if (const Entry* prefer = keys.find("prefer")) {
    const Keys wishes(read_map(*prefer, "{cores: 16}"), resource_keys, "'prefer'");
    rule.prefer = read_resources(wishes, scope);
    if (wishes.find("cores") == nullptr) rule.prefer->cores = 0;
  }
}

void read_command(const Keys& keys, std::size_t line, Rule& rule) {
  const Entry* run = keys.find("run");
  const Entry* worker = keys.find("worker");
  if (run != nullptr && worker != nullptr)
    refuse_at(worker->key->line, "'worker' takes the place of 'run'; remove one");
  rule.is_worker = worker != nullptr;
  if (const Entry* command = rule.is_worker ? worker : run) rule.run = read_text(*command);
  if (trimmed(rule.run).empty()) refuse_at(line, "the subtask {} has no command; give it a 'run'", quote(rule.name));
}

void read_preload(const Entry& entry, const Task& task, Rule& rule) {
  for (const Text& module : read_texts(entry)) {
    const auto belongs = [](char c) {
      return is_word_character(c) || c == '.' || static_cast<unsigned char>(c) >= 0x80;
    };
    if (!is_fit_name(module.value) || !std::ranges::all_of(module.value, belongs) || module.value.ends_with(".py"))
      refuse_at(module.line, "{} is no name of a module; write 'preload' like [numpy, scipy.linalg]",
                quote(module.value));
    if (rule.preload.size() == preloaded_modules_max)
      refuse_at(module.line, "there are over {} modules to preload; let one import the others", preloaded_modules_max);
    rule.preload.push_back(module.value);
  }
  // Any number will do for a variable that only a run has, but one that makes a divisor zero.
  const auto value_of = [&](const std::string& name) {
    std::string value = std::to_string(1000 + name.size());
    for (const std::vector<Variable>* env : {&task.env, &std::as_const(rule.env)}) {
      for (const Variable& variable : *env) value = variable.name == name ? variable.value : value;
    }
    return std::optional(value);
  };
  if (rule.preload.empty()) return;
  if (rule.is_worker) refuse_at(entry.key->line, "a worker imports its modules once anyway; remove 'preload'");
  if (!parse_python_command(rule.run, value_of))
    refuse_at(entry.key->line,
              "'preload' is for a 'run' that only starts Python, like 'python3 solve.py $t > out', with no glob, pipe, "
              "other redirection, assignment or second command; move those into the script or 'env', or remove it");
}

void read_rule(const Entry& entry, const Keys& common, const SheetReader& sheets, const Params& params, Spec& spec) {
  Rule rule{.name = entry.key->text};
  RuleSpec paths{.line = entry.key->line};
  check_name(rule.name, paths.line);
  const Keys keys(read_map(entry, "{run: COMMAND}"), subtask_keys, "the subtask " + quote(rule.name));

  read_command(keys, paths.line, rule);
  if (const Entry* inputs = keys.find("inputs")) paths.inputs = read_texts(*inputs);
  if (const Entry* outputs = keys.find("outputs")) paths.outputs = read_texts(*outputs);
  if (const Entry* after = keys.find("after")) paths.after = read_texts(*after);
  if (const Entry* optional = keys.find("optional_outputs")) {
    const std::vector<Text> more = read_texts(*optional);
    paths.outputs.insert(paths.outputs.end(), more.begin(), more.end());
    paths.optional_outputs = more.size();
  }
  if (const Entry* checkpoint = keys.find("checkpoint"))
    paths.checkpoint = {read_text(*checkpoint), checkpoint->key->line};
  rule.has_checkpoint = paths.checkpoint.has_value();
  if (rule.has_checkpoint && (paths.checkpoint->value == "true" || paths.checkpoint->value == "false"))
    refuse_at(paths.checkpoint->line,
              "'checkpoint' is the path at which the command saves its state; write it like checkpoint: state.bin");
  std::erase_if(paths.inputs, [&spec](const Text& input) {
    const auto var = spec.vars.find(reference_at(input.value).name);
    return var != spec.vars.end() && var->second.empty() && reference_at(input.value).length == input.value.size();
  });
  for (const auto* entries : {&paths.inputs, &paths.outputs, &paths.after}) params.refuse_lists_in(*entries);
  add_last_rounds(spec, keys.find("foreach"), paths, rule);
  if (const Entry* loop = keys.find("foreach"))
    std::ranges::move(read_loop(*loop, *entry.value, params, sheets, spec, rule), std::back_inserter(paths.axes));
  find_round_axis(spec, paths, rule);
  const Scope scope{.vars = &spec.vars, .loop = rule.loop};
  read_options(keys, scope, rule);
  // A command that repeats its input's glob must see the same files.
  const auto has_globstar = [](const Text& text) {
    return text.value.find("/**") != std::string::npos || text.value.find("**/") != std::string::npos;
  };
  if (spec.header.shell_of(rule).empty() && rule.run.find("**/") != std::string::npos &&
      std::ranges::any_of(paths.inputs, has_globstar))
    rule.shell = {"bash", "-O", "globstar", "-eo", "pipefail"};
  read_needs_and_times(*entry.value, scope, rule, paths);
  if (const Entry* when = keys.find("when")) read_when(*when, scope, paths);
  spec.has_optional_outputs |= paths.optional_outputs > 0 || rule.may_fail;
  at_line(paths.line, [&] { params.give_to(rule); });
  if (const Entry* preload = keys.find("preload")) read_preload(*preload, spec.header, rule);
  read_software_and_secrets(keys, common, spec, rule, paths);
  if (const Entry* budget = keys.find("budget")) paths.budget = to_amount(read_amount(*budget, scope));
  if (const Entry* deadline = keys.find("deadline")) paths.deadline = read_duration(*deadline, scope, 1ms);
  spec.header.rules.add(std::move(rule));
  spec.rules.add(std::move(paths));
}

void read_rules(const Keys& keys, const SheetReader& sheets, const Params& params, Spec& spec) {
  const Entry* subtasks = keys.find("subtasks");
  if (subtasks == nullptr || read_map(*subtasks, "{NAME: {run: COMMAND}}").entries.empty()) {
    refuse_at(subtasks == nullptr ? 1 : subtasks->key->line,
              "the task has no subtasks; add some, like 'subtasks: {{hello: {{run: echo hello}}}}'");
  }
  if (subtasks->value->entries.size() > subtasks_max) {
    refuse_at(subtasks->key->line, "the task has over {} subtasks; give each more work", subtasks_max);
  }
  for (const Entry& entry : subtasks->value->entries) read_rule(entry, keys, sheets, params, spec);
}

bool has_a_budget(const Spec& spec) {
  return spec.header.budget ||
         std::ranges::any_of(spec.rules, [](const RuleSpec& rule) { return rule.budget.has_value(); });
}

/// A quote and a volunteer's assignment go by the rule.
void require_fixed_needs(const Spec& spec, std::string_view key) {
  for (const RuleId id : spec.rules.ids()) {
    const Rule& rule = spec.header.rules[id];
    if (!rule.needs_vary && rule.larger_memory.empty()) continue;
    refuse_at(spec.rules[id].line,
              "with '{}', all subtasks of {} must have the same needs and times, and one size of "
              "memory; give it the largest, or split it",
              key, quote(rule.name));
  }
}

void read_verify(const Entry& entry, const Scope& scope, Spec& spec) {
  const double error = read_chance(entry, scope);
  require_fixed_needs(spec, "verify");
  if (has_a_budget(spec))
    refuse_at(entry.key->line, "volunteers are not sold in the market; remove 'verify' or 'budget'");
  if (spec.has_optional_outputs || std::ranges::any_of(spec.header.rules, &Rule::has_checkpoint))
    refuse_at(entry.key->line,
              "volunteers take no 'until', 'optional_outputs', 'may_fail' or 'checkpoint'; remove those, or 'verify'");
  for (Rule& rule : spec.header.rules) {
    if (rule.at_most || !rule.needs.named.empty())
      refuse_at(
          entry.key->line,
          "several volunteers run each subtask at once, so remove 'verify', or the 'at_most' or 'resources' of {}",
          quote(rule.name));
    if (rule.software || !rule.secrets.empty())
      refuse_at(entry.key->line, "volunteers take no 'conda', 'container' or 'secrets'; remove those, or 'verify'");
    rule.needs.volunteers = true;
    rule.verify = error;
  }
}

}  // namespace

Keys keys_of_task(const Node& root) { return {root, task_keys, "the task"}; }

Spec read_spec(const Node& root, const std::string& default_name, const std::vector<Variable>& overrides,
               const SheetReader& sheets) {
  if (root.is_null()) refuse_at(1, "the file is empty; describe the task's commands under 'subtasks:'");
  if (root.kind != Node::Kind::map) refuse_at(root.line, "this is not a task; start with the key 'subtasks:'");
  const Keys keys = keys_of_task(root);

  Spec spec;
  Task& task = spec.header;
  task.name = default_name;
  if (const Entry* name = keys.find("name")) {
    task.name = read_text(*name);
    check_name(task.name, name->key->line);
  }
  const Params params = read_task_variables(keys, overrides, spec);

  const Scope scope{.vars = &spec.vars};
  if (const Entry* shell = keys.find("shell")) task.shell = read_shell(*shell);
  if (const Entry* deadline = keys.find("deadline")) task.deadline = read_duration(*deadline, scope, 1ms);
  if (const Entry* reward = keys.find("reward")) task.reward = read_amount(*reward, scope);
  if (const Entry* priority = keys.find("priority"))
    task.priority = static_cast<std::int32_t>(read_integer(*priority, scope, -priority_max, priority_max));
  if (const Entry* budget = keys.find("budget")) task.budget = to_amount(read_amount(*budget, scope));
  if (const Entry* results = keys.find("results")) spec.results = read_texts(*results);
  if (spec.results) params.refuse_lists_in(*spec.results);
  if (const Entry* keep = keys.find("keep")) spec.keep = read_texts(*keep);
  params.refuse_lists_in(spec.keep);
  if (const Entry* until = keys.find("until")) read_until(*until, spec);
  read_rules(keys, sheets, params, spec);
  check_loops(spec);
  if (const Entry* verify = keys.find("verify")) read_verify(*verify, scope, spec);
  if (has_a_budget(spec)) require_fixed_needs(spec, "budget");
  return spec;
}

}  // namespace artel::task_file
