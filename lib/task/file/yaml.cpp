#include "lib/task/file/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <new>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/string_map.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

std::string text_of(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

/// libyaml's events, one at a time.
class Events {
 public:
  explicit Events(std::string_view source) : source_(source) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(source.data()), source.size());
  }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  const yaml_event_t& current() const { return event_; }
  std::uint32_t line() const { return static_cast<std::uint32_t>(event_.start_mark.line + 1); }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) explain();
    return event_.type;
  }

 private:
  [[noreturn]] void explain() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      const auto line = static_cast<std::size_t>(std::ranges::count(source_.substr(0, parser_.problem_offset), '\n'));
      refuse_at(line + 1, "this is not text ({}); save the file as UTF-8", parser_.problem);
    }
    const std::string_view context = parser_.context == nullptr ? "" : parser_.context;
    const std::size_t line = parser_.problem_mark.line + 1;
    const std::size_t opened = parser_.context_mark.line + 1;
    const std::string since = context.empty() || opened == line ? "" : fmt::format(" {} from line {}", context, opened);
    refuse_at(line, "bad YAML at column {}: {}{}; {}", parser_.problem_mark.column + 1, parser_.problem, since,
              advice_on(context, line));
  }

  /// The source from this line on.
  std::string_view from_line(std::size_t line) const {
    std::string_view rest = source_;
    for (; line > 1 && !rest.empty(); --line) rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    return rest;
  }

  std::string_view advice_on(std::string_view context, std::size_t line) const {
    // Pasting brings in characters that look like something else. libyaml may stumble over one a few lines later.
    const std::string_view here = from_line(line);
    const std::size_t line_end = source_.find('\n', source_.size() - here.size());
    if (here.starts_with("```")) return "remove the Markdown fence";
    if (source_.starts_with("//") || trimmed(here).starts_with("//")) return "start a comment with '#', not '//'";
    if (here.starts_with('\t')) return "indent with spaces, not tabs";
    if (source_.find(":\u00a0") < line_end) return "a no-break space follows a ':' here or above, so retype it";

    const auto mentions = [&](std::string_view word) { return context.find(word) != std::string_view::npos; };
    if (mentions("alias")) return "put quotes around a value that starts with '*'";
    if (mentions("flow")) return "close the bracket, and inside brackets put quotes around a value with , [ ] { or }";
    if (mentions("quoted")) return "close the quote, and use single quotes around text with backslashes";
    return "indent with spaces, and put quotes around a value that holds ': ' or starts with punctuation";
  }

  std::string_view source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

class TreeBuilder {
 public:
  TreeBuilder(std::string_view source, std::deque<Node>& nodes) : events_(source), nodes_(nodes) {}

  const Node* read_stream() {
    const Node* root = nullptr;
    while (events_.advance() != YAML_STREAM_END_EVENT) {
      if (events_.current().type != YAML_DOCUMENT_START_EVENT) continue;
      events_.advance();
      const Node* document = read_node(0);
      if (document->is_null()) continue;
      if (root != nullptr) refuse_at(document->line, "a second YAML document starts here; keep one task in a file");
      root = document;
    }
    return root == nullptr ? &nodes_.emplace_back(Node{.is_plain = true}) : root;
  }

 private:
  /// Of the document with its aliases written out, which is what its reader will walk.
  struct Size {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
  };
  struct Anchor {
    const Node* node;
    Size size;
  };

  void grow(Size more) {
    size_.nodes += more.nodes;
    size_.bytes += more.bytes;
    if (size_.nodes <= nodes_max && size_.bytes <= file_bytes_max) return;
    refuse_at(events_.line(),
              "with its aliases written out, the file has over {} values or {} MiB; use foreach instead", nodes_max,
              file_bytes_max / mebibyte);
  }

  const Node* read_node(std::size_t depth) {
    const yaml_event_t& event = events_.current();
    if (event.type == YAML_ALIAS_EVENT) return follow(text_of(event.data.alias.anchor));
    if (depth > nesting_max) refuse_at(events_.line(), "values nest over {} deep; flatten them", nesting_max);

    const Size before = size_;
    Node& node = nodes_.emplace_back(Node{.line = events_.line()});
    std::string anchor;
    if (event.type == YAML_SCALAR_EVENT) {
      anchor = read_properties(event.data.scalar);
      read_scalar(node);
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      anchor = read_properties(event.data.sequence_start);
      read_list(node, depth);
    } else {
      anchor = read_properties(event.data.mapping_start);
      read_map(node, depth);
    }
    grow({1, node.text.size()});
    // Only a finished node gets its name, so none can contain itself.
    if (!anchor.empty()) anchors_[anchor] = {&node, {size_.nodes - before.nodes, size_.bytes - before.bytes}};
    return &node;
  }

  /// Returns the anchor. A tag is refused because `run: ! grep x` would otherwise lose its `!` without a word.
  std::string read_properties(const auto& data) const {
    const std::string tag = text_of(data.tag);
    if (!tag.empty() && tag != YAML_STR_TAG) {
      refuse_at(events_.line(), "YAML reads {} as a tag; put quotes around a value that starts with '!'", quote(tag));
    }
    return text_of(data.anchor);
  }

