#include "lib/journal/listings.hpp"

#include <algorithm>

namespace artel {
namespace {

std::span<const Piece> pieces_in(const std::string& directory, const Receipt& receipt) {
  const auto start = [&directory](const Piece& piece) {
    return std::string_view(piece.path).substr(0, directory.size());
  };
  return std::ranges::equal_range(receipt.pieces, std::string_view(directory), {}, start);
}

bool have_same_paths(std::span<const Piece> these, std::span<const Piece> those) {
  return these.size() == those.size() &&
         (these.data() == those.data() || std::ranges::equal(these, those, {}, &Piece::path, &Piece::path));
}

}  // namespace

Listings::Listings(std::shared_ptr<const Graph> posted) {
  if (posted->task().grows()) {
    growing_ = std::make_unique<GrowingGraph>(posted->task());
  } else if (posted->task().is_open()) {
    batches_ = std::make_unique<BatchLog>(posted->task());
  } else {
    fixed_ = std::move(posted);
  }
}

void Listings::reconsider(SubtaskId maker, const Lineage& lineage) {
  if (!growing_) return;
  const SignedReceipt standing = lineage.standing(maker);
  for (const FileId directory : graph().declared_outputs(maker)) {
    const File& file = graph().task().files[directory];
    if (file.kind != FileKind::listed) continue;
    std::optional<std::span<const Piece>> pieces;
    if (lineage.has_passed(maker))
      pieces = standing ? pieces_in(file.path, *standing.receipt) : std::span<const Piece>();
    if (const auto known = taken_in_.find(directory); known == taken_in_.end()) {
      pieces ? void(due_[directory] = *pieces) : void(due_.erase(directory));
    } else if (pieces && have_same_paths(*pieces, known->second)) {
      known->second = *pieces;
      displaced_.erase(directory);
    } else {
      displaced_.insert(directory);
    }
  }
}

std::optional<Growth> Listings::grow() {
  if (due_.empty() || !displaced_.empty()) return std::nullopt;
  const auto [directory, pieces] = *taken_in_.insert(due_.extract(due_.begin())).position;
  return growing_->list(directory, pieces);
}

std::optional<Growth> Listings::retire() {
  if (displaced_.empty()) return std::nullopt;
  clear();
  return growing_->forget_listings();
}

Growth Listings::restart(LoopState loops) {
  clear();
  return growing_->restart(std::move(loops));
}

void Listings::clear() {
  due_.clear();
  taken_in_.clear();
  displaced_.clear();
}

}  // namespace artel
