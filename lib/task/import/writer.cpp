#include "lib/task/import/writer.hpp"

#include <yaml.h>

#include <cerrno>
#include <fstream>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

class Emitter {
 public:
  Emitter() {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    const auto append = [](void* text, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(text)->append(bytes, bytes + size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  void scalar(std::string_view text) {
    // Without quotes, these would mean something else.
    const bool is_special = text.empty() || text == "~" || text == "null" || text == "<<";
    const bool has_lines = text.find('\n') != std::string_view::npos;
    std::basic_string<yaml_char_t> bytes(text.begin(), text.end());
    emit(yaml_scalar_event_initialize, nullptr, nullptr, bytes.data(), static_cast<int>(bytes.size()),
         is_special ? 0 : 1, 1, has_lines ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
  }

  void entry(std::string_view key, std::string_view value) {
    scalar(key);
    scalar(value);
  }

  /// Of paths or names, in which a task file would fill in variables.
  void list(std::string_view key, const std::vector<std::string>& items) {
    if (items.empty()) return;
    scalar(key);
    emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_FLOW_SEQUENCE_STYLE);
    for (const std::string& item : items) {
      std::string literal;
      for (const char character : item) literal.append(character == '$' ? 2 : 1, character);
      scalar(literal);
    }
    emit(yaml_sequence_end_event_initialize);
  }

  void open_map() { emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE); }
  void close_map() { emit(yaml_mapping_end_event_initialize); }

  std::string finish() {
    emit(yaml_document_end_event_initialize, 1);
    return std::move(text_);
  }

 private:
  void emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw InputError("the task would hold a name that is not UTF-8; rename the file");
    }
    if (++events_ > nodes_max || text_.size() > file_bytes_max) {
      throw InputError(fmt::format("the task file would have over {} values or {} MiB; import a smaller workflow",
                                   nodes_max, file_bytes_max / mebibyte));
    }
  }

  yaml_emitter_t emitter_{};
  std::string text_;
  std::size_t events_ = 0;
};

void emit_step(const Step& step, Emitter& yaml) {
  const Rule& rule = step.rule;
  yaml.scalar(rule.name);
  yaml.open_map();
  yaml.list("after", step.after);
  yaml.list("inputs", step.inputs);
  yaml.list("outputs", step.outputs);
  if (rule.needs.cores != 1) yaml.entry("cores", std::to_string(rule.needs.cores));
  if (rule.needs.memory != 0) yaml.entry("memory", fmt::format("{}M", (rule.needs.memory + mebibyte - 1) / mebibyte));
  if (rule.needs.gpus != 0) yaml.entry("gpus", std::to_string(rule.needs.gpus));
  if (rule.estimate) yaml.entry("estimate", fmt::format("{}s", to_seconds(*rule.estimate)));
  if (rule.timeout) yaml.entry("timeout", fmt::format("{}s", to_seconds(*rule.timeout)));
  if (rule.retries != 0) yaml.entry("retries", std::to_string(rule.retries));
  if (!rule.cache) yaml.entry("cache", "false");
  yaml.entry("run", rule.run);
  yaml.close_map();
}

}  // namespace

std::string text_of(const Outline& outline) {
  Emitter yaml;
  yaml.open_map();
  if (is_fit_name(outline.name)) yaml.entry("name", outline.name);
  if (!outline.env.empty()) {
    yaml.scalar("env");
    yaml.open_map();
    for (const Variable& variable : outline.env) yaml.entry(variable.name, variable.value);
    yaml.close_map();
  }
  yaml.scalar("subtasks");
  yaml.open_map();
  for (const Step& step : outline.steps) emit_step(step, yaml);
  yaml.close_map();
  yaml.list("results", outline.results);
  yaml.close_map();
  return yaml.finish();
}

void save(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (file) return;
  throw InputError(fmt::format("cannot write {}: {}; give another place with -o", path.string(),
                               std::generic_category().message(errno)));
}

}  // namespace artel::task_file