  const Node* follow(const std::string& name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      refuse_at(events_.line(),
                "YAML reads {} as an alias, and no anchor above has that name; put quotes around a glob",
                quote("*" + name));
    }
    grow(anchor->second.size);
    return anchor->second.node;
  }

  void read_scalar(Node& node) const {
    const auto& scalar = events_.current().data.scalar;
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    node.is_plain = scalar.plain_implicit != 0;
    if (node.text.find('\0') != std::string::npos) {
      refuse_at(node.line, "this value holds a NUL, which no command or path can; remove it");
    }
  }

  void read_list(Node& node, std::size_t depth) {
    node.kind = Node::Kind::list;
    while (events_.advance() != YAML_SEQUENCE_END_EVENT) node.entries.push_back({nullptr, read_node(depth + 1)});
  }

  void read_map(Node& node, std::size_t depth) {
    node.kind = Node::Kind::map;
    std::unordered_map<std::string_view, std::uint32_t> lines;
    Node::Entry merged{};
    while (events_.advance() != YAML_MAPPING_END_EVENT) {
      const std::uint32_t line = events_.line();
      const Node* key = read_node(depth + 1);
      if (key->kind != Node::Kind::scalar) refuse_at(line, "a key must be text; put quotes around it");
      if (const auto [first, is_new] = lines.emplace(key->text, line); !is_new) {
        refuse_at(line, "the key {} repeats the one on line {}; remove or rename one", quote(key->text), first->second);
      }
      events_.advance();
      const Node* value = read_node(depth + 1);
      if (key->is_plain && key->text == "<<") {
        merged = {key, value};
      } else {
        node.entries.push_back({key, value});
      }
    }
    if (merged.value == nullptr) return;

    for (const Node::Entry& item : as_list(merged)) {
      const Node& map = *item.value;
      if (map.kind != Node::Kind::map) refuse_at(lines.at("<<"), "'<<' merges maps; give it an alias of one");
      for (const Node::Entry& entry : map.entries) {
        if (lines.emplace(entry.key->text, entry.key->line).second) node.entries.push_back(entry);
      }
    }
  }

  Events events_;
  std::deque<Node>& nodes_;
  StringMap<Anchor> anchors_;
  Size size_;
};

/// By its content, as a pipe has no extension. Nobody starts YAML with a brace and a quoted key.
bool is_json(std::string_view source) {
  source = trimmed(source.substr(source.starts_with("\ufeff") ? 3 : 0));
  return source.starts_with('{') && trimmed(source.substr(1)).starts_with('"');
}

constexpr std::size_t escape_bytes = 6;

/// The value of the `\uXXXX` at this place, or zero.
std::uint32_t escape_at(std::string_view json, std::size_t at) {
  std::uint32_t code = 0;
  if (at + escape_bytes <= json.size() && json.substr(at).starts_with("\\u")) {
    std::from_chars(json.data() + at + 2, json.data() + at + escape_bytes, code, 16);
  }
  return code;
}

/// JSON escapes a character above U+FFFF as two halves, which libyaml refuses. This writes each pair as one escape.
std::string join_surrogates(std::string_view json) {
  std::string joined;
  std::size_t copied = 0;
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const std::uint32_t high = escape_at(json, at) - 0xd800;
    const std::uint32_t low = escape_at(json, at + escape_bytes) - 0xdc00;
    if (high >= 0x400 || low >= 0x400) continue;
    joined += json.substr(copied, at - copied);
    joined += fmt::format("\\U{:08x}", 0x10000 + (high << 10U) + low);
    copied = at + (2 * escape_bytes);
  }
  joined += json.substr(copied);
  return joined;
}

/// Outside its outermost braces, JSON may have tabs, and YAML may not.
std::string as_yaml(const std::string& json) {
  std::string yaml = join_surrogates(json);
  const auto at = [&](std::size_t index) { return yaml.begin() + static_cast<std::ptrdiff_t>(index); };
  std::replace(yaml.begin(), at(yaml.find('{')), '\t', ' ');
  std::replace(at(yaml.find_last_not_of(white_space)), yaml.end(), '\t', ' ');
  return yaml;
}

}  // namespace

std::span<const Node::Entry> as_list(const Node::Entry& entry) {
  return entry.value->kind == Node::Kind::list ? std::span(entry.value->entries) : std::span(&entry, 1);
}

const Node::Entry* find_entry(const Node& map, std::string_view key) {
  if (map.kind != Node::Kind::map) return nullptr;
  const auto found =
      std::ranges::find_if(map.entries, [&](const Node::Entry& entry) { return entry.key->text == key; });
  return found == map.entries.end() || found->value->is_null() ? nullptr : &*found;
}

std::string all_text_in(const Node& node) {
  std::string text = node.text + ' ';
  for (const Node::Entry& entry : node.entries) text += all_text_in(*entry.value);
  return text;
}

Document::Document(const std::string& source, std::uint32_t file) try {
  const std::string converted = is_json(source) ? as_yaml(source) : "";
  root_ = TreeBuilder(converted.empty() ? source : converted, nodes_).read_stream();
  for (Node& node : nodes_) node.line |= file << line_bits;
} catch (Mistake& mistake) {
  mistake.line |= std::size_t{file} << line_bits;
  throw;
}

}  // namespace artel::task_file
