#include "tests/unit/core/story.hpp"

namespace artel::sim {

TEST_CASE("results that a power cut damaged on the board are uploaded again") {
  Story story(2);
  story.submit(bag(20, {}));
  story.run_for(8500ms);
  story.note_fault();
  story.board.crash(true);
  REQUIRE_FALSE(story.board.disk.damaged.empty());
  story.board.start();
  for (const ResultFile& result : story.finish().manifest) CHECK(story.board.disk.read(result.blob.digest));
  CHECK(story.runs() == 20);
}

}  // namespace artel::sim
