#include "lib/client/submit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/client/shipment.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/journal/cached_runs.hpp"
#include "lib/market/terms.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/seal.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"
#include "lib/wire/codec.hpp"
#include "lib/wire/posting.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t cached_runs_searched_min = 500'000;
constexpr std::size_t cached_runs_searched_per_subtask = 4;
/// Each takes a round trip.
constexpr std::size_t rules_sized_max = 1000;

FileTransfer spool_task(const Task& task, TemporaryFolder& scratch) {
  const std::string bytes = encode(task);
  if (bytes.size() > task_bytes_max) {
    throw InputError(fmt::format("the expanded task takes {}, and the limit is {}; split it", format_size(bytes.size()),
                                 format_size(task_bytes_max)));
  }
  const fs::path file = scratch.new_path();
  NewFile copy(file, false);
  copy.write(bytes);
  copy.keep();
  return {{digest_of(bytes), bytes.size()}, file, "the task"};
}

/// The market prices by estimates, and counts transfers. A rule gets the sizes of its median run in the pool, and that
/// run's time if it has no estimate.
void learn_estimates(Connection& connection, Task& task) {
  for (std::size_t asked = 0; const RuleId id : rules_in_use(task)) {
    Rule& rule = task.rules[id];
    if (rule.estimate && ++asked > rules_sized_max) continue;
    std::vector<CachedRun> runs = connection.ask<CachedRuns>(CacheQuery{{signature_of(task, id)}}).cached_runs;
    if (runs.empty() && !rule.estimate) break;
    if (runs.empty()) continue;
    std::ranges::sort(runs, {}, &CachedRun::duration);
    const CachedRun& median = runs[runs.size() / 2];
    rule.estimate = rule.estimate.value_or(median.duration);
    for (const Blob& output : median.wrote) rule.output_bytes += output.size / median.wrote.size();
  }
  if (const std::string flaw = market::why_unquotable(task); !flaw.empty()) throw InputError(flaw);
}

TaskId draw_id() { return TaskId{std::max<std::uint64_t>(random_number(), 1)}; }

}  // namespace

/// A long history of the same commands must not slow every submit, so only its newest part is searched.
std::vector<CachedRun> find_cached_runs(Connection& connection, const Task& task) {
  CacheQuery question;
  for (const RuleId rule : task.rules.ids()) {
    if (task.rules[rule].cache) question.rules.push_back(signature_of(task, rule));
  }
  const std::size_t enough = cached_runs_searched_min + (cached_runs_searched_per_subtask * task.subtasks.size());
  std::vector<CachedRun> found;
  do {
    CachedRuns page = connection.ask<CachedRuns>(question);
    std::ranges::move(page.cached_runs, std::back_inserter(found));
    question.from = page.next;
  } while (question.from && found.size() < enough);
  return select_cached_runs(task, std::move(found));
}

Submission ship(Connection& connection, Task task, const fs::path& folder) {
  if (task.budget) learn_estimates(connection, task);
  Shipment shipment(task, folder, connection.on_bytes);
  std::vector<FileTransfer> transfer = shipment.transfers();
  TemporaryFolder scratch;
  std::vector<Blob> files;
  files.reserve(transfer.size());
  for (const FileTransfer& item : transfer) files.push_back(item.blob);
  if (!task.forced) task.precedents = find_cached_runs(connection, task);
  transfer.push_back(spool_task(task, scratch));
  try {
    upload(connection, transfer);
  } catch (const InputError&) {
    shipment.require_unchanged();  // It can name the file in a directory.
    shipment.distrust();
    throw;
  }
  shipment.require_unchanged();

  const auto graph = std::make_shared<const Graph>(std::move(task));
  Posting posting = posting_for(draw_id(), *graph, transfer.back().blob);
  posting.seal = seal_task(connection.messenger().pool(), posting.task, posting.graph.digest);
  return {graph, std::move(posting), std::move(files)};
}

Summary post(Connection& connection, const Submission& submission) {
  std::map<BoardNumber, ListCursor> cursors;
  const auto with_home = [&](BoardNumber home) {
    const std::uint64_t list = index_of(submission.posting.task);
    Post request{submission.posting, next_part(submission.files, list, cursors[home], part_bytes_default)};
    request.posting.home = connection.place_of(home);
    return Message(std::move(request));
  };
  Accepted accepted;
  while ((accepted = connection.ask<Accepted>(with_home)).files) cursors[connection.board_number()] = *accepted.files;
  const Summary& posted = accepted.summary;
  // The others copy a posting of several parts from its home.
  if (cursors[connection.board_number()].count == 0) {
    Message request = with_home(connection.board_number());
    std::get<Post>(request).posting.home = posted.home;
    connection.tell_the_others(request);
  }
  return posted;
}

}  // namespace artel
