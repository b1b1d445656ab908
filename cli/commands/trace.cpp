#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/client/timeline_follower.hpp"
#include "lib/store/files.hpp"

namespace artel::cli {
namespace {

/// Writes Chrome's trace-event format. The task is process 1, and each agent a process after it. Slices of one thread
/// may not overlap, so an agent has a thread for each run, and for each transfer, that it had at once.
class TraceWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  TraceWriter(const TimelineFollower& follower, Sink sink)
      : follower_(follower), timeline_(follower.timeline()), sink_(std::move(sink)) {}

  void write(const Summary& summary) {
    text_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
    name("process_name", task_process, 0, fmt::format("task {} ({})", summary.name, to_string(summary.task)));
    write_marks();
    write_lanes();
    write_runs(summary.elapsed);
    write_transfers();
    sink_(text_ + "\n]}\n");
  }

 private:
  static constexpr std::size_t task_process = 1;
  static constexpr std::size_t buffer_bytes = std::size_t{1} << 16U;

  static std::size_t process_of(std::size_t lane) { return task_process + 1 + lane; }

  void add(const Json& event) {
    text_.append(std::exchange(separator_, ",\n")).append(dump(event));
    if (text_.size() > buffer_bytes) sink_(std::exchange(text_, {}));
  }

  void name(const char* kind, std::size_t process, std::size_t thread, const std::string& text) {
    add({{"ph", "M"}, {"name", kind}, {"pid", process}, {"tid", thread}, {"args", {{"name", text}}}});
  }

  /// Viewers take a thread's number to be the same thread in every process, so none comes twice.
  std::size_t new_thread(std::size_t process, const std::string& text) {
    name("thread_name", process, ++threads_, text);
    return threads_;
  }

  void slice(std::size_t lane, std::size_t thread, Duration start, Duration end, const char* category,
             const std::string& text, Json arguments) {
    add({{"ph", "X"},
         {"name", text},
         {"cat", category},
         {"pid", process_of(lane)},
         {"tid", thread},
         {"ts", start.count()},
         {"dur", std::max<Duration>(end - start, {}).count()},
         {"args", std::move(arguments)}});
  }

  void write_marks() {
    const std::size_t thread = new_thread(task_process, "events");
    for (const TaskEvent& mark : timeline_.marks()) {
      Json arguments{{"agent", mark.agent}, {"subtask", mark.subtask}, {"reason", mark.reason}};
      if (mark.event == "reshuffled") arguments["moved"] = describe(mark.moved);
      add({{"ph", "i"},
           {"name", mark.event},
           {"cat", "event"},
           {"s", "t"},
           {"pid", task_process},
           {"tid", thread},
           {"ts", mark.time.count()},
           {"args", std::move(arguments)}});
    }
  }

  void write_lanes() {
    for (const Timeline::Lane& lane : timeline_.lanes()) {
      const std::size_t process = process_of(first_threads_.size());
      name("process_name", process, 0, lane.agent);
      first_threads_.push_back(threads_ + 1);
      for (std::uint32_t row = 1; row <= lane.rows; ++row) new_thread(process, fmt::format("run {}", row));
    }
    for (const Timeline::Step& step : timeline_.steps()) {
      add({{"ph", "C"},
           {"name", "cores"},
           {"pid", process_of(step.lane)},
           {"ts", step.time.count()},
           {"args", {{"held", step.cores}}}});
    }
  }

  void write_runs(Duration now) {
    const Graph& graph = follower_.follower().view().graph();
    for (const Timeline::Run& run : timeline_.runs()) {
      const std::optional<SubtaskId> subtask = graph.find(run.subtask);
      if (!subtask) continue;
      slice(run.lane, first_threads_[run.lane] + run.row, run.start, run.end.value_or(now),
            run.is_wasted() ? "wasted" : "run", name_of(graph.task(), *subtask),
            {{"outcome", to_string(run.outcome)}, {"reason", run.reason}});
    }
  }

  void write_transfers() {
    struct Thread {
      std::size_t number = 0;
      Duration free_at{};
    };
    std::vector<std::vector<Thread>> lanes(timeline_.lanes().size());
    std::vector<Timeline::Transfer> transfers = timeline_.transfers();
    std::ranges::stable_sort(transfers, {}, &Timeline::Transfer::start);
    for (const Timeline::Transfer& transfer : transfers) {
      std::vector<Thread>& threads = lanes[transfer.lane];
      auto thread = std::ranges::find_if(threads, [&](const Thread& one) { return one.free_at <= transfer.start; });
      if (thread == threads.end()) {
        const std::string text = fmt::format("transfer {}", threads.size() + 1);
        thread = threads.insert(thread, {new_thread(process_of(transfer.lane), text)});
      }
      thread->free_at = transfer.end;
      const Timeline::Content& content = timeline_.content_of(transfer);
      slice(transfer.lane, thread->number, transfer.start, transfer.end, "transfer",
            content.path.empty() ? "a file" : content.path,
            {{"from", follower_.source_of(transfer)}, {"bytes", content.size}});
    }
  }

  const TimelineFollower& follower_;
  const Timeline& timeline_;
  Sink sink_;
  std::string text_;
  const char* separator_ = "\n";
  std::size_t threads_ = 1'000'000;  // Above the processes' numbers, which stand for their main threads.
  std::vector<std::size_t> first_threads_;
};

ExitCode trace(const Arguments& arguments) {
  const std::optional<std::string> file = arguments.text("--output");
  Client client(arguments);
  TimelineFollower follower(client.connection(), find_task(client.connection(), arguments.required("ID")));
  while (!follower.follower().is_caught_up()) follower.read(Follower::Patience::none);
  const Summary summary = follower.follower().status().summary;
  if (!file || *file == "-") {
    TraceWriter(follower, print).write(summary);
    return ExitCode::success;
  }
  std::ofstream stream(*file, std::ios::binary);
  if (stream) TraceWriter(follower, [&stream](std::string_view text) { stream << text; }).write(summary);
  if (!stream.flush()) fail_to("write", *file, errno);
  note(fmt::format("{} in {}; open it in Perfetto", counted(follower.timeline().runs().size(), "run"),
                   printable(*file)));
  return ExitCode::success;
}

}  // namespace

Subcommand trace_command() {
  return {"trace",
          "Write a task's timeline as Chrome trace-event JSON, for Perfetto",
          "artel trace last -o trace.json",
          {id_option(), {"--output", "FILE", "Where it goes (default: stdout)", "-o"}},
          trace};
}

}  // namespace artel::cli
