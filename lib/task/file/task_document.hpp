#pragma once

#include <list>
#include <map>
#include <set>

#include "lib/task/file/values.hpp"

namespace artel::task_file {

/// A task file, with those that it includes merged into one tree.
class TaskDocument {
 public:
  /// `files` has the task file's name, and gains the others'. Throws Mistake.
  TaskDocument(const std::string& source, const SheetReader& read, std::vector<std::string>& files);

  const Node& root() const { return *root_; }

 private:
  void include_all(const Node& root, const std::string& path);
  void merge(const Node& included);
  void add_variables(const Entry& from);
  void add_subtask(const Entry& subtask, const Node& included);
  /// The value of one of the merged root's keys, as a collection that can be added to.
  Node& collection(const Entry& like, Node::Kind kind);
  Node& joined(const Node& first, const Node& second);

  const SheetReader& read_;
  std::vector<std::string>& files_;
  std::list<Document> documents_;
  std::deque<Node> nodes_;
  const Node* root_;
  Node* merged_ = nullptr;
  std::map<std::string, Node*> collections_;
  std::set<std::string> paths_;
  std::set<std::string> variables_;
  std::set<std::string> subtasks_;
};

}  // namespace artel::task_file
