#include <algorithm>
#include <csignal>
#include <fstream>

#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/shell.hpp"
#include "agent/host/run/supervisor.hpp"
#include "lib/store/digest.hpp"
#include "tests/unit/agent/host/node.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

TEST_CASE("a command is plain only if a shell would just split it") {
  CHECK(as_plain({.run = " ./solver\t--n=3 a/b.txt данные\n"}).value().words ==
        Words{"./solver", "--n=3", "a/b.txt", "данные"});
  CHECK(as_plain({.run = "true", .shell = {"/bin/sh", "-e"}}).value().words == Words{"true"});
  for (const char* run : {"",    "a > b", "a $x",  "a *", "a ~",    "a 'b'", "a\nb",   "a #b",   "a {b,c}", "a\\ b",
                          "a;b", "! a",   "X=1 a", "%1",  "echo a", "cd a",  "exit 3", "time a", ". a",     "[ a ]"}) {
    CAPTURE(run);
    CHECK_FALSE(as_plain({.run = run}));
  }
  CHECK(as_plain({.run = "a b > c", .outputs = {"c"}}) == PlainCommand{{"a", "b"}, "c"});
  for (const char* run : {"a >> c", "a 2> c", "a > b > c", "a > c b", "echo a > c", "> c", "a > $c"}) {
    CAPTURE(run);
    CHECK_FALSE(as_plain({.run = run, .outputs = {"c", "$c"}}));
  }
  CHECK_FALSE(as_plain({.run = "a", .shell = {"bash", "-l"}}));
  CHECK_FALSE(as_plain({.run = "a", .shell = {"python3"}}));
}

TEST_CASE_FIXTURE(Node, "a command sees its inputs, its outputs' parents and nothing else") {
  REQUIRE(run({.run = "mkdir -p old/er; touch old/er/file .hidden; chmod 0 old/er; chmod 500 old"}).outcome ==
          RunOutcome::succeeded);
  const RunEnded ended = run({.run = "list=$(find . | sort); echo $list > a/b/list; cat in/* > copy",
                              .inputs = {{"in/-$(x) 'ю'", store.put("text")}},
                              .outputs = {"a/b/list", "copy"}});
  REQUIRE(ended.outcome == RunOutcome::succeeded);
  CHECK(store.read(ended.outputs[0].digest) == ". ./a ./a/b ./in ./in/-$(x) 'ю'\n");
  CHECK(ended.outputs[1].digest == digest_of("text"));
  CHECK(ended.inline_files.at(1).bytes == "text");
}

TEST_CASE_FIXTURE(Node, "nothing that a command does to its folder reaches the next") {
  fs::create_directories(dir / "precious" / "data");
  for (const char* faults : {"chmod 0 .", "rmdir $PWD", "rmdir $PWD; ln -s $SHARED/precious $PWD",
                             "ln -s $SHARED/precious link", "mkdir -p $(printf 'deeper/%.0s' {1..1000})"}) {
    CAPTURE(faults);
    REQUIRE(run({.run = faults}).outcome == RunOutcome::succeeded);
    CHECK(output_of({.run = "ls -A > out"}) == "out\n");
    CHECK(std::distance(fs::directory_iterator(dir / "scratch"), {}) == 1);
  }
  CHECK(fs::exists(dir / "precious" / "data"));
}

TEST_CASE_FIXTURE(Node, "changing an input does not change the store") {
  const Blob blob = store.put("original");
  REQUIRE(run({.run = "echo more >> in", .inputs = {{"in", blob}}}).outcome == RunOutcome::succeeded);
  CHECK(store.read(blob.digest) == "original");
}

TEST_CASE_FIXTURE(Node, "a directory passes from one run to the next") {
  const RunEnded made = run({.run = "mkdir -p d/e/f; echo deep > d/e/f/g", .outputs = {"d/e/"}});
  REQUIRE(made.outcome == RunOutcome::succeeded);
  CHECK(output_of({.run = "cp x/y/f/g out", .inputs = {{"x/y/", made.outputs[0]}}}) == "deep\n");
}

