#include "lib/task/file/spec.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/loop.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

constexpr auto task_keys = std::to_array<std::string_view>(
    {"name", "vars", "env", "shell", "subtasks", "results", "deadline", "reward", "budget", "verify", "$schema"});
constexpr auto subtask_keys = std::to_array<std::string_view>(
    {"run", "inputs", "outputs", "foreach", "after", "env", "estimate", "timeout", "retries", "cores", "memory", "gpus",
     "tags", "cache", "prefer", "deadline", "budget", "compare", "backup"});
constexpr auto resource_keys = std::to_array<std::string_view>({"cores", "memory", "gpus", "tags"});

void apply_override(const Variable& given, std::vector<Variable>& vars) {
  const auto var = std::ranges::find(vars, given.name, &Variable::name);
  if (var == vars.end()) {
    Suggestion suggestion(given.name);
    for (const Variable& known : vars) suggestion.consider(known.name);
    refuse("--set names {}, which is not under 'vars'; {}", quote(given.name),
           suggestion.or_else("add it there with a default"));
  }
  if (given.value.size() > text_bytes_max) {
    refuse("--set gives {} over {} bytes; put them in a file, and list that as an input", given.name, text_bytes_max);
  }
  var->value = given.value;
}

std::vector<Variable> read_vars(const Keys& keys, const std::vector<Variable>& overrides) {
  const Entry* entry = keys.find("vars");
  std::vector<Variable> vars = entry == nullptr ? std::vector<Variable>() : read_variables(*entry, Purpose::variable);
  for (const Variable& given : overrides) {
    at_line(entry == nullptr ? 1 : entry->key->line, [&] { apply_override(given, vars); });
  }
  return vars;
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

void read_settings(const Keys& keys, const Scope& scope, Rule& rule) {
  if (const Entry* env = keys.find("env")) read_rule_env(*env, rule);
  if (const Entry* estimate = keys.find("estimate")) rule.estimate = read_duration(*estimate, scope, 0s);
  if (const Entry* timeout = keys.find("timeout")) rule.timeout = read_duration(*timeout, scope, 1ms);
  if (const Entry* retries = keys.find("retries")) rule.retries = read_count(*retries, scope, 0, retries_max);
  if (const Entry* cache = keys.find("cache")) rule.cache = read_flag(*cache, scope);
  if (const Entry* backup = keys.find("backup")) rule.backup = read_flag(*backup, scope);
  if (const Entry* compare = keys.find("compare")) rule.compare = read_text(*compare);
  rule.needs = read_resources(keys, scope);

  if (const Entry* prefer = keys.find("prefer")) {
    const Keys wishes(read_map(*prefer, "{cores: 16}"), resource_keys, "'prefer'");
    rule.prefer = read_resources(wishes, scope);
    if (wishes.find("cores") == nullptr) rule.prefer->cores = 0;
  }
}

void read_rule(const Entry& entry, const SheetReader& sheets, Spec& spec) {
  Rule rule{.name = entry.key->text};
  RuleSpec paths{.line = entry.key->line};
  check_name(rule.name, paths.line);
  const Keys keys(read_map(entry, "{run: COMMAND}"), subtask_keys, "the subtask " + quote(rule.name));

  if (const Entry* run = keys.find("run")) rule.run = read_text(*run);
  if (trimmed(rule.run).empty()) {
    refuse_at(paths.line, "the subtask {} has no command; give it a 'run'", quote(rule.name));
  }
  if (const Entry* inputs = keys.find("inputs")) paths.inputs = read_texts(*inputs);
  if (const Entry* outputs = keys.find("outputs")) paths.outputs = read_texts(*outputs);
  if (const Entry* after = keys.find("after")) paths.after = read_texts(*after);
  if (const Entry* loop = keys.find("foreach")) paths.axes = read_loop(*loop, spec.vars, sheets, paths, rule);
  const Scope scope{.vars = &spec.vars, .loop = rule.loop};
  read_settings(keys, scope, rule);
  if (const Entry* budget = keys.find("budget")) paths.budget = to_amount(read_amount(*budget, scope));
  if (const Entry* deadline = keys.find("deadline")) paths.deadline = read_duration(*deadline, scope, 1ms);
  spec.header.rules.add(std::move(rule));
  spec.rules.add(std::move(paths));
}

void read_rules(const Keys& keys, const SheetReader& sheets, Spec& spec) {
  const Entry* subtasks = keys.find("subtasks");
  if (subtasks == nullptr || read_map(*subtasks, "{NAME: {run: COMMAND}}").entries.empty()) {
    refuse_at(subtasks == nullptr ? 1 : subtasks->key->line,
              "the task has no subtasks; add some, like 'subtasks: {{hello: {{run: echo hello}}}}'");
  }
  if (subtasks->value->entries.size() > subtasks_max) {
    refuse_at(subtasks->key->line, "the task has over {} subtasks; give each more work", subtasks_max);
  }
  for (const Entry& entry : subtasks->value->entries) read_rule(entry, sheets, spec);
}

void read_verify(const Entry& entry, const Scope& scope, Spec& spec) {
  const double error = read_chance(entry, scope);
  if (spec.header.budget ||
      std::ranges::any_of(spec.rules, [](const RuleSpec& rule) { return rule.budget.has_value(); }))
    refuse_at(entry.key->line, "volunteers are not sold in the market; remove 'verify' or 'budget'");
  for (Rule& rule : spec.header.rules) {
    rule.needs.volunteers = true;
    rule.verify = error;
  }
}

}  // namespace

Spec read_spec(const Node& root, const std::string& default_name, const std::vector<Variable>& overrides,
               const SheetReader& sheets) {
  if (root.kind != Node::Kind::map) refuse_at(root.line, "this is not a task; start with the key 'subtasks:'");
  const Keys keys(root, task_keys, "the task");

  Spec spec;
  Task& task = spec.header;
  task.name = default_name;
  if (const Entry* name = keys.find("name")) {
    task.name = read_text(*name);
    check_name(task.name, name->key->line);
  }
  task.env = read_vars(keys, overrides);
  for (const Variable& var : task.env) spec.vars.emplace(var.name, var.value);
  if (const Entry* env = keys.find("env")) {
    std::ranges::move(read_variables(*env, Purpose::environment), std::back_inserter(task.env));
  }

  const Scope scope{.vars = &spec.vars};
  if (const Entry* shell = keys.find("shell")) task.shell = read_shell(*shell);
  if (const Entry* deadline = keys.find("deadline")) task.deadline = read_duration(*deadline, scope, 1ms);
  if (const Entry* reward = keys.find("reward")) task.reward = read_amount(*reward, scope);
  if (const Entry* budget = keys.find("budget")) task.budget = to_amount(read_amount(*budget, scope));
  if (const Entry* results = keys.find("results")) spec.results = read_texts(*results);
  read_rules(keys, sheets, spec);
  if (const Entry* verify = keys.find("verify")) read_verify(*verify, scope, spec);
  return spec;
}

}  // namespace artel::task_file
