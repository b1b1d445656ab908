#include "agent/parking.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"

namespace artel {
namespace {

/// Time may run out, and then a few whole files are worth more than many parts.
constexpr std::size_t parking_uploads_max = 4;

}  // namespace

bool Parking::advance() {
  if (!left_) begin();
  for (; !left_->empty() && uploads_.size() < parking_uploads_max; left_->pop_back()) {
    const TransferId transfer = node_.effects.new_transfer();
    node_.effects.emit(
        Upload{transfer, left_->back().blob, uploads_[transfer] = node_.boards.speaker_for(left_->back().home)});
  }
  if (!uploads_.empty()) return false;
  name_files();  // Again, since a board goes by what arrived before it was told.
  names_.clear();
  return true;
}

void Parking::begin() {
  std::erase_if(node_.costly, [this](const auto& entry) {
    return !node_.stored.contains(entry.first) ||
           !node_.boards.is_answering(node_.boards.speaker_for(entry.second.home));
  });
  left_ = costliest_of(node_.costly, kept_files_max);
  if (left_->empty()) return;
  std::ranges::reverse(*left_);
  std::uint64_t bytes = 0;
  for (const CostlyFile& file : *left_) {
    KeepFiles& message = names_[{node_.boards.speaker_for(file.home), file.task}];
    message.task = file.task;
    message.digests.push_back(file.blob.digest);
    bytes += file.blob.size;
  }
  name_files();
  node_.effects.log(LogLevel::info, fmt::format("parking {} that would be dear to make again", format_size(bytes)));
}

void Parking::name_files() const {
  for (const auto& [where, message] : names_) node_.effects.send(where.first, message);
}

void Parking::on_transferred(const Transferred& transferred) {
  const auto upload = uploads_.extract(transferred.transfer);
  if (!upload || transferred.outcome == TransferOutcome::done || transferred.outcome == TransferOutcome::missing)
    return;
  // The rest would fare no better.
  std::erase_if(*left_, [&](const CostlyFile& file) { return node_.boards.speaker_for(file.home) == upload.mapped(); });
}

}  // namespace artel
