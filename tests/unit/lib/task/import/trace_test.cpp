#include <fmt/format.h>

#include "lib/task/import/replay.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

std::optional<Workflow> trace_of(const std::string& text) {
  const Project project;
  project.write("trace", text);
  return read_trace(project.folder() / "trace");
}

/// `parent>child:bytes` for each edge; or else the message, from its line number on.
std::string edges_in(const std::string& text) {
  try {
    const Workflow workflow = trace_of(text).value_or(Workflow());
    std::vector<std::string> edges;
    edges.reserve(workflow.edges.size());
    for (const auto& [parent, child, bytes] : workflow.edges) {
      edges.push_back(fmt::format("{}>{}:{}", workflow.jobs[parent].id, workflow.jobs[child].id, bytes));
    }
    return sorted_words(edges);
  } catch (const InputError& error) {
    const std::string message = error.what();
    return message.substr(message.find("/trace:") + 7);
  }
}

std::string wfformat(const std::string& version, const std::string& workflow) {
  return R"({"schemaVersion": ")" + version + R"(", "workflow": )" + workflow + "}";
}

TEST_CASE("each version of WfFormat gives the same graph, with a child's size overruled by its parent's") {
  const auto early = [](const char* list, const char* runtime, const char* size) {
    return fmt::format(R"({{"{0}": [
      {{"name": "b", "{1}": 2, "parents": ["a"], "files": [{{"name": "f", "link": "input", "{2}": 1}}]}},
      {{"name": "a", "{1}": 1, "children": ["b"], "files": [{{"name": "f", "link": "output", "{2}": 5e9}}]}}]}})",
                       list, runtime, size);
  };
  const std::string latest = R"({"specification": {"files": [{"id": "f", "sizeInBytes": 5000000000}], "tasks": [
      {"id": "b", "name": "x", "inputFiles": ["f", "f"]}, {"id": "a", "name": "x", "children": ["b"], "outputFiles": ["f"]}]},
    "execution": {"tasks": [{"id": "a", "runtimeInSeconds": 1}, {"id": "b", "runtimeInSeconds": 2}]}})";
  for (const std::string& text :
       {wfformat("1.0", early("jobs", "runtime", "size")), wfformat("1.1", early("jobs", "runtime", "size")),
        "\ufeff\r\n" + wfformat("1.3", early("tasks", "runtime", "size")),
        wfformat("1.4", early("tasks", "runtimeInSeconds", "sizeInBytes")), wfformat("1.5", latest),
        wfformat("1.6", latest)}) {
    CHECK(edges_in(text) == "a>b:5000000000");
    const Workflow workflow = trace_of(text).value_or(Workflow());
    CHECK(critical_path(workflow) == 3);
    CHECK(parents_first(workflow) == std::vector<std::uint32_t>{1, 0});
  }
}

TEST_CASE("with no edge declared, files give them; with repeated names, ids count") {
  CHECK(edges_in(wfformat("1.4", R"({"tasks": [
    {"name": "x", "id": 1, "runtime": 0, "files": [{"path": "/p/", "name": "f", "link": "output", "size": 3}]},
    {"name": "x", "id": 2, "runtime": 0, "files": [{"path": "/q/", "name": "f", "link": "output", "size": 4},
                                                   {"path": "/q/", "name": "f", "link": "input", "size": 4}]},
    {"name": "y", "id": 3, "runtime": 0, "files": [{"path": "/q/", "name": "f", "link": "input", "size": 4}]}]})")) ==
        "2>3:4");
}

TEST_CASE("in a DAX, several jobs may write one name, and negative numbers count as 0") {
  const std::string dax = R"(<adag>
    <job id="a" runtime="-5"><uses file="f" link="output" size="3"/><uses file="g" link="output" size="-9"/></job>
    <job id="b" runtime="1"><uses file="f" link="output" size="4"/></job>
    <job id="other" runtime="1"><uses file="f" link="output" size="100"/></job>
    <job id="c"><profile key="runtime"> 2.5 </profile><uses name="f" link="input"/><uses name="g" link="input"/></job>
    <child ref="c"><parent ref="a"/><parent ref="b"/><parent ref="a"/></child></adag>)";
  CHECK(edges_in(dax) == "a>c:3 b>c:4");
  CHECK(total_work(trace_of(dax).value_or(Workflow())) == 4.5);
}

