#include "lib/task/import/dag_inputs.hpp"

#include <algorithm>

#include "lib/base/paths.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {

DagInputs::DagInputs(const Dag& dag, const std::vector<std::vector<JobGroup>>& groups, const DagOutputs& outputs,
                     DagFolder& folder, Ancestry& ancestry, Remarks& remarks)
    : groups_(groups),
      outputs_(outputs),
      folder_(folder),
      ancestry_(ancestry),
      remarks_(remarks),
      follows_(groups.size()) {
  std::vector<Follows> with_own(groups.size());
  const auto merge = [](Follows& into, const Follows& more) {
    into = {into.any || more.any, into.named || more.named, into.script || more.script};
  };
  for (const std::uint32_t node : dag.order) {
    for (const Parent& parent : dag.parents[node]) merge(follows_[node], with_own[parent.job]);
    with_own[node] = follows_[node];
    for (const JobGroup& group : groups[node]) {
      merge(with_own[node], {!group.unlisted.empty(), !group.unlisted_stems.empty(), group.has_scripts});
    }
  }
}

void DagInputs::start(const JobGroup& group) {
  if (group_ == nullptr || group_->node != group.node) ancestry_.start_from(group.node);
  group_ = &group;
  spellings_.clear();
  unlisted_.clear();
  if (group.has_scripts) {
    take_unlisted([](const JobGroup&) { return true; });
  } else if (follows_script() && !group.jobs.front().command.empty()) {
    take_unlisted([](const JobGroup& earlier) { return earlier.has_scripts; });
  }
}

std::vector<Source> DagInputs::take(const Carried& input, bool may_be_missing) {
  std::vector<Source> sources;
  for (std::string_view path = input.path; !path.empty() && sources.empty(); path = parent_of(path)) {
    const auto writers = outputs_.writers().find(path);
    if (writers == outputs_.writers().end()) continue;
    if (const JobGroup* maker = latest_before(writers->second)) sources.push_back(take_output(writers->first, *maker));
  }
  const Follows& follows = follows_[group_->node];
  if (sources.empty()) {
    if (const std::optional<Source> shipped = take_shipped(input.path, input.place)) {
      sources.push_back(*shipped);
      const auto& program = group_->jobs.front().program;
      if (follows.any && !group_->has_scripts && !(program && program->path == input.path)) {
        remarks_.note("shipped as they are on disk; remove any that an earlier node is to make", input.path);
      }
    }
    for (const auto& [path, writers] : entries_under(outputs_.writers(), input.path)) {
      if (const JobGroup* maker = latest_before(writers)) sources.push_back(take_output(path, *maker));
    }
  }
  const bool is_missing = sources.empty();
  const bool is_inside = !input.path.starts_with('/');
  const bool may_be_unlisted =
      is_inside && (is_missing || follows.named) &&
      take_unlisted([&](const JobGroup& earlier) { return earlier.may_write(input.path, is_missing); });
  if (!is_missing || may_be_unlisted || (may_be_missing && is_inside)) return sources;
  refuse_in(input.place, "the input {} of {} is not on disk, and no earlier node makes it; add it, or a PARENT",
            quote(input.path), quote(group_->name));
}

std::vector<Source> DagInputs::take_folder(const Place& place) {
  std::vector<Source> sources;
  for (const std::string& entry : folder_.entries_for_scripts(place)) {
    if (const std::optional<Source> shipped = take_shipped(entry, place)) sources.push_back(*shipped);
  }
  std::map<std::string_view, const JobGroup*> latest;
  for (const std::uint32_t ancestor : ancestry_.all()) {
    for (const JobGroup& earlier : groups_[ancestor]) {
      ancestry_.spend(1 + earlier.outputs.size());
      for (const std::string& path : earlier.outputs) {
        const JobGroup*& maker = latest[path];
        if (maker == nullptr || ancestry_.rank(maker->node) <= ancestry_.rank(ancestor)) maker = &earlier;
      }
    }
  }
  for (const auto& [path, maker] : latest) sources.push_back(take_output(std::string(path), *maker));
  return sources;
}

void DagInputs::check_unwritten(const std::string& path, const Place& place) {
  const auto writers = outputs_.writers().find(path);
  if (writers == outputs_.writers().end()) return;
  if (const JobGroup* maker = latest_before(writers->second)) {
    refuse_in(place, "{} is read now, but {} writes it first; run that node, and then import the rest", quote(path),
              quote(maker->name));
  }
}

std::vector<Source> DagInputs::unlisted() const {
  std::vector<Source> sources;
  for (const JobGroup* group : unlisted_) sources.push_back({ancestry_.rank(group->node), group->unlisted, ""});
  return sources;
}

const JobGroup* DagInputs::latest_before(const std::vector<const JobGroup*>& writers) {
  const auto rank_of = [&](const JobGroup* group) { return ancestry_.rank(group->node); };
  for (auto writer = std::ranges::lower_bound(writers, rank_of(group_), {}, rank_of); writer != writers.begin();) {
    if (ancestry_.has((*--writer)->node)) return *writer;
  }
  return nullptr;
}

Source DagInputs::take_output(const std::string& path, const JobGroup& maker) {
  spellings_.insert(outputs_.spelling(path, maker));
  return {ancestry_.rank(maker.node), outputs_.stored(path, maker), path};
}

std::optional<Source> DagInputs::take_shipped(const std::string& path, const Place& place) {
  bool is_written = !entries_under(outputs_.writers(), path).empty();
  for (std::string_view above = path; !above.empty(); above = parent_of(above)) {
    is_written = is_written || outputs_.writers().contains(above);
  }
  const std::optional<std::string> spelling = folder_.shipped(path, is_written, place);
  if (!spelling) return std::nullopt;
  spellings_.insert(*spelling);
  return Source{0, std::string(without_slash(*spelling)), path};
}

bool DagInputs::take_unlisted(const std::function<bool(const JobGroup&)>& test) {
  if (!follows_[group_->node].any) return false;
  bool is_taken = false;
  for (const std::uint32_t ancestor : ancestry_.all()) {
    ancestry_.spend(groups_[ancestor].size());
    for (const JobGroup& earlier : groups_[ancestor]) {
      if (earlier.unlisted.empty() || !test(earlier)) continue;
      if (unlisted_.insert(&earlier).second) spellings_.insert(earlier.unlisted + '/');
      is_taken = true;
    }
  }
  return is_taken;
}

}  // namespace artel::task_file
