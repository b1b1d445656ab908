#include "cli/dry_run.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>

#include "agent/host/probe/outside.hpp"
#include "cli/client.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/parents.hpp"
#include "cli/phrases.hpp"
#include "cli/reuse_reasons.hpp"
#include "lib/base/text.hpp"
#include "lib/client/shipment.hpp"
#include "lib/client/submit.hpp"
#include "lib/journal/cached_runs.hpp"
#include "lib/store/store.hpp"

namespace artel::cli {
namespace {

/// Of one rule and action. Further reasons are counted together.
constexpr std::size_t reasons_shown_max = 5;

/// Plays the part of a task's one member, up to where it would start a command. The local pool's agents would see what
/// this process sees. Those of another are taken to have their files still, and the same programs.
class Rehearsal {
 public:
  Rehearsal(Task task, const Arguments& arguments, const std::vector<std::filesystem::path>& stores,
            EarlierTasks& earlier)
      : is_local_(!arguments.has("--pool")),
        environment_(passed_variables(arguments), false, secrets_of(task)),
        view_(std::make_shared<const Graph>(std::move(task))),
        earlier_(earlier) {
    write(Joined{.agent = "here", .founder = true});
    write(Holds{held_files(stores)});
    const Table<RuleId, bool> all_rules(view_.task().rules.size(), true);
    for (std::vector<SubtaskId> fresh; !(fresh = view_.take_admitted()).empty();) {
      const CheckContexts request{seat, context_query(view_.graph(), view_.lineage(), fresh, all_rules)};
      const auto as_it_was = [](SubtaskId, const Context& context) { return context.outside; };
      write(Confirmed{is_local_ ? probe_.check(request).confirmed : confirm_contexts(request.query, as_it_was)});
    }
  }

  std::vector<Prospect> prospects() {
    std::vector<Prospect> all;
    const Graph& graph = view_.graph();
    for (const SubtaskId subtask : graph.subtasks()) {
      const bool is_shown = graph.is_command(subtask) || graph[subtask].kind == SubtaskKind::placeholder;
      if (!is_shown || view_.lineage().is_skipped(subtask) || !view_.loops().is_reached(graph[subtask].round)) continue;
      auto [action, reason] = foresee(subtask);
      all.push_back({name_of(view_.task(), subtask), view_.task().rule_of(subtask).name, action, std::move(reason)});
    }
    if (const UntilLoop* loop = view_.loops().open()) {
      const std::string name = "the loop over " + loop->variable;
      all.push_back({name, name, Prospect::Action::depends, "on its rounds, and so does all that follows it"});
    }
    return all;
  }

 private:
  static constexpr SeatId seat{1};

  void write(Fact fact) {
    view_.apply(seat, entries_.emplace_back(Entry{.fact = std::move(fact)}));
    view_.take_changes();
  }

  std::vector<Digest> held_files(const std::vector<std::filesystem::path>& folders) const {
    std::vector<Digest> held;
    for (const std::filesystem::path& folder : folders)
      std::ranges::copy(Store(folder).list(), std::back_inserter(held));
    if (is_local_) return held;
    for (const CachedRun& run : view_.task().precedents) {
      for (const Blob& output : run.wrote) held.push_back(output.digest);
      for (const Piece& piece : run.pieces) held.push_back(piece.blob.digest);
    }
    return held;
  }

  std::pair<Prospect::Action, std::string> foresee(SubtaskId subtask) {
    using Action = Prospect::Action;
    const Lineage& lineage = view_.lineage();
    if (view_.graph().is_command(subtask)) {
      if (!lineage.is_needed(subtask))
        return {Action::reuse,
                is_local_ ? "nothing changed" : "nothing changed here; the agents will check their programs and files"};
      if (lineage.fingerprint(subtask)) {
        const bool may_be_outside = is_local_ && !lineage.unconfirmed(subtask).empty();
        const Few<std::uint32_t> marks = may_be_outside ? probe_.marks_of(view_.task(), subtask) : Few<std::uint32_t>();
        return {Action::run, why_not_reused(view_, subtask, earlier_, marks)};
      }
      if (std::string reason = why_never_reused(view_.task(), subtask, earlier_); !reason.empty())
        return {Action::run, std::move(reason)};
    }
    std::set<std::string> rules;
    for (const SubtaskId parent : visible_parents(view_.graph(), subtask)) {
      if (!lineage.has_passed(parent)) rules.insert(view_.task().rule_of(parent).name);
    }
    return {Action::depends, fmt::format("on what comes of {}", abridge({rules.begin(), rules.end()}))};
  }

  bool is_local_;
  Environment environment_;
  OutsideProbe probe_{environment_, std::nullopt};
  std::deque<KeptEntry> entries_;
  View view_;
  EarlierTasks& earlier_;
};

}  // namespace

std::string_view label_of(Prospect::Action action) {
  return std::array{"run", "reuse", "depends"}.at(index_of(action));
}

std::vector<Prospect> foresee(LoadedTask loaded, const Arguments& arguments) {
  std::optional<Client> client;
  if (arguments.has("--pool") || std::filesystem::exists(LocalPool::pool_file(Role::user))) client.emplace(arguments);
  ByteDisplay display;
  const ByteObserver observer = std::bind_front(&ByteDisplay::update, &display);
  const Shipment shipment(loaded.task, loaded.folder, observer);
  if (client && !loaded.task.forced) loaded.task.precedents = find_cached_runs(client->connection(), loaded.task);
  EarlierTasks earlier(client ? &client->connection() : nullptr, loaded.task.name, std::nullopt);
  const std::vector<std::filesystem::path> stores =
      client ? client->local_stores() : std::vector<std::filesystem::path>();
  return Rehearsal(std::move(loaded.task), arguments, stores, earlier).prospects();
}

std::string describe(const std::vector<Prospect>& prospects) {
  struct Line {
    Prospect first;
    std::size_t more = 0;
  };
  std::vector<Line> lines;
  std::map<std::pair<std::string, Prospect::Action>, std::map<std::string, std::size_t>> places;
  std::array<std::size_t, 3> totals{};
  for (Prospect prospect : prospects) {
    ++totals.at(index_of(prospect.action));
    auto& by_reason = places[{prospect.rule, prospect.action}];
    if (by_reason.size() >= reasons_shown_max && !by_reason.contains(prospect.reason))
      prospect.reason = "see --json for the reasons";
    const auto [place, is_new] = by_reason.try_emplace(prospect.reason, lines.size());
    is_new ? lines.push_back({std::move(prospect)}) : void(++lines[place->second].more);
  }
  std::vector<Row> rows;
  rows.reserve(lines.size());
  for (const auto& [first, more] : lines) {
    rows.push_back({printable(first.subtask) + (more > 0 ? fmt::format(" (and {} more)", more) : ""),
                    std::string(label_of(first.action)), printable(first.reason)});
  }
  return fmt::format("{}{} would run, {} would be reused, and {} on what others give\n", tabulate(rows), totals[0],
                     totals[1], fmt::format("{} depend{}", totals[2], totals[2] == 1 ? "s" : ""));
}

}  // namespace artel::cli
