#include "lib/task/import/dagman.hpp"

#include "lib/task/import/condor_job.hpp"
#include "tests/unit/task/project.hpp"
#include "tests/unit/task/reading.hpp"

namespace artel::test {
namespace {

using namespace task_file;
using Words = std::vector<std::string>;

/// The first job of `JOB A a.sub`, which these lines follow.
CondorJob job_of(const std::string& submit, const std::string& dag = "") {
  const Project project;
  project.write("a.sub", "executable = /bin/x\n" + submit + "\nqueue\n");
  Remarks remarks;
  const Dag read = read_dag(project.folder() / "x.dag", "JOB A a.sub\n" + dag, remarks);
  const std::vector<CondorJob> jobs = JobMaker(project.folder(), remarks).jobs_of(read.nodes.at(0));
  remarks.throw_if_refused();
  return jobs.at(0);
}

Words arguments_of(const std::string& submit, const std::string& dag = "") {
  const Words command = job_of(submit, dag).command;
  return {command.begin() + 1, command.end()};
}

/// The only one, without its folder.
std::string refusal_of(const std::string& submit, const std::string& dag) {
  const Project project;
  project.write("a.sub", "executable = /bin/x\n" + submit + "\n");
  try {
    import_dagman(project.folder() / "x.dag", "JOB A a.sub\n" + dag, project.folder() / "task.yaml");
  } catch (const Refusals& refusals) {
    CHECK(refusals.reasons.size() == 1);
    CHECK_FALSE(exists(project.folder() / "task.yaml"));
    return refusals.reasons.at(0).substr(project.folder().string().size() + 1);
  }
  return "";
}

TEST_CASE("arguments are split in either syntax") {
  CHECK(arguments_of(R"(arguments = a  \"b\" 'c d' e\f)") == Words{"a", "\"b\"", "'c", "d'", "e\\f"});
  CHECK(arguments_of(R"(arguments = " a ""b"" 'c ''d'' e' '' x'y z' \")") ==
        Words{"a", "\"b\"", "c 'd' e", "", "xy z", "\\"});
  CHECK(arguments_of("Arguments = a \\\r\n  # aside\r\n  b # c\r") == Words{"a", "b", "#", "c"});
}

TEST_CASE("the environment is split in either syntax") {
  const auto environment = [](const std::string& value) {
    std::string all;
    for (const auto& [name, text] : job_of("environment = " + value).rule.env) all += fmt::format("{}<{}>", name, text);
    return all;
  };
  CHECK(environment(R"("a=1 b=""2"" c='x ''y'' z'")") == "a<1>b<\"2\">c<x 'y' z>");
  CHECK(environment(R"(a=1; b="x 'y'";a=2=3)") == "a<2=3>b<\"x 'y'\">");
}

TEST_CASE("macros are filled in late, in any letter case") {
  CHECK(arguments_of("arguments = $(A) $(none)- $(none:$(b)) $(x$(Process))\na = $(B)\nb = 1\nb = $(B)2\nx0 = y") ==
        Words{"12", "-", "12", "y"});
  CHECK(arguments_of("arguments = $(DOLLAR)(JOB) $5 $(JOB).$(Cluster).$(RETRY)") == Words{"$(JOB)", "$5", "A.1.0"});
}

TEST_CASE("VARS yield to the submit file unless appended, and the last one counts") {
  const std::string submit = "a = file\nb = file\narguments = $(a) $(b) $(c)";
  CHECK(arguments_of(submit, R"dag(VARS A a="dag" c = "first"
                                   VARS A APPEND b="\\\"$(JOB)\\\""
                                   vars all_nodes c="last")dag") == Words{"file", "\"A\"", "last"});
}

TEST_CASE("requests, retries and time limits are carried over") {
  const Rule rule =
      job_of("request_cpus = 4\nRequest_GPUs = 1\nrequest_memory = 100\nmax_retries = 1\nallowed_execute_duration = 9",
             "RETRY A 2")
          .rule;
  CHECK(rule.needs == Resources{.cores = 4, .memory = 100U << 20U, .gpus = 1});
  CHECK(rule.retries == 5);
  CHECK(rule.timeout == 9s);
  CHECK(job_of("request_memory = 1.5 Gb").rule.needs.memory == 1536U << 20U);
}

TEST_CASE("a flag at its default is accepted in any spelling") {
  for (const char* flags : {"getenv = 0\nhold = No\ntransfer_output = YES", "noop_job = 0\ntransfer_input = 1"}) {
    CHECK(refusal_of(flags, "") == "");
  }
}

TEST_CASE("the program lies in DIR, and the files in initialdir") {
  const Project project({"d/run", "d/i/sub/in", "d/i/sub/all/x"});
  project.write("more.dag", "JOB A shared DIR d\nJOB B gone.sub\nDONE B\nPARENT B CHILD A");
  import_dagman(project.folder() / "x.dag", R"(include more.dag
    SUBMIT-DESCRIPTION shared {
      executable = run
      initialdir = i
      transfer_input_files = sub/in, sub/all
      preserve_relative_paths = true
      transfer_output_files = o/p
      request_memory = 2GB
      output = $(Process).out
    })",
                project.folder() / "task.yaml");
  const Task task = load_task_file(project.folder() / "task.yaml").task;
  CHECK(names(task) == "B A");
  CHECK(task.rule_of(SubtaskId{0}).run == "true");
  CHECK(task.rule_of(SubtaskId{1}).needs.memory == 2U << 30U);
  CHECK(task.rule_of(SubtaskId{1}).run.find("cp -RlfT ../d/i/sub/in ./sub/in\n") != std::string::npos);
  CHECK(paths(task, find(task, "A").inputs) == "d/i/sub/all/ d/i/sub/in d/run");
  CHECK(paths(task, find(task, "A").outputs) == "d/i/0.out d/i/o/p");
}

