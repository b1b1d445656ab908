#include "lib/client/log_reader.hpp"

#include <algorithm>
#include <limits>

namespace artel {
namespace {

constexpr std::size_t bookmarks_per_request_max = 1000;
/// After an outage, a run's receipt can come before the end of its log.
constexpr Duration rest_of_line_awaited = 5s;

}  // namespace

LogReader::LogReader(Connection& connection, TaskId task, const View& view, const Selection& selection, Show show)
    : LogReader(connection, task, view, std::bind_front(&Selection::contains, &selection),
                std::numeric_limits<std::uint64_t>::max(), std::move(show)) {}

LogReader::LogReader(Connection& connection, TaskId task, const View& view, Filter is_wanted, std::uint64_t tail_bytes,
                     Show show)
    : connection_(connection),
      task_(task),
      view_(view),
      is_wanted_(std::move(is_wanted)),
      tail_bytes_(tail_bytes),
      show_(std::move(show)) {}

bool LogReader::read_while(const std::function<bool()>& goes_on, bool is_final) {
  const BoardNumber usual = connection_.board_number();
  list_news();
  const std::vector<Chosen> chosen = choose();
  std::span rest(chosen);
  while (!rest.empty()) {
    const std::vector<std::vector<Excerpt>> logs = fetch(rest);
    for (std::size_t index = 0; index < logs.size(); ++index) show(rest[index], logs[index], is_final);
    rest = rest.subspan(logs.size());
    if (!goes_on()) break;
  }
  connection_.turn_to(usual);
  return rest.empty();
}

void LogReader::list_news() {
  for (const BoardNumber board : connection_.boards_in(Connection::Audience::present)) {
    while (list_page(board)) {
    }
  }
}

/// Returns whether there is more.
bool LogReader::list_page(BoardNumber board) {
  connection_.turn_to(board);
  auto list = connection_.ask<LogList>([this](BoardNumber asked) { return ListLogs{task_, revisions_[asked]}; });
  const BoardNumber answered = connection_.board_number();
  revisions_[answered] = list.revision;
  for (ListedLog& listed : list.logs) {
    Source& source = sources_[listed.name];
    if (std::pair(listed.size, listed.kept) <= std::pair(source.listed.size, source.listed.kept)) continue;
    unfinished_.insert(listed.name);
    source.listed = std::move(listed);
    source.board = answered;
  }
  return list.more;
}

std::vector<LogReader::Chosen> LogReader::choose() {
  std::vector<Chosen> chosen;
  std::erase_if(unfinished_, [&](const LogName& log) {
    const std::optional<SubtaskId> subtask = view_.graph().find(log.subtask);
    if (!subtask) return false;  // The graph may yet grow to have it.
    if (!is_wanted_(*subtask)) return true;
    chosen.push_back({*subtask, &sources_.at(log)});
    return false;
  });
  std::ranges::stable_sort(chosen, {}, &Chosen::subtask);
  return chosen;
}

std::vector<std::vector<Excerpt>> LogReader::fetch(std::span<const Chosen> chosen) {
  const Source& first = *chosen.front().source;
  const auto has_news = [](const Chosen& log) { return log.source->shown < log.source->listed.size; };
  if (!has_news(chosen.front())) return {{}};

  ReadLogs request{task_};
  for (const Chosen& log : chosen.first(std::min(chosen.size(), bookmarks_per_request_max))) {
    if (log.source->board != first.board) break;
    request.bookmarks.push_back({log.source->listed.name, next_offset(*log.source)});
  }
  connection_.turn_to(first.board);
  LogPage page = connection_.ask<LogPage>(request);
  page.logs.resize(std::clamp<std::size_t>(page.logs.size(), 1, request.bookmarks.size()));
  return std::move(page.logs);
}

void LogReader::show(const Chosen& chosen, const std::vector<Excerpt>& excerpts, bool is_final) {
  Source& source = *chosen.source;
  const LogName& log = source.listed.name;
  const std::set<Claim> attempts = attempts_of(chosen.subtask, log.subtask);
  LogChunk chunk{.log = log,
                 .subtask = name_of(view_.task(), chosen.subtask),
                 .agent = source.listed.agent,
                 .attempt = static_cast<std::size_t>(std::distance(attempts.begin(), attempts.upper_bound(log.claim))),
                 .attempts = attempts.size()};
  has_found_any_ = true;
  for (const Excerpt& excerpt : excerpts) {
    if (excerpt.end() <= next_offset(source)) continue;
    const std::uint64_t from = std::max(next_offset(source), excerpt.offset);
    chunk.cut = from - source.shown;
    chunk.bytes = std::string_view(excerpt.bytes).substr(from - excerpt.offset);
    source.shown = excerpt.end();
    source.in_mid_line_since = excerpt.bytes.ends_with('\n') ? std::nullopt : std::optional(Loop::now());
    show_(chunk);
  }

  const auto is_of_this_run = [&log](const SignedReceipt& receipt) { return receipt->claim == log.claim; };
  if (!is_final && std::ranges::none_of(view_.lineage().receipts(chosen.subtask), is_of_this_run)) return;
  if (!is_final && source.in_mid_line_since && Loop::now() < *source.in_mid_line_since + rest_of_line_awaited) return;
  chunk.cut = 0;
  chunk.bytes = {};
  chunk.is_last = true;
  show_(chunk);
  unfinished_.erase(log);
}

std::uint64_t LogReader::next_offset(const Source& source) const {
  return std::max(source.shown, source.listed.size - std::min(source.listed.size, tail_bytes_));
}

/// The runs that ended or printed. A later one has a higher claim.
std::set<Claim> LogReader::attempts_of(SubtaskId subtask, SubtaskKey key) const {
  std::set<Claim> claims;
  for (const SignedReceipt& receipt : view_.lineage().receipts(subtask)) {
    if (!receipt.is_cached_run() && !receipt->reissued) claims.insert(receipt->claim);
  }
  for (auto log = sources_.lower_bound({key}); log != sources_.end() && log->first.subtask == key; ++log) {
    claims.insert(log->first.claim);
  }
  return claims;
}

}  // namespace artel
