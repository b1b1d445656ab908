#include "lib/task/import/dagman.hpp"

#include "lib/task/import/condor_job.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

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
  const std::vector<CondorJob> jobs = JobMaker(project.folder(), remarks).cluster_of(read.nodes.at(0)).jobs;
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
    for (const auto& [name, text] : job_of("environment = " + value).environment)
      all += fmt::format("{}<{}>", name, text);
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

TEST_CASE("HTCondor's own macros and a job's attributes have their values") {
  CHECK(arguments_of(
            "arguments = $(JobId) $(JobListId) <$(Node)> $(IsLinux)$(IsWindows) $(request_cpus)\nRequestCpus = 3") ==
        Words{"1.0", "1", "<>", "10", "3"});
  CHECK(arguments_of("+Seed = 7\nMY.Name = x\narguments = $(my.seed) $(MY.Name) $(MY.Var) $(MY.None:0)",
                     "VARS A +Var=\"v\"") == Words{"7", "x", "v", "0"});
}

TEST_CASE("requests and time limits are carried over") {
  const Rule rule =
      job_of("request_cpus = 4\nRequest_GPUs = 1\nallowed_execute_duration = 9\nallowed_job_duration = 7").rule;
  CHECK(rule.needs == Resources{.cores = 4, .gpus = 1});
  CHECK(rule.timeout == 7s);
}

TEST_CASE("a job gets the memory of the largest slot that HTCondor would give it") {
  const std::vector<std::pair<std::string, std::uint64_t>> cases{
      {"20MB", 128},
      {"129", 256},
      {"1.5 Gb", 1536},
      {"undefined", 0},
      {"1G, 2G", 2048},
      {"20\nretry_request_memory = 1GB, 4GB", 4096},
      {"1G\nretry_request_memory_increase = 1G", 2048},
      {"1G\nretry_request_memory_increase = RequestMemory * 2\nretry_request_memory_max = 3G", 3072},
  };
  for (const auto& [request, mebibytes] : cases) {
    CHECK(job_of("request_memory = " + request).rule.needs.memory == mebibytes << 20U);
  }
}

TEST_CASE("remaps apply to standard streams, to folders and to their own results") {
  const CondorJob job = job_of(R"(output = o
    error = e
    stream_error = true
    preserve_relative_paths = true
    transfer_output_files = d/f, same
    transfer_output_remaps = "o = p; p = logs/p; e = x; d = far/away; same = same")");
  CHECK(job.stdout_file.value_or(Carried()).path == "logs/p");
  CHECK(job.stderr_file.value_or(Carried()).path == "e");
  CHECK(job.outputs.at(0).path == "far/away/f");
  CHECK(job.outputs.at(1).path == "same");
}

TEST_CASE("a queue gives a job for each row and step") {
  const auto queued = [](const std::string& queue, const std::string& rows = "") {
    const Project project;
    project.write("d/a.sub", "executable = /bin/x\narguments = \"'$(Row).$(Step):$(a)|$(B)$(Item)'\"\n" + queue);
    project.write("d/rows", rows);
    Remarks remarks;
    const Dag dag = read_dag(project.folder() / "x.dag", "JOB A a.sub DIR d\nVARS A list=\"rows\"", remarks);
    Words words;
    for (const CondorJob& job : JobMaker(project.folder(), remarks).cluster_of(dag.nodes.at(0)).jobs) {
      words.push_back(job.command.at(1));
    }
    remarks.throw_if_refused();
    return words;
  };
  CHECK(queued("Queue A,b FROM $(list)", "\ufeff1, x y,z\r\n\r\n2\t3\r\n,4\r\n5") ==
        Words{"0.0:1|x y,z", "1.0:2|3", "2.0:|4", "3.0:5|"});
  CHECK(queued("queue a b from rows", "x y\x1fz\n") == Words{"0.0:x y|z"});
  CHECK(queued("queue 2 from (\n x y\n # aside\n z\n)") == Words{"0.0:|x y", "0.1:|x y", "1.0:|z", "1.1:|z"});
  CHECK(queued("queue a in(x, y z)") == Words{"0.0:x|", "1.0:y|", "2.0:z|"});
  CHECK(queued("queue a in (x\ny\n)") == Words{"0.0:x|", "1.0:y|"});
  std::string many;
  for (int row = 0; row <= 1'000'000; ++row) many += "x\n";
  CHECK_THROWS_WITH(queued("queue from rows", many), doctest::Contains("over 1000000 items"));
  CHECK_THROWS_AS(queued("queue 1000000 in x y"), Refusals);
}

TEST_CASE("a splice has names, a folder and ALL_NODES of its own, and is joined by its ends") {
  const Project project;
  project.write("d/e/inner.dag", "JOB A a.sub\nRETRY ALL_NODES 1");
  project.write("d/s.dag", "JOB A e/a.sub\nSPLICE I inner.dag DIR e\nJOB lone e/a.sub\nPARENT A CHILD I");
  project.write("d/e/a.sub", "executable = /bin/x\nqueue");
  Remarks remarks;
  const Dag dag = read_dag(
      project.folder() / "x.dag",
      "JOB A - NOOP\nsplice S s.dag dir d\nJOB Z - NOOP\nPARENT A CHILD S\nPARENT S CHILD Z\nRETRY ALL_NODES 5",
      remarks);
  remarks.throw_if_refused();
  Words shown;
  for (std::size_t index = 0; index < dag.nodes.size(); ++index) {
    const Dag::Node& node = dag.nodes[index];
    shown.push_back(fmt::format("{} [{}] {}:", node.name, node.folder.string(), node.retries));
    for (const Parent& parent : dag.parents[index]) shown.back() += ' ' + dag.nodes[parent.job].name;
  }
  CHECK(shown == Words{"A [] 5:", "S+A [d] 0: A", "S+I+A [d/e] 1: S+A", "S+lone [d] 0: A", "Z [] 5: S+I+A S+lone"});
}

