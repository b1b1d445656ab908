#include "agent/host/board_outages.hpp"

#include <fmt/core.h>

#include "lib/io/log.hpp"
#include "lib/net/start_up.hpp"

namespace artel {
namespace {

/// A connection that was only reset is back by then.
constexpr Duration first_look_after = 1s;
constexpr Duration outage_look_interval = 10s;
/// Of a cause that has not changed.
constexpr Duration reminder_interval = 10min;

}  // namespace

void BoardOutages::on_doubt(const Address& board) {
  const auto [outage, is_new] = outages_.try_emplace(board, *this, board);
  if (is_new) outage->second.next_look.set_after(first_look_after);
}

void BoardOutages::on_heard(const Address& board) {
  const auto outage = outages_.extract(board);
  if (outage && !outage.mapped().cause.empty()) log(LogLevel::info, fmt::format("the board at {} answers", board));
}

void BoardOutages::look(const Address& board, Outage& outage) {
  outage.next_look.set_after(outage_look_interval);
  outage.probe.emplace(loop_, resolver_, parse_address(board), [&outage, board](std::string cause) {
    if (cause == outage.cause && Loop::now() < outage.told + reminder_interval) return;
    log(LogLevel::warning, fmt::format("cannot reach the board at {}: {}{}", board, cause, still_trying_remark));
    outage.cause = std::move(cause);
    outage.told = Loop::now();
  });
}

}  // namespace artel
