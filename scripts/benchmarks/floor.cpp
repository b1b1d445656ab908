// usage: spawn-floor WIDTH < COMMANDS
// The least that running commands can cost: WIDTH threads, each of which spawns the next command and waits for it.
// A command is a line of words with tabs between them. Prints the seconds that it all took.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

std::vector<Words> read_commands() {
  std::vector<Words> commands;
  for (std::string line; std::getline(std::cin, line);) {
    Words& words = commands.emplace_back();
    std::istringstream stream(line);
    for (std::string word; std::getline(stream, word, '\t');) words.push_back(word);
  }
  return commands;
}

bool succeeds(Words& words) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return !words.empty() && posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  const int width = argc == 2 ? std::atoi(argv[1]) : 0;
  if (width < 1) {
    std::cerr << "usage: spawn-floor WIDTH < COMMANDS\n";
    return 2;
  }
  std::vector<Words> commands = read_commands();
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> failures = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < commands.size(); index = next++) failures += !succeeds(commands[index]);
  };

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads(width);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  if (failures > 0) std::cerr << "spawn-floor: " << failures << " commands failed\n";
  return failures > 0 ? 1 : 0;
}
