#include <doctest/doctest.h>

#include "agent/agent.hpp"

namespace artel {

TEST_CASE("an idle agent wakes only to report, and still gives up on a silent board") {
  Agent agent(AgentConfig{.name = "ann", .boards = {"board"}});
  TimePoint wake;
  int reports = 0;
  int hang_ups = 0;
  const auto handle = [&](AgentEvent event) {
    for (const AgentEffect& effect : agent.handle(std::move(event), wake)) {
      if (const auto* timer = std::get_if<WakeAt>(&effect)) wake = timer->time;
      reports += static_cast<int>(std::holds_alternative<Send>(effect));
      hang_ups += static_cast<int>(std::holds_alternative<HangUp>(effect));
    }
  };
  handle(Booted{});
  while (wake < TimePoint(6s)) handle(Woken{});

  for (hang_ups = 0; wake < TimePoint(30s);) {
    const TimePoint woken = wake;
    reports = 0;
    handle(Woken{});
    CHECK(reports > 0);
    CHECK(wake - woken == 2s);
  }
  CHECK(hang_ups == 8);  // Once in 3 s.
}

}  // namespace artel
