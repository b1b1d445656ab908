#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

Workload preferring(const std::string& tag, Workload workload) {
  for (Rule& rule : workload.task.rules) rule.prefer = Resources{.cores = 0, .tags = {tag}};
  return workload;
}

std::string order_of(const std::vector<Fit>& fits, const std::vector<Candidate>& candidates) {
  std::string order;
  for (const Fit& fit : fits) order += candidates[fit.candidate].name;
  return order;
}

}  // namespace

TEST_CASE("fit weighs the distance from the wish against the load") {
  const Resources small{.cores = 4};
  const Resources near{.cores = 12};
  const Resources exact{.cores = 16};
  const Resources tiny{.cores = 1};
  const Load idle;
  const Load busy{.levels = {90, 90}};
  const std::vector<Candidate> nodes{
      {"s", &small, &idle}, {"n", &near, &idle}, {"e", &exact, &busy}, {"t", &tiny, &idle}};
  const std::vector<Fit> fits = rank_by_fit({.cores = 2}, Resources{.cores = 16}, nodes);
  REQUIRE(order_of(fits, nodes) == "nes");
  CHECK(fits[0].score() == doctest::Approx(0.01 * (0.01 + (4.0 / 12))));
  CHECK(fits[1].score() == doctest::Approx((0.4 + 0.01) * 0.01));
}

TEST_CASE("a metric that goes with slowdown comes to weigh most") {
  LoadIndex index;
  Random random(1);
  for (int run = 0; run < 100; ++run) {
    CHECK(index.load().weights.empty() == (run <= 10));
    const double disk = random.fraction();
    index.set(Metric::disk, disk);
    index.set(Metric::cpu, random.fraction());
    index.observe(1 + disk);
  }
  const Resources node;
  Load disk_bound{.levels = {0, 0, 90}};
  const Load cpu_bound{.levels = {90, 90, 0}};
  const std::vector<Candidate> nodes{{"d", &node, &disk_bound}, {"c", &node, &cpu_bound}};
  CHECK(order_of(rank_by_fit({}, std::nullopt, nodes), nodes) == "dc");
  disk_bound.weights = index.load().weights;
  CHECK(order_of(rank_by_fit({}, std::nullopt, nodes), nodes) == "cd");
}

TEST_CASE("the best-fitting agents found and join, with no delay, and the others are not troubled") {
  Story story(10);
  story.start_agents(2, {.tags = {"ssd"}});
  story.run_for(1s);
  std::size_t applications = 0;
  story.world.network.filter = [&](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    applications += std::holds_alternative<Admission>(message) ? 1 : 0;
    return true;
  };
  story.submit(preferring("ssd", bag(2, {})));
  CHECK(story.finish().elapsed < 1030ms);
  CHECK(story.runs_on(story.agents[10]) + story.runs_on(story.agents[11]) == 2);
  CHECK(applications == 2);
}

TEST_CASE("a best-fitting agent that is frozen holds a task up for a moment only") {
  Story story(1);
  story.start_agents(1, {.tags = {"ssd"}});
  story.run_for(1s);
  story.note_fault();
  story.agents[1].pause();
  story.submit(preferring("ssd", bag(1, {})));
  story.run_for(80ms);
  CHECK(story.runs_on(story.agents[0]) == 1);
}

TEST_CASE("a preference breaks a tie in the plan") {
  for (const std::string tag : {"left", "right"}) {
    Story story(1, {.tags = {"left"}});
    story.start_agents(1, {.tags = {"right"}});
    Workload workload = bag(2, {});
    workload.add("gather", {SubtaskId{0}, SubtaskId{1}});
    workload.task.rules.back().prefer = Resources{.cores = 0, .tags = {tag}};
    story.submit(std::move(workload));
    story.finish();
    CHECK(story.agent(story.runs(2).front().agent).resources.tags.front() == tag);
  }
}

}  // namespace artel::sim