TEST_CASE("splices that loop, nest too deep or multiply are refused") {
  const auto refusal = [](int files, const std::string& last, bool doubles) {
    const Project project;
    for (int file = 0; file < files; ++file) {
      project.write(fmt::format("{}.dag", file),
                    fmt::format("SPLICE a {0}.dag\n{1}SPLICE b {0}.dag", file + 1, doubles ? "" : "#"));
    }
    project.write(fmt::format("{}.dag", files), last);
    try {
      import_dagman(project.folder() / "x.dag", "SPLICE top 0.dag", project.folder() / "task.yaml");
    } catch (const Refusals& refusals) {
      return refusals.reasons.at(0);
    }
    return std::string();
  };
  CHECK(refusal(63, "JOB A - NOOP", false) == "");
  CHECK(refusal(64, "JOB A - NOOP", false).ends_with("over 64 deep; use fewer"));
  CHECK(refusal(40, "JOB A - NOOP", true).find("over 100000 splices") != std::string::npos);
  CHECK(refusal(15, "JOB A - NOOP\nDOT " + std::string(100'000, 'x'), true).find("over 256 MiB") != std::string::npos);
  CHECK(refusal(2, "SPLICE again ./1.dag", false).find("2.dag:1: './1.dag' is spliced into itself") !=
        std::string::npos);
  CHECK(refusal(0, "", false).find("has no JOB") != std::string::npos);
  CHECK(refusal(0, "SPLICE S x\nRETRY S 1", false).find("there is no file") != std::string::npos);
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
      max_retries = 1
    }
    RETRY A 2)",
                project.folder() / "task.yaml");
  const Task task = load_task_file(project.folder() / "task.yaml").task;
  CHECK(names(task) == "B A");
  CHECK(task.rule_of(SubtaskId{0}).run == "true");
  CHECK(task.rule_of(SubtaskId{1}).retries == 5);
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
      {"container_image = x\narguments = $(container_image)", "", "a.sub:2: 'container_image' cannot"},
      {"+Requirements = x", "", "a.sub:2: 'my.requirements' cannot"},
      {"+RequestMemory = 9", "", "a.sub:2: 'my.requestmemory' cannot"},
      {"+TransferInput = \"x\"", "", "a.sub:2: 'my.transferinput' cannot"},
      {"OnExitRemove = false", "", "a.sub:2: 'onexitremove' cannot"},
      {"request_licences = 1", "", "a.sub:2: 'request_licences' cannot"},
      {"want_io_proxy = true", "", "a.sub:2: 'want_io_proxy = true' cannot"},
      {"arguments = $(MY.DAGManJobId)", "", "a.sub:2: $(MY.DAGManJobId) cannot"},
      {"transfer_output_remaps = \"a = b\"", "", "a.sub:2: transfer_output_remaps moves 'a', which"},
      {"transfer_output_remaps = \"a = b; b = a\"\noutput = a", "", "a.sub:2: 'a' is remapped without end"},
      {"queue x in (\n1", "", "a.sub:2: this '(' is never closed"},
      {"queue x in ()", "", "a.sub:2: this queue has no items"},
      {"queue x matching *.txt", "", "a.sub:2: 'queue ... matching' cannot"},
      {"queue x from [1:] rows", "", "a.sub:2: a slice, a TABLE or a command"},
      {"queue x from ls |", "", "a.sub:2: a slice, a TABLE or a command"},
      {"queue x from absent", "", "a.sub:2: there is no file"},
      {"queue 2 * 3", "", "a.sub:2: queue cannot be read"},
      {"", "JOB B {\nexecutable = /bin/x\noutput = a.sub\n}\nPARENT B CHILD A",
       "x.dag:1: 'a.sub' is read now, but 'B' writes"},
      {"", "SPLICE S s.dag NOOP", "x.dag:2: this SPLICE cannot be read"},
      {"", "SPLICE A s.dag", "x.dag:2: the node 'A' repeats"},
      {"", "SCRIPT PRE A", "x.dag:2: this SCRIPT cannot be read"},
      {"", "SCRIPT PRE A absent", "x.dag:2: the input 'absent'"},
      {"", "SCRIPT PRE A /bin/x $RETURN", "x.dag:2: '$RETURN' cannot be carried over in a PRE"},
      {"", "SCRIPT POST A /bin/x $DAG_STATUS", "x.dag:2: '$DAG_STATUS' cannot"},
      {"queue 2000", "SCRIPT POST A /bin/x", "x.dag:1: 'A' needs a command of over"},
      {"queue\nqueue", "", "a.sub:3: a second 'queue'"},
      {"if x == 1", "", "a.sub:2: 'if x == 1' cannot"},
      {"arguments = $ENV(HOME)", "", "a.sub:2: $ENV() cannot"},
      {"arguments = $$(Arch)", "", "a.sub:2: $$() cannot"},
      {"input = $(RETRY)", "RETRY A 1", "a.sub:2: $(RETRY) cannot"},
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