TEST_CASE("a task is no trace") {
  for (const char* text : {"", "subtasks: {workflow: {run: x}}", "<<: {subtasks: {}}", R"({"name": "workflow"})"}) {
    CHECK_FALSE(trace_of(text));
  }
}

TEST_CASE("a faulty trace is refused with its line") {
  const std::string jobs = R"(<adag><job id="a" runtime="1"/><job id="b" runtime="1"/><job id="c" runtime="1"/>)";
  const auto edge = [](char parent, char child) {
    return fmt::format("\n<child ref=\"{}\"><parent ref=\"{}\"/></child>", child, parent);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {jobs + edge('a', 'b') + edge('b', 'c') + edge('c', 'a') + "</adag>",
       "2: jobs wait on each other in a cycle: b -> c -> a -> b;"},
      {jobs + edge('b', 'b') + "</adag>", "2: jobs wait on each other in a cycle: b -> b;"},
      {jobs + edge('x', 'b') + "</adag>", "2: no job is named 'x'"},
      {jobs + "\n<job id=\"a\"/></adag>", "2: the job 'a' repeats the one on line 1"},
      {jobs + "\n<job id=\"d\"/></adag>", "2: the job 'd' has no runtime"},
      {jobs + "\n<job id=\"d\" runtime=\"1,5\"/></adag>", "2: '1,5' is not a number"},
      {jobs + "\n<job id=\"d\" runtime=\"nan\"/></adag>", "2: 'nan' is not a number"},
      {jobs + "\n<dax id=\"d\"/></adag>", "2: <dax> runs another workflow"},
      {jobs, "1: bad XML"},
      {"<html/>", "1: this XML starts with 'html'"},
      {"<adag/>", " the trace has no jobs"},
      {wfformat("2.0", "{}"), "1: this is WfFormat '2.0'"},
      {wfformat("1.3", "{\"tasks\":\n[7]}"), "2: an object with 'name' belongs here"},
      {wfformat("1.5", R"({"specification": {"tasks": [{"id": "a"}]}})"), "1: the job 'a' has no runtime"},
  };
  for (const auto& [text, message] : cases) CHECK(edges_in(text).substr(0, message.size()) == message);
}

TEST_CASE("a replay keeps any id as text, and scales its times and sizes") {
  Workflow workflow{.name = "\n", .files = {{1000, std::nullopt}, {30, 0}}};
  for (const char* id : {"null", "$x ${y} $$", "a[1]", "* #: \"'", "", "job-1", "<<", "é"}) {
    const auto job = static_cast<std::uint32_t>(workflow.jobs.size());
    if (job > 0) workflow.edges.push_back({job - 1, job});
    workflow.jobs.push_back({.id = id, .work = 0.002});
  }
  workflow.jobs[0].inputs = {0};
  workflow.jobs[0].outputs = workflow.jobs[1].inputs = {1};

  const Project project;
  write_replay(workflow, {.time = 0.01, .data = 0.1}, project.folder() / "$t.yaml");
  const Task task = load_task_file(project.folder() / "$t.yaml").task;
  CHECK(names(task) == "null $x ${y} $$ a[1] * #: \"' job-2 job-1 << é");
  for (const Rule& rule : task.rules) CHECK(rule.estimate == 20us);
  CHECK(task.rules.front().run.find("for size in 3;") != std::string::npos);
  CHECK(paths(task, find(task, "null").inputs) == "$t.inputs/0");
  CHECK(file_size(project.folder() / "$t.inputs/0") == 100);
  CHECK(find(task, "job-1").after == std::vector{SubtaskId{4}});
}

}  // namespace
}  // namespace artel::test
