#include "lib/task/file/software_keys.hpp"

#include <algorithm>

#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

bool has_suffix_among(const std::string& text, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [lower = lower_case(text)](auto suffix) { return lower.ends_with(suffix); });
}

const Entry* software_among(const Keys& keys) {
  const Entry* conda = keys.find("conda");
  const Entry* container = keys.find("container");
  if (conda != nullptr && container != nullptr)
    refuse_at(container->key->line, "a command runs in 'conda' or in 'container'; remove one");
  return conda != nullptr ? conda : container;
}

Software conda_from(const std::string& source) {
  if (has_suffix_among(source, {".yaml", ".yml", ".txt", ".lock"})) return {Software::Kind::conda, source, true};
  if (!source.starts_with('/') && source.find_first_of("/ =<>") != std::string::npos) {
    refuse(
        "{} is no conda environment; give a file that ends in .yaml, .yml, .txt or .lock, or the name or absolute "
        "path of one that the nodes have",
        quote(source));
  }
  return {Software::Kind::conda, source};
}

Software container_from(const std::string& source) {
  if (source.find("://") != std::string::npos) return {Software::Kind::container, source};
  if (source.starts_with('/') || source.starts_with("./") || has_suffix_among(source, {".sif", ".simg", ".img", "/"}))
    return {Software::Kind::container, source, true};
  if (source.find(' ') != std::string::npos || has_suffix_among(source, {".def", ".tar", "dockerfile"}))
    refuse("{} is no image; give a .sif file, a folder/, or a name such as debian:12", quote(source));
  return {Software::Kind::container, std::string(docker_scheme) + source};
}

void read_software(const Entry& entry, const Spec& spec, Rule& rule, RuleSpec& paths) {
  if (entry.value->kind == Node::Kind::list && entry.key->text == "conda")
    refuse("'conda' takes no list of packages; put them in an environment file, and name that");
  const std::string source(trimmed(expand(read_text(entry), {&spec.vars, rule.loop}).text));
  if (source.empty() || lower_case(source) == "false") return;
  if (source.starts_with('-') || source.starts_with("docker://-") || source.find('*') != std::string::npos)
    refuse("{} cannot be {}; name one file, environment or image", quote(entry.key->text), quote(source));
  const Software& software = rule.software = entry.key->text == "conda" ? conda_from(source) : container_from(source);
  if (software.is_input) paths.inputs.push_back({std::string(trimmed(read_text(entry))), entry.key->line});
  if (software.is_container()) {
    if (rule.is_warm()) refuse("a container serves one run; remove 'worker' or 'preload', or use 'conda'");
    rule.needs.features.emplace_back(software.source.starts_with(docker_scheme) ? container_feature
                                                                                : apptainer_feature);
  } else if (software.is_input) {
    rule.needs.features.emplace_back(conda_feature);
  }
}

void read_secrets(const Entry& entry, const Spec& spec, Rule& rule) {
  if (entry.value->kind == Node::Kind::map)
    refuse_at(entry.key->line, "'secrets' takes only names, like [API_KEY], since a task file is no place for values");
  for (const Text& name : read_texts(entry)) {
    if (name.value.find('=') != std::string::npos)
      refuse_at(name.line, "'secrets' takes only names, like [API_KEY], since a task file is no place for values");
    check_variable_name(name.value, name.line, Purpose::variable);
    const auto is_it = [&name](const Variable& variable) { return variable.name == name.value; };
    if (spec.vars.contains(name.value) || std::ranges::count(rule.loop, name.value) > 0 ||
        std::ranges::any_of(spec.header.env, is_it) || std::ranges::any_of(rule.env, is_it))
      refuse_at(name.line, "{} is both a secret and a variable of the task; remove one", quote(name.value));
    rule.secrets.push_back(name.value);
  }
  sort_unique(rule.secrets);
  if (rule.secrets.size() > secrets_max)
    refuse_at(entry.key->line, "there are over {} secrets; join some", secrets_max);
}

}  // namespace

void read_software_and_secrets(const Keys& own, const Keys& common, const Spec& spec, Rule& rule, RuleSpec& paths) {
  const Entry* software = software_among(own);
  if (software == nullptr) software = software_among(common);
  if (software != nullptr) at_line(software->key->line, [&] { read_software(*software, spec, rule, paths); });
  for (const Entry* secrets : {common.find("secrets"), own.find("secrets")}) {
    if (secrets == nullptr) continue;
    const bool is_off = secrets->value->kind != Node::Kind::list && lower_case(secrets->value->text) == "false";
    is_off ? rule.secrets.clear() : read_secrets(*secrets, spec, rule);
  }
  std::ranges::transform(rule.secrets, std::back_inserter(rule.needs.features), secret_feature);
  sort_unique(rule.needs.features);
}

}  // namespace artel::task_file
