#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

namespace artel::task_file {

struct Node {
  enum class Kind : std::uint8_t { scalar, list, map };
  struct Entry {
    const Node* key;  // A scalar; null in a list.
    const Node* value;
  };

  Kind kind = Kind::scalar;
  bool is_plain = false;  // A scalar with no quotes.
  std::uint32_t line = 1;
  std::string text;
  std::vector<Entry> entries;  // In the file's order. Keys are unique, and `<<` is already merged.

  bool is_null() const { return is_plain && (text.empty() || text == "~" || text == "null"); }
};

/// The items of the entry's value if that is a list, or else the entry itself.
std::span<const Node::Entry> as_list(const Node::Entry& entry);

/// Null unless the map has the key, with a value.
const Node::Entry* find_entry(const Node& map, std::string_view key);
/// Its text and all the text in it, with a blank after each.
std::string all_text_in(const Node& node);

/// A YAML or JSON document as a tree that knows its lines. An alias shares its anchor's node.
class Document {
 public:
  /// `file` is its number among included files. Throws Mistake.
  explicit Document(const std::string& source, std::uint32_t file = 0);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  /// Null for a file with nothing in it but comments.
  const Node& root() const { return *root_; }

 private:
  std::deque<Node> nodes_;
  const Node* root_;
};

}  // namespace artel::task_file
