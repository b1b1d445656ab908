#include <functional>
#include <map>

#include "lib/base/random.hpp"
#include "tests/unit/lib/task/growing.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

Task grown(const Task& posted, const Contents& contents) {
  Task task = grow_task(posted, contents);
  REQUIRE_NOTHROW(validate(task));
  return task;
}

std::string growth_error(const Task& posted, const Contents& contents) {
  try {
    grow_task(posted, contents);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

const std::string split_and_merge = R"(
subtasks:
  merge: {run: x, inputs: "done/*.out", outputs: all}
  work: {run: x, foreach: chunks/$c.in, inputs: chunks/$c.in, outputs: done/$c.out}
  split: {run: x, outputs: chunks/}
  list: {run: x, inputs: "chunks/*.in"}
)";

TEST_CASE("a placeholder gives way to a subtask for each file in the directory") {
  Task posted = Project().load(split_and_merge);
  CHECK(names(posted) == "split work? merge list");
  CHECK(inputs(posted, "work?") == "chunks/");
  CHECK(waits(posted, "merge") == "work?");
  CHECK(paths(posted, posted.results) == "all");
  CHECK(names(grown(posted, {})) == names(posted));

  posted.fail_fast = posted.forced = true;
  posted.budget = 3;
  posted.precedents.push_back({.signature = {7}});
  const Task task = grown(posted, {{"chunks/", {"chunks/*.in", "chunks/a b.in", "chunks/note"}}});
  CHECK(names(task) == "split work[*] work[a b] merge list");
  CHECK(inputs(task, "work[*]") == "chunks/*.in");
  CHECK(inputs(task, "merge") == "done/*.out done/a b.out");
  CHECK(inputs(task, "list") == "chunks/");
  CHECK(waits(task, "merge").empty());
  CHECK(paths(task, task.results) == "all");
  CHECK((task.fail_fast && task.forced && task.budget == 3U && task.precedents.size() == 1));

  const Task empty = grown(posted, {{"chunks/", {}}});
  CHECK(names(empty) == "merge split list");
  CHECK(inputs(empty, "merge").empty());
}

TEST_CASE("each directory expands by itself, at every level") {
  const Task posted = Project().load(R"(
subtasks:
  split: {run: x, foreach: {s: [a, b]}, outputs: chunks/$s/}
  cut: {run: x, foreach: chunks/$s/$c, inputs: chunks/$s/$c, outputs: parts/$s/$c/}
  work: {run: x, foreach: parts/$s/$c/$p, inputs: parts/$s/$c/$p, outputs: out/$s/$c-$p}
  merge: {run: x, foreach: {s: [a, b]}, inputs: out/$s/, outputs: $s.all}
)");
  Contents contents{{"chunks/a/", {"chunks/a/1", "chunks/a/2"}}, {"parts/a/1/", {"parts/a/1/x"}}};
  CHECK(waits(grown(posted, contents), "merge[a]") == "work?");
  contents["parts/a/2/"] = {"parts/a/2/y"};
  const Task task = grown(posted, contents);
  CHECK(inputs(task, "merge[a]") == "out/a/1-x out/a/2-y");
  CHECK(waits(task, "merge[a]").empty());
  CHECK(waits(task, "merge[b]") == "work?");
}

TEST_CASE("an input inside the directory stands for pieces, and the directory for itself") {
  const auto resolved = [](const std::string& list) {
    const Task posted =
        Project().load("subtasks: {m: {run: x, outputs: d/}, r: {run: x, foreach: d/$f/, inputs: " + list + "}}");
    const Task task = grown(posted, {{"d/", {"d/a/1", "d/a/deep/2", "d/b/1", "d/top"}}});
    return inputs(task, "r[a]") + "|" + waits(task, "r[a]");
  };
  CHECK(resolved("d/$f/") == "d/a/1 d/a/deep/2|");
  CHECK(resolved("[d/$f/1, d/top, 'd/*/1']") == "d/a/1 d/b/1 d/top|");
  CHECK(resolved("[d/$f, d/]") == "d/|");
  CHECK(resolved("[]") == "|m");
}

TEST_CASE("what unknown subtasks might read is shipped, and growth sees no disk") {
  Task posted = Project({"refs/a.fa", "refs/b.fa", "refs/a.txt", "opt/a/fast", "opt/a/slow", "done/README"}).load(R"(
subtasks:
  split: {run: x, outputs: chunks/}
  work: {run: x, foreach: [chunks/$c, opt/$c/$o], inputs: refs/$c.fa, outputs: done/$c-$o}
  merge: {run: x, inputs: done/}
)");
  CHECK(inputs(posted, "work?") == "chunks/ refs/a.fa refs/b.fa");
  for (File& file : posted.files) {
    if (file.path == "refs/a.fa") file.shipped = Blob{.size = 7};
  }
  const Task task = grown(posted, {{"chunks/", {"chunks/a"}}});
  CHECK(inputs(task, "merge") == "done/README done/a-fast done/a-slow");
  CHECK(task.files[find(task, "work[a,slow]").inputs.front()].shipped == Blob{.size = 7});
  CHECK(inputs(grown(posted, {{"chunks/", {}}}), "merge") == "done/README");
}

TEST_CASE("plain paths, after and results wait for a placeholder") {
  const Task posted = Project().load(R"(
subtasks:
  split: {run: x, outputs: chunks/}
  work: {run: x, foreach: chunks/$c, inputs: chunks/$c, outputs: done/$((c+1))}
  first: {run: x, inputs: done/2}
  one: {run: x, after: "work[1]"}
  all: {run: x, after: work}
results: [done/*]
)");
  for (const char* name : {"first", "one", "all"}) CHECK(waits(posted, name) == "work?");
  const Task task = grown(posted, {{"chunks/", {"chunks/1", "chunks/2"}}});
  CHECK(inputs(task, "first") == "done/2");
  CHECK(waits(task, "one") == "work[1]");
  CHECK(waits(task, "all") == "work[1] work[2]");
  CHECK(paths(task, task.results) == "done/2 done/3");
  CHECK(growth_error(posted, {{"chunks/", {"chunks/5"}}}).starts_with("task.yaml:5: in first, the input 'done/2' is"));
  CHECK(growth_error(posted, {{"chunks/", {"chunks/x"}}}).starts_with("task.yaml:4: in work[x], "));
  for (const char* path : {"elsewhere", "chunks/../x", "chunks/", "chunks/1/below"}) {
    CHECK(growth_error(posted, {{"chunks/", {"chunks/1", path}}}).find("cannot be a file") != std::string::npos);
  }
}

TEST_CASE("names that only look alike make no cycle") {
  const Task posted = Project({"book.txt", "old.txt"}).load(R"(
subtasks:
  split: {run: x, inputs: book.txt, outputs: pages/}
  count: {run: x, foreach: pages/$p, inputs: pages/$p, outputs: $p.txt}
  plot: {run: x, foreach: pages/$p, inputs: $p.txt, outputs: plots/$p}
  sum: {run: x, inputs: plots/, outputs: sum.txt}
  stale: {run: x, inputs: old.txt}
)");
  CHECK(waits(posted, "split").empty());
  CHECK(waits(posted, "stale") == "count?");
  const Task task = grow_task(posted, {{"pages/", {"pages/old"}}});
  CHECK(task.files[find(task, "stale").inputs.front()].maker.has_value());

  const Task plain = Project({"a/reads"}).load(R"(
subtasks:
  each: {run: x, foreach: $s/reads, outputs: $s.n}
  report: {run: x, inputs: "*.n", outputs: report/}
)");
  CHECK(names(plain) == "each[a] report");
  CHECK(plain.recipe.empty());
}

TEST_CASE("a real cycle through a placeholder is refused before anything runs") {
  const std::string message = Project().mistake(R"(
subtasks:
  split: {run: x, inputs: "done/*", outputs: chunks/}
  work: {run: x, foreach: chunks/$c, outputs: done/$c}
)");
  CHECK(message.find("cycle: split -> work -> split") != std::string::npos);
}

TEST_CASE("a loop over the directories that it makes itself is refused, and one beside them is not") {
  const auto mistake = [](const std::string& pattern, const std::string& output, const std::string& seed) {
    return Project({"go/0/1", "go/0/1.csv"})
        .mistake("subtasks:\n  iter: {run: x, foreach: " + pattern + ", outputs: " + output + "}\n" + seed);
  };
  const std::string seed = "  seed: {run: x, outputs: go/first/}\n";
  const std::string refusal = "2: this loops over a directory that its own subtasks make";
  CHECK(mistake("go/$j/$k", "go/$k/", seed).starts_with(refusal));
  CHECK(mistake("go/$j/$k.csv", "go/$((k+1))/", seed).starts_with(refusal));
  CHECK(mistake("go/$j/$k", "go/$j-$k/", seed).starts_with(refusal));
  CHECK(mistake("go/$j/$k", "go/$k/", "").starts_with(refusal));
  CHECK(mistake("go/$j/$k.csv", "go/$k/", "") == "");
  CHECK(mistake("go/$j/$k.csv", "go/$k.clean/", seed) == "");
  CHECK(mistake("go/$j/$k.csv", "done/$k/", seed) == "");
}

TEST_CASE("validation knows pieces, junctions and placeholders") {
  const Task posted = Project().load(R"(
subtasks:
  split: {run: x, foreach: {s: [a, b]}, outputs: d/$s/}
  work: {run: x, foreach: d/$s/$c, inputs: d/$s/$c}
)");
  Task sound = grown(posted, {{"d/a/", {"d/a/1"}}});
  sound = task_file::renumbered(sound, std::array{SubtaskId{0}, SubtaskId{1}, SubtaskId{3}, SubtaskId{2}});
  REQUIRE(names(sound) == "split[a] split[b] work[a,1] work?");
  constexpr FileId directory{0};
  constexpr FileId piece{2};
  const auto add_junction = [](Task& task, SubtaskId parent) {
    return task.subtasks.add({.after = {parent}, .kind = SubtaskKind::junction});
  };
  const std::vector<std::function<void(Task&)>> damages{
      [&](Task& task) { task.files[directory].kind = FileKind::plain; },
      [&](Task& task) { task.files[piece].kind = FileKind::plain; },
      [&](Task& task) { task.files[piece].kind = FileKind::listed; },
      [&](Task& task) { task.files[piece].path = "elsewhere"; },
      [&](Task& task) { task.files[piece].path = "d/b/1"; },
      [&](Task& task) { task.results = {piece}; },
      [&](Task& task) { task.subtasks.front().outputs = {piece, directory}; },
      [&](Task& task) { task.subtasks.back().inputs = {piece, directory}; },
      [&](Task& task) { add_junction(task, add_junction(task, SubtaskId{0})); },
      [](Task& task) { task.subtasks.back().inputs.clear(); },
      [](Task& task) { task.subtasks.back().values = {"a", "2"}; },
      [](Task& task) { task.subtasks.front().values = {"b"}; },
      [](Task& task) { task.precedents = {{.signature = {2}}, {.signature = {1}}}; },
  };
  for (std::size_t i = 0; i < damages.size(); ++i) {
    Task task = sound;
    damages[i](task);
    CAPTURE(i);
    CHECK_THROWS_AS(validate(task), InputError);
  }
}

TEST_CASE("a damaged recipe gives a valid task or an error") {
  const Task sound = Project({"done/x.out"}).load(split_and_merge);
  Random random(4);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    Task posted = sound;
    std::string& recipe = posted.recipe;
    recipe[random.below(recipe.size())] = recipe[random.below(recipe.size())];
    if (random.chance(0.1)) recipe.resize(random.between(1, recipe.size()));
    const Contents contents{{"chunks/", {"chunks/a.in"}}};
    if (growth_error(posted, contents).empty()) {
      grown(posted, contents);
    } else {
      ++refused;
    }
  }
  CHECK(refused > 500);
}

/// What each command reads, writes and waits on, for those with no placeholder among their ancestors.
std::map<std::string, std::string> settled_commands(const Task& task) {
  Table<SubtaskId, bool> is_open(task.subtasks.size());
  std::map<std::string, std::string> settled;
  for (const SubtaskId id : task.subtasks.ids()) {
    const Subtask& subtask = task.subtasks[id];
    const auto is_made_later = [&](FileId file) { return task.files[file].maker && is_open[*task.files[file].maker]; };
    is_open[id] = subtask.kind == SubtaskKind::placeholder || std::ranges::any_of(subtask.inputs, is_made_later) ||
                  std::ranges::any_of(subtask.after, [&](SubtaskId parent) -> bool { return is_open[parent]; });
    if (is_open[id] || subtask.kind != SubtaskKind::command) continue;
    const std::string name = name_of(task, id);
    std::string& facts = settled[name];
    facts = fmt::format("{} | {} |", inputs(task, name), waits(task, name));
    for (const FileId output : subtask.outputs) {
      const File& file = task.files[output];
      if (file.kind != FileKind::piece) facts += fmt::format(" {}:{}", file.path, file.kind == FileKind::listed);
    }
  }
  return settled;
}

std::string random_fan_out(Random& random) {
  const auto pick = [&](const std::vector<std::string>& choices) { return choices[random.below(choices.size())]; };
  const auto some = [&](const std::vector<std::string>& choices) {
    return "['" + pick(choices) + "', '" + pick(choices) + "']";
  };
  std::vector<std::string> rules{
      "split: {run: x, foreach: {s: [a, b]}, outputs: d/$s/, inputs: " + some({"seed", "ref/$s", "ref/"}) + "}",
      "cut: {run: x, outputs: " + pick({"e/$s/$c/", "[e/$s/$c/, '${s}${c}.log']"}) + ", foreach: " +
          pick(
              {"d/$s/$c", "[{s: [a, b]}, d/$s/$c]", "[ref/$s, d/$s/$c]", "[d/*/$c, {s: [a, b]}]", "[d/a/$s, d/b/$c]"}) +
          ", inputs: " + some({"d/*/$c*", "d/", "ref/$s", "seed", "ref/*", "old.log"}) + "}",
      "work: {run: x, foreach: e/$s/$c/$p, outputs: " + pick({"f/$s/$c-$p", "f/$s/$c/$p"}) +
          ", inputs: " + some({"e/$s/$c/$p", "e/$s/$c/", "e/$s/$c/*", "ref/$p", "e/$s/", "d/$s/"}) + "}",
      "merge: {run: x, foreach: {s: [a, b]}, outputs: g/$s, inputs: " +
          some({"f/$s/", "f/$s/*", "e/$s/*", "*.log", "d/$s/", "f/*/a*"}) + ", after: " + pick({"[]", "cut", "work"}) +
          "}",
      "last: {run: x, inputs: " + some({"g/a", "f/", "seed", "e/*/b/", "d/a/a"}) + "}"};
  for (std::string& rule : rules) std::swap(rule, rules[random.below(rules.size())]);
  return fmt::format("subtasks:\n  {}\n", fmt::join(rules, "\n  "));
}

/// The listed directories whose makers could have run.
std::vector<std::string> could_be_made(const Task& task, const std::set<std::string>& made) {
  const auto settled = settled_commands(task);
  std::vector<std::string> ready;
  for (const Subtask& subtask : task.subtasks) {
    for (const FileId output : subtask.outputs) {
      const File& file = task.files[output];
      if (file.kind == FileKind::listed && !made.contains(file.path) && settled.contains(name_of(task, *file.maker)))
        ready.push_back(file.path);
    }
  }
  return ready;
}

/// Makes every directory, in a random order, with pieces that depend on `salt`. Returns all that the task comes to, or
/// nothing if a subtask names a piece that is not there.
std::optional<std::string> make_all(Growing& growing, std::uint64_t salt, Random& random) {
  std::set<std::string> made;
  for (Task task = growing.task();;) {
    const std::vector<std::string> ready = could_be_made(task, made);
    if (ready.empty()) {
      REQUIRE(std::ranges::count(task.subtasks, SubtaskKind::placeholder, &Subtask::kind) == 0);
      std::string all = paths(task, task.results);
      for (const auto& [name, facts] : settled_commands(task)) all += fmt::format("\n{}: {}", name, facts);
      return all;
    }
    const std::string& directory = *made.insert(ready[random.below(ready.size())]).first;
    std::vector<std::string> pieces{directory + "a", directory + "b"};
    std::erase_if(pieces, [salt](const std::string& piece) { return hash_in(salt, piece) % 4 == 0; });
    growing.make(directory, pieces);
    if (growing.flaw()) {
      REQUIRE(growing.flaw()->find("is not among the files made") != std::string::npos);
      return std::nullopt;
    }
    const auto before = settled_commands(task);
    auto after = settled_commands(task = growing.task());
    for (const auto& [name, facts] : before) REQUIRE(name + ": " + after[name] == name + ": " + facts);
  }
}

TEST_CASE("a command that could run stays the same, and neither the order nor what was retired changes the end") {
  const Project project({"seed", "ref/a", "ref/b", "old.log", "aa.log", "d/a/old", "e/a/old/a", "f/a/old"});
  Random random(5);
  int finished = 0;
  for (std::uint64_t round = 0; round < 120; ++round) {
    const std::string source = random_fan_out(random);
    INFO(source);
    const Task posted = project.load(source);
    Growing fresh(posted);
    const std::optional<std::string> whole = make_all(fresh, round, random);
    finished += whole ? 1 : 0;

    Growing used(posted);
    make_all(used, round + 1, random);
    used.forget_listings();
    REQUIRE(make_all(used, round, random) == whole);
  }
  CHECK(finished > 80);
}

TEST_CASE("a directory that is made again retires subtasks and brings them back, under the same ids") {
  Growing growing(Project().load(split_and_merge));
  const Graph& graph = growing.graph();
  const auto id_of = [&graph](const std::string& name) {
    return *std::ranges::find(graph.subtasks(), name, [&](SubtaskId subtask) { return label(graph.task(), subtask); });
  };
  growing.make("chunks/", {"chunks/a.in", "chunks/b.in"});
  const SubtaskId a = id_of("work[a]");
  const SubtaskId b = id_of("work[b]");
  const Few<FileId> read = graph[b].inputs;

  growing.forget_listings();
  growing.make("chunks/", {"chunks/b.in", "chunks/c.in"});

  CHECK(graph[a].is_retired);
  CHECK(graph.find(graph.key(a)) == a);
  CHECK(id_of("work[b]") == b);
  CHECK((graph[b].inputs == read));
  CHECK(inputs(growing.task(), "merge") == "done/b.out done/c.out");
  CHECK(graph.commands() == 5);
}

TEST_CASE("a mistake that a directory shows leaves the graph as it was") {
  Growing growing(Project().load(R"(
subtasks:
  split: {run: x, foreach: {s: [a, b]}, outputs: d/$s/}
  work: {run: x, foreach: d/$s/$c, outputs: done/$s-$((c))}
)"));
  growing.make("d/a/", {"d/a/1"});
  growing.make("d/b/", {"d/b/1", "d/b/x"});
  CHECK(growing.flaw().value_or("").starts_with("task.yaml:4: in work[b,x], "));
  CHECK(names(growing.task()) == "split[a] split[b] work[a,1] work?");
}

TEST_CASE("a cycle that only the files' names close is a flaw") {
  const Task posted = Project().load(R"(
subtasks:
  split: {run: x, outputs: d/}
  other: {run: x, outputs: done/2}
  work: {run: x, foreach: d/$c, inputs: done/$((1 - c)), outputs: done/$c}
)");
  CHECK(growth_error(posted, {{"d/", {"d/0", "d/1"}}}).find("cycle: work[0] -> work[1] -> work[0]") !=
        std::string::npos);
}

TEST_CASE("a step changes what it adds, and not what waits behind it") {
  Growing growing(Project().load(R"(
subtasks:
  split: {run: x, foreach: {s: 1..300}, outputs: d/$s/}
  work: {run: x, foreach: d/$s/$c, inputs: d/$s/$c, outputs: done/$s/$c}
  behind: {run: x, foreach: {i: 1..1000}, inputs: "done/*/*", after: work}
)"));
  for (int directory = 1; directory < 300; ++directory) {
    const std::string path = fmt::format("d/{}/", directory);
    const Growth growth = growing.make(path, {path + "x"});
    REQUIRE(growth.subtasks.size() == 3);
    for (const Edges& edges : {growth.added, growth.dropped}) REQUIRE(edges.inputs.size() + edges.afters.size() < 10);
  }
  growing.make("d/300/", {});
  const Task task = growing.task();
  CHECK(flattened(task, find(task, "behind[7]")).inputs.size() == 299);
}

}  // namespace
}  // namespace artel::test
