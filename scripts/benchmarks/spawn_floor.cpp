// usage: spawn-floor WIDTH < COMMANDS
// The least that running commands can cost: WIDTH threads, each of which spawns the next command and waits for it.
// A command is a line of words with tabs between them, which may end with `>` and a file. At an empty line, all that
// came before must end. Prints the seconds that it all took.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

using Words = std::vector<std::string>;

using Level = std::vector<Words>;

std::vector<Level> read_levels() {
  std::vector<Level> levels(1);
  for (std::string line; std::getline(std::cin, line);) {
    if (line.empty()) {
      levels.emplace_back();
      continue;
    }
    Words& words = levels.back().emplace_back();
    std::istringstream stream(line);
    for (std::string word; std::getline(stream, word, '\t');) words.push_back(word);
  }
  return levels;
}

bool succeeds(Words& words) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (words.size() > 2 && words.end()[-2] == ">") {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, words.back().c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    words.resize(words.size() - 2);
  }
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  const bool has_started =
      !words.empty() && posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  return has_started && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  const int width = argc == 2 ? std::atoi(argv[1]) : 0;
  if (width < 1) {
    std::cerr << "usage: spawn-floor WIDTH < COMMANDS\n";
    return 2;
  }
  std::vector<Level> levels = read_levels();
  std::atomic<std::size_t> failures = 0;

  const auto start = std::chrono::steady_clock::now();
  for (Level& level : levels) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < level.size(); index = next++) failures += !succeeds(level[index]);
    };
    std::vector<std::jthread> others(std::min<std::size_t>(width, level.size()) - (level.empty() ? 0 : 1));
    for (std::jthread& thread : others) thread = std::jthread(work);
    work();
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  if (failures > 0) std::cerr << "spawn-floor: " << failures << " commands failed\n";
  return failures > 0 ? 1 : 0;
}