TEST_CASE("an input comes from the latest ancestor that makes it, however far back") {
  const Project project;
  project.write("a.sub", "executable = /bin/x\ntransfer_output_files = \"\"\nqueue");
  import_dagman(project.folder() / "x.dag", R"(JOB A a.sub
    JOB B a.sub
    JOB C a.sub
    JOB aside a.sub
    JOB D a.sub
    VARS A output="f"
    VARS B output="f"
    VARS aside output="f"
    VARS D input="f"
    PARENT A CHILD B aside
    PARENT B CHILD C
    PARENT C CHILD D)",
                project.folder() / "task.yaml");
  const Task task = load_task_file(project.folder() / "task.yaml").task;
  CHECK(paths(task, find(task, "D").inputs) == "f.B");
}

TEST_CASE("what cannot be carried over is named, with its line") {
  const std::vector<std::array<std::string, 3>> cases{
      {"", "SUBDAG EXTERNAL S s.dag\nPARENT A CHILD S", "x.dag:2: SUBDAG cannot"},
      {"", "Final F a.sub", "x.dag:2: Final cannot"},
      {"", "RETRY A 2 UNLESS-EXIT 3", "x.dag:2: 'UNLESS-EXIT 3' cannot"},
      {"", "FROB A", "x.dag:2: 'FROB' is no DAGMan command"},
      {"", "JOB A a.sub", "x.dag:2: the node 'A' repeats"},
      {"", "JOB B b.sub", "x.dag:2: there is no file"},
      {"", "JOB B {", "x.dag:2: this '{' is never closed"},
      {"", "PARENT A CHILD Z", "x.dag:2: no node is named 'Z'"},
      {"", "PARENT A", "x.dag:2: this line is incomplete"},
      {"", "VARS A x=1", "x.dag:2: these VARS cannot be read"},
      {"", "VARS A requirements=\"x\"", "x.dag:2: 'requirements' cannot"},
      {"", "JOB B a.sub\nPARENT A CHILD B\nPARENT B CHILD A",
       "x.dag:3: jobs wait on each other in a cycle: B -> A -> B"},
      {"universe = docker", "JOB B a.sub", "a.sub:2: 'universe = docker' cannot"},
      {"getenv = True", "", "a.sub:2: 'getenv = True' cannot"},
      {"getenv = HOME, USER", "", "a.sub:2: 'getenv = HOME, USER' cannot"},
      {"transfer_output = no", "", "a.sub:2: 'transfer_output = no' cannot"},
      {"should_transfer_files = NO", "", "a.sub:2: 'should_transfer_files = NO' cannot"},
      {"MY.SingularityImage = x", "", "a.sub:2: 'my.singularityimage' cannot"},
      {"periodic_remove = x", "", "a.sub:2: 'periodic_remove' cannot"},
      {"request_memory = MemoryUsage * 2", "", "a.sub:2: request_memory cannot"},
      {"queue x in (\n1\n)", "", "a.sub:2: queue cannot"},
      {"queue\nqueue", "", "a.sub:3: a second 'queue'"},
      {"if x == 1", "", "a.sub:2: 'if x == 1' cannot"},
      {"arguments = $ENV(HOME)", "", "a.sub:2: $ENV() cannot"},
      {"arguments = $$(Arch)", "", "a.sub:2: $$() cannot"},
      {"arguments = $(RETRY)", "RETRY A 1", "a.sub:2: $(RETRY) cannot"},
      {"arguments = $(a)\na = $(arguments)", "", "a.sub:2: macros stand for each other"},
      {"arguments = \"'a\"", "", "a.sub:2: the quotes in 'arguments'"},
      {"arguments = a \"b\"", "", "a.sub:2: 'arguments' has a bare double quote"},
      {"environment = a-b=1", "", "a.sub:2: 'a-b' cannot name a variable"},
      {"transfer_input_files = osdf:///x", "", "a.sub:2: the URL"},
      {"transfer_input_files = absent", "", "a.sub:2: the input 'absent' of 'A' is not on disk"},
      {"transfer_input_files = ./", "", "a.sub:2: the input"},
      {"output = ../x", "", "a.sub:2: the output '../x' lies outside"},
  };
  for (const auto& [submit, dag, message] : cases) CHECK(refusal_of(submit, dag).substr(0, message.size()) == message);
}

}  // namespace
}  // namespace artel::test
