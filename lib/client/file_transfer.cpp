#include "lib/client/file_transfer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/store/files.hpp"
#include "lib/store/incoming_file.hpp"
#include "lib/store/transfers.hpp"

namespace artel {
namespace {

enum class Direction : std::uint8_t { up, down };

/// Rounds in a row in which a board answers and yet no file gets through.
constexpr int fruitless_rounds_max = 4;
constexpr Duration progress_interval = 100ms;
/// A round that ends after this much has moved was not in vain, since the next goes on from there.
constexpr std::uint64_t fruitful_bytes_min = std::uint64_t{16} << 20U;

/// Moves files in rounds, and keeps what each round left undone.
class BatchTransfer {
 public:
  BatchTransfer(Connection& connection, const std::vector<FileTransfer>& transfer, Direction direction,
                const std::filesystem::path& unfinished = {})
      : connection_(connection),
        transfer_(transfer),
        direction_(direction),
        transfers_(connection.loop(), connection.messenger(),
                   {.stall = Connection::first_patience, .unfinished = unfinished}),
        meter_(connection.loop(), [this] { measure(); }) {}

  void upload() {
    std::map<BoardNumber, std::vector<std::size_t>> left;
    for (;;) {
      const std::vector<BoardNumber> boards = reachable_boards(Connection::Audience::present);
      for (const BoardNumber board : boards) {
        for (const std::size_t index : left.try_emplace(board, everything()).first->second) start(index, board);
        left[board].clear();
      }
      std::map<BoardNumber, std::string> full;
      for (const FailedTransfer& failed : finish_round()) {
        left[failed.board].push_back(failed.index);
        if (failed.outcome == TransferOutcome::disk_full) {
          full.emplace(failed.board,
                       cannot(failed.index, "the board's disk is full; make room there and submit again"));
        }
      }
      const auto complete = std::ranges::find_if(boards, [&left](BoardNumber board) { return left[board].empty(); });
      if (complete != boards.end()) return connection_.turn_to(*complete);
      if (full.size() == boards.size()) throw Refusal(full.begin()->second);
    }
  }

  void download() {
    std::vector<std::size_t> left = everything();
    auto audience = Connection::Audience::present;
    std::optional<TimePoint> give_up;
    for (;;) {
      left = download_from_any(std::move(left), audience);
      if (left.empty() || connection_.absent_boards().empty()) return;
      // An absent board may have them. If it was here a moment ago, the others may also be about to get them.
      if (!give_up) give_up = Loop::now() + Connection::later_patience;
      const bool has_asked_all = std::exchange(audience, Connection::Audience::all) == Connection::Audience::all;
      if (has_asked_all && (!connection_.has_lost_a_board() || Loop::now() > *give_up)) return;
      connection_.pause();
    }
  }

 private:
  struct FailedTransfer {
    std::size_t index = 0;
    BoardNumber board = 0;
    TransferOutcome outcome = TransferOutcome::interrupted;
  };

  std::vector<std::size_t> everything() const {
    std::vector<std::size_t> indices(transfer_.size());
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }

  /// The boards that answer, the present one first. Waits if all are down, or says why they cannot be reached.
  std::vector<BoardNumber> reachable_boards(Connection::Audience audience) {
    std::vector<BoardNumber> boards;
    for (const auto& [board, answer] : connection_.ask_all<Directory>(WhoIsThere{}, audience)) boards.push_back(board);
    std::ranges::rotate(boards, std::ranges::find(boards, connection_.board_number()));
    return boards;
  }

  /// Returns those that every answering board lacks.
  std::vector<std::size_t> download_from_any(std::vector<std::size_t> left, Connection::Audience audience) {
    std::vector<std::size_t> lacking;
    std::set<std::pair<std::size_t, BoardNumber>> missing;
    for (std::size_t round = 0; !left.empty(); ++round) {
      std::vector<BoardNumber> boards = reachable_boards(std::exchange(audience, Connection::Audience::present));
      // A board that answers and yet sends nothing must not be the only one tried.
      std::ranges::rotate(boards, boards.begin() + static_cast<std::ptrdiff_t>(round % boards.size()));
      for (const std::size_t index : std::exchange(left, {})) {
        const auto source =
            std::ranges::find_if(boards, [&](BoardNumber board) { return !missing.contains({index, board}); });
        source == boards.end() ? lacking.push_back(index) : start(index, *source);
      }
      for (const FailedTransfer& failed : finish_round()) {
        if (failed.outcome == TransferOutcome::missing) missing.emplace(failed.index, failed.board);
        left.push_back(failed.index);
      }
    }
    return lacking;
  }

