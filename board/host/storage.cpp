#include "board/host/storage.hpp"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "board/host/backup_file.hpp"
#include "lib/journal/cached_runs.hpp"

namespace artel {
namespace {

constexpr Duration retry_interval = 1s;
/// A file that no task names may be an upload whose posting is still to come. A submit may take this long.
constexpr Duration stray_kept_for = 24h;

TimePoint to_board_time(std::chrono::system_clock::time_point time) {
  return TimePoint(std::chrono::duration_cast<Duration>(time.time_since_epoch()));
}

}  // namespace

TimePoint wall_time() { return to_board_time(std::chrono::system_clock::now()); }

Storage::Storage(Loop& loop, const std::filesystem::path& folder, std::function<void(BoardEvent)> answer)
    : answer_(std::move(answer)),
      next_write_(loop, [this] { write_spans(); }),
      folder_(folder),
      store_(folder),
      kept_files_(folder),
      budget_(store_, folder),
      database_(folder),
      worker_(loop) {}

Storage::~Storage() { write_spans(); }

void Storage::open() { answer_(database_.open()); }

void Storage::save(SaveSpan span) {
  spans_.push_back(std::move(span));
  if (!writing_) write_soon();
}

void Storage::replace(ReplaceSpans spans) {
  hand_over_spans();
  worker_.submit([this, spans = std::move(spans)] {
    try {
      database_.replace(spans);
    } catch (const Error& error) {
      warn_(error.what());
    }
  });
}

void Storage::save(SaveReputations changed) {
  worker_.submit([this, changed = std::move(changed)] { database_.add(changed); });
  write_soon();
}

void Storage::save(KeepFiles files) {
  worker_.submit([this, files = std::move(files)] { kept_files_.add(files); });
}

void Storage::commit(Commit commit) {
  const bool is_cancellation = commit.record.ending && commit.record.ending->state == TaskStatus::cancelled;
  hand_over_spans();
  worker_.compute([this, commit = std::move(commit)] { return write_record(commit); }, answer_);
  // A cancellation may be left pending, and is then tried again like a span.
  if (is_cancellation) write_soon();
}

void Storage::check(CheckFiles request) {
  auto look = [this, request = std::move(request)]() mutable {
    const auto is_there = [this](const Digest& digest) { return store_.has(digest); };
    return FilesChecked{std::move(request.request), std::ranges::all_of(request.files, is_there)};
  };
  worker_.compute(std::move(look), answer_);
}

void Storage::secure(Secure request, std::function<void(Send)> answer) {
  auto write = [this, request = std::move(request), spans = std::exchange(spans_, {})]() mutable {
    try {
      database_.add(std::move(spans));
      std::erase_if(request.files, [this](const Digest& digest) { return !store_.has(digest); });
      store_.sync(request.files);
      database_.sync();
    } catch (const DiskFull&) {
      request.answer.message = Refused{"the board's disk is full, so what was added may not outlast a restart"};
    } catch (const Error& error) {
      request.answer.message = Refused{fmt::format("the board cannot write to its disk: {}", error.what())};
    }
    return request.answer;
  };
  worker_.compute(std::move(write), [this, answer = std::move(answer)](Send send) {
    if (std::holds_alternative<Refused>(send.message)) write_soon();
    answer(std::move(send));
  });
}

void Storage::load(LoadTask request) {
  hand_over_spans();
  worker_.compute([this, request] { return read_task(request.task); }, answer_);
}

TaskLoaded Storage::read_task(TaskId task) try { return database_.load(task); } catch (const Error& error) {
  warn_(error.what());
  return {.task = task, .damage = Damage::record};
}

void Storage::query(CacheQuery query, std::function<void(Message)> answer) {
  hand_over_spans();
  worker_.compute([this, query = std::move(query)] { return look_up(query); }, std::move(answer));
}

Message Storage::look_up(const CacheQuery& query) try {
  database_.save();
  CachedRuns page = database_.cached_runs(query);
  for (CachedRun& cached_run : page.cached_runs)
    note_parked(cached_run, [this](const Digest& digest) { return store_.has(digest); });
  return page;
} catch (const DiskFull&) {
  return Refused{"the board's disk is full"};
} catch (const Error& error) {
  return Refused{fmt::format("{}; --force does without earlier runs", error.what())};
}

void Storage::sweep(Sweep sweep, std::function<void()> then) {
  hand_over_spans();
  auto job = [this, sweep = std::move(sweep)] {
    to_forget_.insert(sweep.forgotten.begin(), sweep.forgotten.end());
    reusable_.insert(sweep.reusable.begin(), sweep.reusable.end());
    to_settle_.insert(to_settle_.end(), sweep.settlements.begin(), sweep.settlements.end());
    try {
      delete_files(sweep);  // First, since on a full disk even deleting rows needs room.
      store_.remove_unfinished();
      if (!to_forget_.empty() || !to_settle_.empty()) database_.forget(to_forget_, to_settle_, reusable_);
      for (const TaskId task : std::exchange(to_forget_, {})) kept_files_.forget(task);
      to_settle_.clear();
      reusable_.clear();
    } catch (const Error& error) {
      warn_(fmt::format("{}; the next sweep will try again", error.what()));
    }
  };
  worker_.submit(std::move(job), std::move(then));
}

/// False if some record cannot be read.
bool Storage::for_each_file(const std::function<void(TaskId, const Digest&, TimePoint named)>& visit) {
  kept_files_.for_each(visit);
  return database_.for_each_file(visit);
}

void Storage::delete_files(const Sweep& sweep) {
  std::unordered_map<Digest, TimePoint> needed;
  std::unordered_map<Digest, TimePoint> released;
  const auto note = [](auto& times, const Digest& digest, TimePoint time) {
    times[digest] = std::max(times[digest], time);
  };
  for (const Digest& digest : sweep.parked) note(needed, digest, TimePoint::max());
  for (const Release& file : sweep.released) note(released, file.digest, file.time);
  const bool knows_all = for_each_file([&](TaskId task, const Digest& digest, TimePoint named) {
    note(to_forget_.contains(task) ? released : needed, digest, named);
  });

  // What looks like a stray may belong to a damaged record, which a backup could bring back.
  const TimePoint stray_since = knows_all ? wall_time() - stray_kept_for : TimePoint();
  for (const Digest& digest : store_.list()) {
    const auto need = needed.find(digest);
    if (need != needed.end() && !released.contains(digest)) continue;
    const std::optional<FileTime> written = store_.time_of(digest);
    if (!written || to_board_time(*written) > std::max(released[digest], stray_since)) continue;
    if (need == needed.end()) {
      store_.remove(digest);
    } else if (need->second < to_board_time(*written)) {
      // It came again for a task that is now gone, and must not later seem to wait for that posting.
      store_.set_time(digest, FileTime(need->second.time_since_epoch()));
    }
  }
}

void Storage::close() {
  worker_.submit([this, arrived = bytes_arrived_] { budget_.save(arrived); });
}

void Storage::measure(MeasureDisk request) {
  const auto look = [this, request = std::move(request), arrived = std::exchange(bytes_arrived_, 0)] {
    try {
      return budget_.measure(request, arrived, [this](const DiskBudget::FileVisitor& visit) {
        for_each_file([&visit](TaskId task, const Digest& digest, TimePoint /*named*/) { visit(task, digest); });
      });
    } catch (const Error& error) {
      warn_(error.what());
      return DiskMeasured{};
    }
  };
  worker_.compute(look, answer_);
}

void Storage::copy_for_backup(const std::filesystem::path& copy, std::function<void(Message)> answer) {
  hand_over_spans();
  worker_.compute([this, copy] { return make_backup_copy(copy); }, std::move(answer));
}

Message Storage::make_backup_copy(const std::filesystem::path& copy) try {
  database_.copy_into(copy);
  std::unordered_set<Digest> needed;
  database_.for_each_file([&needed](TaskId, const Digest& digest, TimePoint) { needed.insert(digest); });
  std::vector<ListedFile> files;
  for (const Blob& blob : store_.inventory()) files.push_back({blob, needed.contains(blob.digest)});
  complete_backup_copy(copy, folder_, files);
  return BackupState{store_.adopt_directory(list_directory(copy), true).blob};
} catch (const std::runtime_error& error) {
  return Refused{error.what()};
}

void Storage::discard(const Digest& digest) {
  worker_.submit([this, digest] {
    try {
      store_.remove(digest);
    } catch (const Error& error) {
      warn_(error.what());
    }
  });
}

void Storage::hand_over_spans() {
  if (spans_.empty()) return;
  worker_.submit([this, spans = std::exchange(spans_, {})]() mutable { database_.add(std::move(spans)); });
  write_soon();  // A write that is already queued comes too early for these.
}

void Storage::write_soon() {
  if (!next_write_.is_set()) next_write_.set_after({});
}

void Storage::write_spans() {
  writing_ = true;
  auto write = [this, spans = std::exchange(spans_, {})]() mutable {
    try {
      database_.add(std::move(spans));
      database_.save();
      return true;
    } catch (const Error& error) {
      warn_(fmt::format("{}; the journals are kept in memory until they can be written", error.what()));
      return false;
    }
  };
  worker_.compute(std::move(write), [this](bool written) {
    writing_ = false;
    if (!written || !spans_.empty()) next_write_.set_after(written ? Duration() : retry_interval);
  });
}

Committed Storage::write_record(const Commit& commit) {
  Committed committed{.task = commit.record.posting.task};
  try {
    for (const Digest& digest : commit.files) {
      if (!store_.is_intact(digest)) committed.lacking.push_back(digest);
    }
    if (!committed.lacking.empty()) return committed;
    store_.sync(commit.files);
    database_.commit(commit.record, wall_time());
  } catch (const DiskFull& error) {
    warn_(error.what());
    committed.problem = "the board's disk is full";
  } catch (const Error& error) {
    warn_(error.what());
    committed.problem = fmt::format("the board cannot write to its disk: {}", error.what());
  }
  return committed;
}

}  // namespace artel
