#include "sim/world/growth.hpp"

#include <algorithm>
#include <set>

#include "lib/task/names.hpp"

namespace artel::sim {
namespace {

class Grower {
 public:
  Grower(const Task& whole, const Contents& contents)
      : whole_(whole), contents_(contents), grown_(whole), files_(whole.files.size()) {
    grown_.subtasks.clear();
    grown_.files.clear();
    grown_.results.clear();
  }

  Task grow() && {
    for (const FileId file : whole_.files.ids()) {
      if (!whole_.files[file].maker) files_[file] = grown_.files.add(whole_.files[file]);
    }
    for (const Subtask& subtask : whole_.subtasks) subtasks_.push_back(add(subtask));
    for (const FileId result : whole_.results) {
      if (files_[result]) grown_.results.push_back(*files_[result]);
    }
    return std::move(grown_);
  }

 private:
  std::optional<SubtaskId> add(const Subtask& wanted) {
    Subtask subtask{.rule = wanted.rule, .values = wanted.values, .kind = wanted.kind};
    std::set<FileId> inputs;
    std::set<SubtaskId> after;
    for (const FileId input : wanted.inputs) {
      const File& file = whole_.files[input];
      if (files_[input]) {
        inputs.insert(*files_[input]);
        continue;
      }
      const std::optional<SubtaskId> maker = subtasks_[*file.maker];
      if (file.kind == FileKind::piece) {
        if (!maker || (is_command(*maker) && contents_.contains(directory_of(file)))) return std::nullopt;
        subtask = {.rule = wanted.rule, .kind = SubtaskKind::placeholder};
      }
      if (maker && is_command(*maker)) inputs.insert(grown_.subtasks[*maker].outputs.front());
      if (maker && !is_command(*maker)) after.insert(*maker);
    }
    for (const SubtaskId parent : wanted.after) {
      if (subtasks_[parent]) after.insert(*subtasks_[parent]);
    }
    subtask.inputs.assign(inputs.begin(), inputs.end());
    subtask.after.assign(after.begin(), after.end());

    const auto id = static_cast<SubtaskId>(grown_.subtasks.size());
    for (const FileId output : wanted.outputs) {
      File file = whole_.files[output];
      if (subtask.kind != SubtaskKind::command || (file.kind == FileKind::piece && !is_listed(file))) continue;
      file.maker = id;
      subtask.outputs.push_back(*(files_[output] = grown_.files.add(std::move(file))));
    }
    return grown_.subtasks.add(std::move(subtask));
  }

  bool is_command(SubtaskId subtask) const { return grown_.subtasks[subtask].kind == SubtaskKind::command; }
  static std::string directory_of(const File& piece) { return std::string(parent_of(piece.path)) + '/'; }

  bool is_listed(const File& piece) const {
    const auto listing = contents_.find(directory_of(piece));
    return listing != contents_.end() && std::ranges::binary_search(listing->second, piece.path);
  }

  const Task& whole_;
  const Contents& contents_;
  Task grown_;
  Table<FileId, std::optional<FileId>> files_;
  Table<SubtaskId, std::optional<SubtaskId>> subtasks_;
};

}  // namespace

Task grow(const Task& whole, const Contents& contents) { return Grower(whole, contents).grow(); }

}  // namespace artel::sim
