#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/doctor/checks.hpp"
#include "cli/node_facts.hpp"
#include "cli/phrases.hpp"
#include "lib/base/release.hpp"
#include "lib/base/text.hpp"
#include "lib/io/user_cache.hpp"
#include "lib/net/messenger.hpp"
#include "lib/net/port_probe.hpp"

namespace artel::cli {
namespace {

using enum Check::State;

constexpr Duration dial_patience = 3s;
constexpr std::size_t agents_dialled_max = 128;
/// A heartbeat should hold so many round trips.
constexpr int round_trips_per_beat = 2;

class WayChecker {
 public:
  WayChecker(const Pool& pool, const std::filesystem::path& dir)
      : listed_(pool.boards),
        messenger_(
            loop_, pool,
            {.on_received = std::bind_front(&WayChecker::on_received, this),
             .on_closed = [this](const Closed& closed) { closed_.insert(closed.address); },
             .on_denied = [this](const Address& peer, const std::string& reason) { denials_[peer] = reason; },
             .on_connected = [this](const Address& peer, const Messenger::Callee& callee) { met_[peer] = callee; }}) {
    messenger_.recall_board_changes_from(dir);
    messenger_.recall_board_changes_from(user_cache_folder());
  }

  WayChecks run() {
    for (std::vector<Address> asked; asked != boards();) ask(asked = boards());
    for (const Address& board : boards()) check_board(board);
    compare_boards();
    if (boards() != listed_) {
      add(warning, "pool file",
          fmt::format("the pool's boards are now {}; get a fresh copy of the file", fmt::join(boards(), ", ")));
    }
    if (!answered_.empty()) check_agents();
    return {std::move(checks_), std::ranges::any_of(boards(), [this](auto& board) { return met_.contains(board); })};
  }

 private:
  const std::vector<Address>& boards() const { return messenger_.pool().boards; }
  void add(Check::State state, std::string subject, std::string detail) {
    checks_.push_back({state, std::move(subject), std::move(detail)});
  }

  void on_received(Received received) {
    auto* directory = std::get_if<Directory>(&received.message);
    if (directory == nullptr) return;
    answered_.insert(received.from);
    for (AgentInfo& agent : directory->agents) agents_.try_emplace({agent.name, agent.address}, std::move(agent));
  }

  void ask(const std::vector<Address>& asked) {
    const bool may_ask = messenger_.pool().own.role != Role::volunteer;
    for (const Address& board : asked) may_ask ? messenger_.send(board, WhoIsThere{}) : messenger_.dial(board);
    loop_.run_for(dial_patience, [&] {
      return std::ranges::all_of(asked, [&](const Address& board) {
        return closed_.contains(board) || (may_ask ? answered_.contains(board) : met_.contains(board));
      });
    });
  }

  void check_board(const Address& board) {
    const std::string subject = "board " + board;
    if (denials_.contains(board)) return add(problem, subject, denials_.at(board));
    if (!met_.contains(board)) {
      std::optional<std::string> cause;
      const PortProbe probe(loop_, messenger_.resolver(), parse_address(board),
                            [&cause](std::string found) { cause = std::move(found); });
      loop_.run_until([&cause] { return cause.has_value(); });
      return add(problem, subject, cause.value_or(""));
    }
    const auto& [node, release, timing, round_trip] = met_.at(board);
    const std::string facts =
        fmt::format("release {}, round trip {}, heartbeat {}, patience {}", release, format_duration(round_trip),
                    format_duration(timing.heartbeat), timing.patience);
    if (round_trip * round_trips_per_beat > timing.heartbeat)
      return add(warning, subject, facts + "; give the boards a longer --heartbeat, or agents here will be lost");
    if (release != own_release()) return add(warning, subject, facts + "; run one release everywhere");
    add(ok, subject, facts);
  }

  void compare_boards() {
    const auto differs = [this](const auto& board) { return board.second.timing != met_.begin()->second.timing; };
    if (std::ranges::any_of(met_, differs))
      add(problem, "boards", "agents follow whichever they met last; give all the same --heartbeat and --patience");
  }

  void check_agents() {
    if (agents_.empty())
      return add(warning, "agents", "none is in the pool; start one with `artel agent` or `artel launch`");
    std::vector<const AgentInfo*> dialled;
    for (const auto& [key, agent] : agents_) {
      if (dialled.size() < agents_dialled_max && !parse_endpoints(agent.address).places.empty())
        dialled.push_back(&agent);
    }
    for (const AgentInfo* agent : dialled) messenger_.dial(agent->address);
    const auto is_met = [this](const AgentInfo* agent) { return met_.contains(agent->address); };
    loop_.run_for(dial_patience, [&] { return std::ranges::all_of(dialled, is_met); });
    add(ok, "agents",
        fmt::format("{} in the pool; this machine can dial {} of the {} that it tried", agents_.size(),
                    std::ranges::count_if(dialled, is_met), dialled.size()));
    for (const AgentInfo* agent : dialled) {
      if (is_met(agent)) continue;
      add(warning, "agent " + agent->name,
          fmt::format(
              "cannot dial {}; unless it can dial this machine, a board relays their files. To spare the board, "
              "open a port there and give it --listen or --advertise",
              agent->address.substr(0, agent->address.rfind('/'))));
    }
    check_what_agents_say();
  }

  void check_what_agents_say() {
    std::map<std::string, std::size_t> namesakes;
    for (const auto& [key, agent] : agents_) {
      const std::string subject = "agent " + agent.name;
      if (++namesakes[agent.name] == 2)
        add(warning, subject,
            "several have this name, so reports and `drain` cannot tell them apart; give each a --name");
      if (agent.disk_full) add(warning, subject, why_no_cores(agent) + "; make room in its --dir");
      if (agent.release != own_release())
        add(warning, subject, fmt::format("release {}; run one release everywhere", agent.release));
    }
  }

  std::vector<Address> listed_;
  Loop loop_;
  Messenger messenger_;
  std::map<Address, Messenger::Callee> met_;
  std::map<Address, std::string> denials_;
  std::set<Address> closed_;
  std::set<Address> answered_;
  std::map<std::pair<std::string, Address>, AgentInfo> agents_;
  std::vector<Check> checks_;
};

}  // namespace

WayChecks check_ways(const Pool& pool, const std::filesystem::path& dir) { return WayChecker(pool, dir).run(); }

}  // namespace artel::cli