  void start(std::size_t index, BoardNumber board) {
    static std::uint64_t started = 0;  // No id comes twice, as the board may still answer about an earlier one.
    const TransferId id{++started};
    const auto completion = [this, id, index, board](TransferOutcome outcome, const std::string& problem) {
      moving_.erase(id);
      finished_bytes_ += transfer_[index].blob.size;
      if (outcome != TransferOutcome::done) on_failed({index, board, outcome}, problem);
      if (outcome == TransferOutcome::done || outcome == TransferOutcome::missing) fruitless_rounds_ = 0;
    };
    const FileTransfer& transfer = transfer_[index];
    if (transfer.listing) {
      transfers_.upload_directory(id, transfer.blob, connection_.address_of(board), transfer.listing, completion);
    } else if (direction_ == Direction::up) {
      transfers_.upload_file(id, transfer.blob, connection_.address_of(board), transfer.file, completion);
    } else {
      transfers_.fetch_to_file(id, transfer.blob, connection_.address_of(board), transfer.file, completion);
    }
    moving_.emplace(id, index);
    round_bytes_ += transfer.blob.size;
  }

  void measure() {
    meter_.set_after(progress_interval);
    std::uint64_t underway = 0;
    std::uint64_t passed_over = 0;
    for (const auto& [id, moved] : transfers_.progress()) {
      const std::uint64_t position = transfers_.position_of(id);
      if (position == 0) continue;
      underway += position;
      passed_over += position - std::min(position, moved);
      std::uint64_t& furthest = furthest_[moving_.at(id)];
      if (position < furthest + fruitful_bytes_min) continue;
      furthest = position;
      fruitless_rounds_ = 0;
    }
    passed_over_ = std::max(passed_over_, passed_over);
    report(std::min(finished_bytes_ + underway, round_bytes_ - 1));
  }

  void report(std::uint64_t done) const {
    using Activity = ByteProgress::Activity;
    const Activity activity = direction_ == Direction::up ? Activity::sending : Activity::fetching;
    connection_.on_bytes({activity, done, round_bytes_, passed_over_});
  }

  std::vector<FailedTransfer> finish_round() {
    if (moving_.empty()) return {};
    ++fruitless_rounds_;
    meter_.set_after(progress_interval);
    connection_.loop().run_until([this] { return moving_.empty(); });
    meter_.cancel();
    report(round_bytes_);
    round_bytes_ = finished_bytes_ = passed_over_ = 0;
    if (fruitless_rounds_ == fruitless_rounds_max) throw ConnectionError(last_problem_);
    return std::exchange(failed_, {});
  }

  void on_failed(const FailedTransfer& failed, const std::string& problem) {
    if (direction_ == Direction::up && failed.outcome == TransferOutcome::missing) {
      throw InputError(cannot(failed.index, "it changed while it was being sent; submit again once it is whole"));
    }
    if (direction_ == Direction::down && failed.outcome == TransferOutcome::disk_full) {
      throw Error(cannot(failed.index, "the disk is full; make room and try again"));
    }
    failed_.push_back(failed);
    last_problem_ = cannot(failed.index, printable(problem));
  }

  std::string cannot(std::size_t index, const std::string& cause) const {
    return fmt::format("cannot {} {}: {}", direction_ == Direction::up ? "upload" : "download",
                       printable(transfer_[index].name), cause);
  }

  Connection& connection_;
  const std::vector<FileTransfer>& transfer_;
  Direction direction_;
  Transfers transfers_;
  Timer meter_;
  std::map<TransferId, std::size_t> moving_;
  std::map<std::size_t, std::uint64_t> furthest_;
  std::uint64_t round_bytes_ = 0;
  std::uint64_t finished_bytes_ = 0;
  std::uint64_t passed_over_ = 0;
  std::vector<FailedTransfer> failed_;
  int fruitless_rounds_ = 0;
  std::string last_problem_;
};

}  // namespace

void upload(Connection& connection, const std::vector<FileTransfer>& transfer) {
  BatchTransfer(connection, transfer, Direction::up).upload();
}

void download(Connection& connection, const std::vector<FileTransfer>& transfer, const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const auto is_large = [](const FileTransfer& item) { return item.blob.size > bulk::chunk_bytes; };
  if (folder.empty()) return BatchTransfer(connection, transfer, Direction::down).download();

  const fs::path unfinished = folder / ".artel-unfinished";
  std::error_code ignored;
  if (std::ranges::any_of(transfer, is_large) && fs::create_directory(unfinished, ignored))
    fs::permissions(unfinished, fs::perms::owner_all, ignored);
  const bool is_usable = fs::is_directory(fs::symlink_status(unfinished, ignored));
  BatchTransfer(connection, transfer, Direction::down, is_usable ? unfinished : fs::path()).download();
  if (!is_usable || ::access(unfinished.c_str(), R_OK) != 0) return;
  for_each_abandoned(unfinished, 0s, {}, [&ignored](const fs::path& part) { fs::remove(part, ignored); });
  fs::remove(unfinished, ignored);  // If it is empty.
}

void unpack_download(const std::filesystem::path& pack, const std::filesystem::path& directory) {
  FileReader reader(pack);
  const auto next_piece = [&] {
    throw_if_interrupted();
    return reader.next();
  };
  unpack_directory(next_piece, directory);
  std::filesystem::remove(pack);
}

}  // namespace artel