TEST_CASE_FIXTURE(Node, "the files of a listed directory are also stored one by one") {
  fs::create_directory(dir / "mine");
  std::ofstream(dir / "mine" / "m") << "b/m";
  const RunEnded ended =
      run({.run = "mkdir -p d/a d/empty other; for f in d/z d/a/x d/a.b d/.h other/o; do echo -n $f > $f; done;"
                  "chmod +x d/z; ln -s z d/link; ln -s $SHARED/mine d/far; ln -s $SHARED/mine b; ln -s d/z l",
           .outputs = {"l", "d/", "other/", "b/"},
           .listed = {"d/", "b/"}});
  REQUIRE(ended.outcome == RunOutcome::succeeded);
  Words pieces;
  for (const auto& [path, blob] : ended.pieces) {
    pieces.push_back(path.ends_with('/') ? path : path + "=" + store.read(blob.digest));
    CHECK(blob.executable == pieces.back().ends_with("=d/z"));
  }
  CHECK(pieces == Words{"b/m=b/m", "d/.h=d/.h", "d/a.b=d/a.b", "d/a/x=d/a/x", "d/empty/", "d/far/m=b/m", "d/link=d/z",
                        "d/z=d/z"});
  CHECK(output_of({.run = "cat d/link d/a/x l > out", .inputs = {{"l", ended.outputs[0]}, {"d/", ended.outputs[1]}}}) ==
        "d/zd/a/xd/z");
  CHECK(fs::exists(dir / "mine" / "m"));
}

TEST_CASE_FIXTURE(Node, "a listed directory past a limit fails, and stores nothing") {
  const auto reason_of = [this](const std::string& script) {
    return run({.run = "n=$(printf %0250d 0); " + script, .outputs = {"d/"}, .listed = {"d/"}}).failure.reason;
  };
  CHECK(reason_of("mkdir -p d/$n/$n/$n/$n/$n/$n/$n/$n/$n").find("longer than 2048 bytes") != std::string::npos);
  CHECK(reason_of("p=d/$n/$n/$n/$n/$n/$n/$n/$n; mkdir -p $p; cd $p; touch {1..8400}").find("16.0 MiB of paths") !=
        std::string::npos);
  CHECK(store.list().empty());
}

TEST_CASE("a library that is too old is the node's lack") {
  const char* said = "./a: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./a)\n";
  CHECK(is_lack_of_the_node({.exit_code = 1, .stderr_tail = said}));
  CHECK_FALSE(is_lack_of_the_node({.exit_code = 1, .stderr_tail = "key 'a' not found\n"}));
}

