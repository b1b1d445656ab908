#include "lib/client/cargo.hpp"

#include <fmt/core.h>

#include <numeric>

#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/store/transfers.hpp"

namespace artel {
namespace {

enum class Direction : std::uint8_t { up, down };

/// Rounds in a row in which the board answers and yet no file gets through.
constexpr int fruitless_rounds_max = 4;

class Haul {
 public:
  Haul(Connection& connection, const std::vector<Cargo>& cargo, Direction direction)
      : connection_(connection),
        cargo_(cargo),
        direction_(direction),
        transfers_(connection.loop(), connection.messenger(), {.stall = Connection::first_patience}),
        left_(cargo.size()) {
    std::iota(left_.begin(), left_.end(), 0);
  }

  void run() {
    for (int fruitless = 0; !left_.empty();) {
      list_agents(connection_);  // Waits for a board that is down, or says why it cannot be reached.
      const std::vector<std::size_t> round = std::exchange(left_, {});
      for (const std::size_t index : round) start(index);
      connection_.loop().run_until([this] { return moving_ == 0; });
      fruitless = left_.size() < round.size() ? 0 : fruitless + 1;
      if (fruitless == fruitless_rounds_max) throw ConnectionError(last_problem_);
    }
  }

 private:
  void start(std::size_t index) {
    static std::uint64_t started = 0;  // No id comes twice, as the board may still answer about an earlier one.
    const TransferId id{++started};
    const auto completion = [this, index](TransferOutcome outcome, const std::string& problem) {
      on_ended(index, outcome, problem);
    };
    const Cargo& cargo = cargo_[index];
    if (direction_ == Direction::up) {
      transfers_.upload_file(id, cargo.blob, connection_.board(), cargo.file, completion);
    } else {
      transfers_.fetch_to_file(id, cargo.blob, connection_.board(), cargo.file, completion);
    }
    ++moving_;
  }

  void on_ended(std::size_t index, TransferOutcome outcome, const std::string& problem) {
    --moving_;
    const bool up = direction_ == Direction::up;
    const auto because = [&](const std::string& cause) {
      return fmt::format("cannot {} {}: {}", up ? "upload" : "download", printable(cargo_[index].name), cause);
    };
    switch (outcome) {
      case TransferOutcome::done:
        return;
      case TransferOutcome::interrupted:
        left_.push_back(index);
        last_problem_ = because(printable(problem));
        return;
      case TransferOutcome::missing:
        if (up) throw InputError(because("it changed while it was being sent; submit again once it is whole"));
        return;
      case TransferOutcome::disk_full:
        if (up) throw Refusal(because("the board's disk is full; make room there and submit again"));
        throw Error(because("the disk is full; make room and try again"));
    }
  }

  Connection& connection_;
  const std::vector<Cargo>& cargo_;
  Direction direction_;
  Transfers transfers_;
  std::vector<std::size_t> left_;
  std::size_t moving_ = 0;
  std::string last_problem_;
};

}  // namespace

void upload(Connection& connection, const std::vector<Cargo>& cargo) { Haul(connection, cargo, Direction::up).run(); }

void download(Connection& connection, const std::vector<Cargo>& cargo) {
  Haul(connection, cargo, Direction::down).run();
}

}  // namespace artel
