#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <span>
#include <string_view>

#include "sim/soak/schedule.hpp"

namespace {

constexpr std::string_view usage = R"(usage: artel-soak [--from N] [--count N] [--step N] [--trace] [--keep-going]
Runs the random fault schedules numbered from N (1), as many as --count says (1000), and stops at the first that
breaks a promise, unless it is to keep going. --step leaves out numbers: from 1 in steps of 50, they have long loops.
--trace tells all that happens in each.
)";

struct Options {
  std::uint64_t from = 1;
  std::uint64_t count = 1000;
  std::uint64_t step = 1;
  bool trace = false;
  bool keep_going = false;
};

std::optional<Options> parse(std::span<char*> arguments) {
  Options options;
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::string_view flag = arguments[index];
    if (flag == "--trace" || flag == "--keep-going") {
      (flag == "--trace" ? options.trace : options.keep_going) = true;
      continue;
    }
    if ((flag != "--from" && flag != "--count" && flag != "--step") || ++index == arguments.size()) return std::nullopt;
    const std::string_view value = arguments[index];
    const auto [end, error] = std::from_chars(value.begin(), value.end(),
                                              flag == "--from"    ? options.from
                                              : flag == "--count" ? options.count
                                                                  : options.step);
    if (error != std::errc{} || end != value.end()) return std::nullopt;
  }
  return options;
}

std::string replay_advice;  // Made ahead, because a failed assertion must be able to print it.

void print_replay_advice(int /*signal*/) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, replay_advice.data(), replay_advice.size());
}

void print_line(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<Options> options = parse({argv, static_cast<std::size_t>(argc)});
  if (!options) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  std::signal(SIGABRT, print_replay_advice);

  std::size_t broken = 0;
  std::size_t subtasks = 0;
  std::size_t runs = 0;
  std::size_t awards = 0;
  std::size_t resales = 0;
  std::uint64_t checksum = 0;
  for (std::uint64_t done = 0; done < options->count; ++done) {
    const std::uint64_t seed = options->from + (done * options->step);
    replay_advice = fmt::format("replay it with: {} --from {} --count 1 --trace\n", argv[0], seed);
    const artel::sim::Verdict verdict = artel::sim::run_schedule(seed, options->trace ? print_line : nullptr);
    if (verdict.violation) {
      fmt::print(stderr, "schedule {} breaks {}\n{}", seed, *verdict.violation, replay_advice);
      if (!options->keep_going) return 1;
      ++broken;
    }
    subtasks += verdict.subtasks;
    runs += verdict.runs;
    awards += verdict.awards;
    resales += verdict.resales;
    checksum += verdict.checksum;
  }
  if (broken > 0) return 1;
  fmt::print(
      "{} schedules from {} kept every promise ({} runs of {} subtasks; {} awards, {} of them not a task's first)\n",
      options->count, options->from, runs, subtasks, awards, resales);
  fmt::print("checksum of all that happened: {:016x}\n", checksum);
}