TEST_CASE("a missing module is the node's lack, if the interpreter died of it") {
  for (const char* said :
       {"Traceback (most recent call last):\nModuleNotFoundError: No module named 'x'\n",
        "/usr/bin/python3: No module named x\n",
        "Error in library(x) : there is no package called 'x'\nCalls: f -> library\nExecution halted\n",
        "Can't locate X.pm in @INC (@INC contains: /a) at - line 1.\nBEGIN failed--compilation aborted at - line 1.\n",
        "\nError: Cannot find module '@a/x'\nRequire stack:\n- /w/a.js\n}\n\nNode.js v18.19.0\n",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'x' imported from /w/a.mjs\n}\n"})
    CHECK_MESSAGE(is_lack_of_the_node({.exit_code = 2, .stderr_tail = said}), said);
  for (const char* said : {"", "ModuleNotFoundError: No module named 'x'\nValueError: bad\n",
                           "Error: there is no package called 'x'\nError in f() : bad\nExecution halted\n",
                           "Can't locate object method \"f\" via package \"X\" at - line 1.\n",
                           "Error: Cannot find module './x'\n}\n\nNode.js v18.19.0\n",
                           "Error: Cannot find module '/w/a.js'\n}\n\nNode.js v18.19.0\n"})
    CHECK_MESSAGE(!is_lack_of_the_node({.exit_code = 1, .stderr_tail = said}), said);
  CHECK_FALSE(is_lack_of_the_node({.reason = "timed out", .stderr_tail = "ModuleNotFoundError: No module named 'x'"}));
}

TEST_CASE_FIXTURE(Node, "an output behind a link is copied, and its target stays") {
  std::ofstream(dir / "mine") << "mine";
  const RunEnded ended =
      run({.run = "rmdir d; ln -s $SHARED d; echo -n a > a; ln -s a b", .outputs = {"a", "b", "d/mine"}});
  REQUIRE(ended.outcome == RunOutcome::succeeded);
  CHECK(store.read(ended.outputs[1].digest) == "a");
  CHECK(store.read(ended.outputs[2].digest) == "mine");
  CHECK(fs::exists(dir / "mine"));
}

TEST_CASE_FIXTURE(Node,
                  "requests and answers may be larger than a socket holds, and inline files stay within their limit") {
  Command command{.run = "for i in {0..9}; do head -c 65536 /dev/urandom > $i; done"};
  for (int index = 0; index < 10; ++index) {
    command.outputs.push_back(std::to_string(index));
    command.env.push_back({"PADDING", std::string(100'000, 'x')});
  }
  const RunEnded ended = run(command);
  CHECK(ended.outputs.size() == 10);
  CHECK(ended.inline_files.size() == inline_files_total_bytes_max / inline_file_bytes_max);
}

TEST_CASE_FIXTURE(Node, "a command inherits no variable, descriptor, input or limit by accident") {
  setenv("STRAY", "1", 1);
  runner.reset();
  boot();
  const Command environment{.run = "cp /proc/self/environ out", .env = {{"A", "1"}, {"A", "$2 3"}, {"HOME", "/h"}}};
  Words settings = split(output_of(environment), std::string_view("\0", 1));
  CHECK(std::ranges::count(settings, "HOME=/h") == 1);
  std::erase_if(settings, [](const std::string& each) { return is_given_by_agents(each.substr(0, each.find('='))); });
  CHECK(settings == Words{"A=$2 3", "SHARED=" + dir.string()});
  CHECK(output_of({.run = "ls /proc/self/fd > out"}) == "0\n1\n2\n3\n");  // The last is how `ls` reads the list.
  CHECK(output_of({.run = "echo dropped; cat > out; ulimit -n >> out"}) == "200\n");
  CHECK(output_of({.run = "cp /proc/self/status out"}).find("SigBlk:\t0000000000000000") != std::string::npos);
  CHECK(run({.run = "yes | head -1"}).failure.exit_code == 128 + SIGPIPE);
}

TEST_CASE_FIXTURE(Node, "programs are found and started as under a shell") {
  CHECK(output_of({.run = "./bare word", .inputs = {program("bare", "echo $1 > out")}}) == "word\n");
  const Input tool = program("bin/tool", "#!/bin/sh\necho found > out");
  CHECK(output_of({.run = "tool", .env = {{"PATH", "bin"}}, .inputs = {tool}}) == "found\n");
  CHECK(output_of({.run = "tool && true", .env = {{"PATH", "bin"}}, .inputs = {tool}}) == "found\n");
  CHECK(output_of({.run = "./bare word > out", .inputs = {program("bare", "echo $1")}}) == "word\n");
  CHECK(output_of({.run = "false; echo $0 > out", .shell = {"sh"}}) == "sh\n");
}

TEST_CASE_FIXTURE(Node, "a failure says what went wrong") {
  struct Case {
    Command command;
    std::string reason;
    std::optional<std::int32_t> exit_code;
    std::string in_stderr;
  };
  const std::vector<Case> cases{
      {{.run = "echo oh no >&2; exit 3"}, "exit status 3", 3, "oh no\n"},
      {{.run = "false | true; true"}, "exit status 1", 1},
      {{.run = "kill -KILL $$"}, "killed by signal 9"},
      {{.run = "no-such-program"}, "exit status 127", 127, "no-such-program: command not found"},
      {{.run = "no-such-program > x"}, "exit status 127", 127, "no-such-program: command not found"},
      {{.run = "touch tool; ./tool"}, "exit status 126", 126, "Permission denied"},
      {{.run = "true", .shell = {"no-such-shell"}}, "cannot run no-such-shell", 127},
      {{.run = std::string(4'000'000, ';')}, "put it in a file"},
      {{.run = "touch a", .outputs = {"a", "b"}}, "did not make its output b"},
      {{.run = "mkdir a", .outputs = {"a"}}, "declare it as a/"},
      {{.run = "touch a", .outputs = {"a/"}}, "a/ is no directory"},
      {{.run = "mkfifo a", .outputs = {"a"}}, "a is not a regular file"},
      {{.run = "yes >&2", .timeout = 50ms}, "timed out after 50ms"},
  };
  for (const Case& expected : cases) {
    const RunEnded ended = run(expected.command);
    INFO(expected.reason, " / ", ended.failure.reason, " / ", ended.failure.stderr_tail);
    CHECK(ended.outcome == (expected.exit_code >= 126 ? RunOutcome::unable : RunOutcome::failed));
    CHECK(ended.failure.reason.find(expected.reason) != std::string::npos);
    CHECK(ended.failure.exit_code == expected.exit_code);
    CHECK(ended.failure.stderr_tail.find(expected.in_stderr) != std::string::npos);
  }
  CHECK(store.list().empty());
}

TEST_CASE_FIXTURE(Node, "only the end of stderr is kept") {
  const std::string tail = run({.run = "seq 200000 >&2; false"}).failure.stderr_tail;
  CHECK(tail.size() == stderr_tail_bytes_max);
  CHECK(tail.ends_with("\n200000\n"));
}

TEST_CASE_FIXTURE(Node, "a command does not start on inputs that are damaged or missing") {
  const Blob damaged = store.put("good");
  const Blob missing{digest_of("gone"), 4};
  std::ofstream(store.path_of(damaged.digest)) << "evil";
  const RunEnded ended =
      run({.run = "touch $SHARED/ran", .inputs = {{"a", damaged}, {"b", store.put("fine")}, {"c", missing}}});
  CHECK(ended.outcome == RunOutcome::input_lost);
  CHECK(std::ranges::is_permutation(ended.lost, std::vector{damaged.digest, missing.digest}));
  CHECK_FALSE(fs::exists(dir / "ran"));
}

TEST_CASE_FIXTURE(Node, "a run that fails while the disk takes no write is not to blame") {
  CHECK(has_room(store.partials()));
  CHECK(fs::is_empty(store.partials()));
  Command command{.run = "false"};
  fs::path broken = store.partials();
  SUBCASE("its command failed") {}
  SUBCASE("its output cannot be stored") {
    command = {.run = "touch out", .outputs = {"out"}};
    broken = store.path_of({}).parent_path();
  }
  fs::remove(broken);
  const RunEnded ended = run(command);
  CHECK(ended.outcome == RunOutcome::unable);
  CHECK(ended.failure.reason == "cannot write in '" + broken.native() + "': No such file or directory");
}

TEST_CASE_FIXTURE(Node, "a scratch folder that has been removed is made again") {
  CHECK(run({.run = "true"}).outcome == RunOutcome::succeeded);
  remove_tree(scratch_in(dir));
  CHECK(output_of({.run = "echo made > out"}) == "made\n");
}

TEST_CASE_FIXTURE(Node, "a keeper that cannot be started is the node's fault") {
  const fs::path program = dir / "keeper";
  fs::create_symlink(KEEPER_PROGRAM, program);
  runner.reset();
  boot(program);
  start({.run = "sleep 100"});
  fs::remove(program);
  const RunEnded ended = run({.run = "true"});
  CHECK(ended.outcome == RunOutcome::unable);
  CHECK(ended.failure.reason == "cannot start a keeper process: No such file or directory");
}

}  // namespace
}  // namespace artel
