#include "lib/journal/view.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

View::View(std::shared_ptr<const Graph> posted)
    : posted_(std::move(posted)),
      holdings_(posted_->task(), roster_),
      estimates_(posted_->task()),
      states_(std::make_unique<SubtaskStates>(posted_, roster_, holdings_)) {
  check_growth();
}

void View::apply(SeatId author, const KeptEntry& entry) {
  latest_time_ = std::max(latest_time_, entry.at);
  entry.visit(Overloaded{
      [&](const Joined& joined) {
        roster_.apply(author, joined, entry.at);
        if (joined.founder) founder_ = std::max(founder_, author);
      },
      [&](const Offered& offered) { roster_.apply(author, offered); },
      [&](const Declared& declared) {
        for (const SeatId seat : roster_.apply(author, declared, entry.at)) states_->on_liveness_changed(seat);
      },
      [&](const RollCalled& called) { roster_.apply(author, called); },
      [&](const Answered& answered) { roster_.apply(author, answered); },
      [&](const Planned& planned) {
        if (Edition{planned.epoch, author} < plan_edition_) return;
        plan_edition_ = {planned.epoch, author};
        plan_ = &planned;
        states_->adopt(planned);
      },
      [&](const Wanted& wanted) {
        if (Edition{wanted.epoch, author} < wanted_edition_) return;
        wanted_edition_ = {wanted.epoch, author};
        wanted_ = &wanted;
      },
      [&](const Receipt& receipt) { take_in(author, receipt); },
      [&](const Holds& holds) {
        for (const Digest& digest : holds.digests) holdings_.set(author, digest, holds.held);
      },
      [&](const Confirmed& confirmed) {
        std::uint32_t& size = checked_sizes_[tag_of(roster_[author].agent)];
        size = std::max(size, confirmed.graph_size);
      },
      [&](const RelayPlace& relay_place) { holdings_.apply(author, relay_place); },
      [&](const Parked& parked) { holdings_.apply(parked); },
      [](const auto&) {},
  });
  states_->apply(author, entry);
  if (posted_->listed().empty()) return;
  entries_.emplace_back(author, &entry);
  check_growth();
}

Contents View::contents() const {
  Contents contents;
  for (const FileId directory : graph().listed()) {
    if (auto paths = contents_of(directory)) contents[task().files[directory].path] = std::move(*paths);
  }
  return contents;
}

void View::regrow(std::shared_ptr<const Graph> graph, Contents grown_from) {
  states_.reset();  // First, so that two never take up memory at once.
  states_ = std::make_unique<SubtaskStates>(std::move(graph), roster_, holdings_);
  for (const auto& [author, entry] : entries_) states_->apply(author, *entry);
  if (plan_ != nullptr) states_->adopt(*plan_);
  states_->lineage.take_displaced();
  states_->take_relisted();
  grown_from_ = std::move(grown_from);
  outgrown_ = contents() != grown_from_;
}

std::vector<OpenRun> View::runs_on(Liveness liveness, SubtaskId subtask) const {
  std::vector<OpenRun> runs = claims().open_runs(subtask);
  std::erase_if(runs, [&](const OpenRun& run) { return roster_[run.seat].standing.liveness != liveness; });
  return runs;
}

bool View::has_checked_cached_runs(AgentTag agent) const {
  const auto found = checked_sizes_.find(agent);
  return found != checked_sizes_.end() && found->second >= graph().size();
}

Grant View::hand_over(SubtaskId subtask) const {
  Claim claim = claims()[subtask].claim;
  ++claim.hops;
  return {graph().key(subtask), claim};
}

Grant View::seize(SubtaskId subtask, SeatId author) const {
  return {graph().key(subtask), {.author = author, .epoch = claims()[subtask].claim.epoch + 1}};
}

void View::take_in(SeatId author, const Receipt& receipt) {
  if (receipt.reissued || receipt.failure) return;
  for (const Blob& output : receipt.wrote) holdings_.set(author, output.digest, true);
  for (const Piece& piece : receipt.pieces) holdings_.set(author, piece.blob.digest, true);
  if (const auto subtask = graph().find(receipt.subtask)) {
    estimates_.learn(graph()[*subtask].rule, receipt, roster_[author].offer.speed);
  }
}

std::optional<std::vector<std::string>> View::contents_of(FileId directory) const {
  const File& file = task().files[directory];
  const SignedReceipt standing = lineage().standing(*file.maker);
  if (!standing.is_success()) return std::nullopt;
  std::vector<std::string> paths;
  for (const Piece& piece : standing->pieces) {
    if (piece.path.starts_with(file.path)) paths.push_back(piece.path);
  }
  return paths;
}

void View::check_growth() {
  for (const FileId directory : states_->take_relisted()) {
    const auto known = grown_from_.find(task().files[directory].path);
    const std::optional<std::vector<std::string>> paths = contents_of(directory);
    outgrown_ |= known == grown_from_.end() ? paths.has_value() : paths != known->second;
  }
}

}  // namespace artel
