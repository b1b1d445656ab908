#include "lib/report/timeline.hpp"

#include "tests/unit/storm.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

using Drawn = artel::Timeline;

/// A task's timeline, from its board's journals.
struct Drawing {
  Drawing(Cluster& cluster, TaskId task) : event_log(cluster.ledger(task).event_log()) { event_log.draw_on(timeline); }

  std::vector<Drawn::Run> runs(Drawn::Outcome outcome) const {
    std::vector<Drawn::Run> found = timeline.runs();
    std::erase_if(found, [outcome](const Drawn::Run& run) { return run.outcome != outcome; });
    return found;
  }
  const std::string& agent_of(std::uint32_t lane) const { return timeline.lanes()[lane].agent; }

  Drawn timeline;
  EventLog event_log;
};

}  // namespace

TEST_CASE("a timeline shows the run that died with an agent, and the one whose output did") {
  Story story(2);
  Workload workload;
  const SubtaskId first = workload.add("first", {}, {.work = 100ms, .output_bytes = 1'000'000'000});
  workload.add("second", {first}, {.work = 5s});
  story.submit(workload);
  AgentMachine& victim = story.wait_for_start(1);
  story.run_for(2s);
  Drawing live(story, story.task);
  live.event_log.read(story.board.journals(story.task));
  CHECK(live.runs(Drawn::Outcome::done).size() == 1);
  CHECK(live.runs(Drawn::Outcome::running).size() == 1);

  story.kill(victim);
  story.finish();
  Drawing later(story, story.task);
  for (Drawing* drawing : {&live, &later}) {
    drawing->event_log.read(story.board.journals(story.task));
    const auto lost = drawing->runs(Drawn::Outcome::lost);
    const auto superseded = drawing->runs(Drawn::Outcome::superseded);
    REQUIRE(lost.size() == 1);
    REQUIRE(superseded.size() == 1);
    CHECK(drawing->agent_of(lost[0].lane) == victim.name);
    CHECK(lost[0].end == story.events("lost").at(0).time);
    CHECK(superseded[0].superseded_at == lost[0].end);
    CHECK(superseded[0].reason == "its outputs were lost");
    CHECK(drawing->runs(Drawn::Outcome::done).size() == 2);
  }
}

TEST_CASE("whatever the faults, a done task's timeline has one run that counts for each subtask") {
  std::size_t wasted = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    Storm storm(seed);
    storm.heal();
    storm.run_to_the_end();
    if (storm.ledger(storm.task).ending->state != TaskStatus::done) continue;

    Drawing drawing(storm, storm.task);
    for (const Span& span : storm.board.journals(storm.task)) drawing.event_log.read({&span, 1});
    std::set<SubtaskKey> counted;
    for (const Drawn::Run& run : drawing.runs(Drawn::Outcome::done)) {
      if (drawing.event_log.view().graph().find(run.subtask)) CHECK(counted.insert(run.subtask).second);
    }
    CHECK(counted.size() == drawing.event_log.progress({}, true).done);
    wasted += static_cast<std::size_t>(std::ranges::count_if(drawing.timeline.runs(), &Drawn::Run::is_wasted));
  }
  CHECK(wasted > 0);
}

}  // namespace artel::sim
