#include "tests/unit/lib/task/growing.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

/// The variables and the subtasks, or else the mistake.
std::string rows_in(const std::string& sheet, const std::string& command = "x", const std::string& name = "s.csv") {
  const Project project;
  project.write(name, sheet);
  const std::string source = fmt::format("subtasks: {{r: {{run: '{}', foreach: {}}}}}", command, name);
  if (std::string mistake = project.mistake(source); !mistake.empty()) return mistake;
  const Task task = project.load(source);
  return fmt::format("{}: {}", fmt::join(task.rules.front().loop, " "), names(task));
}

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(is_big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

TEST_CASE("a sheet gives the same rows however it was saved") {
  const std::u16string wide = u"\ufeffid\tnote\r\n007\tмост 😀\r\nb\t\r\n";
  for (const std::string& sheet : std::vector<std::string>{
           "id,note\n007,мост 😀\nb,\n",
           "\ufeffid,note\r\n007,мост 😀\r\nb,",
           "id;note\r007;мост 😀\rb;\r",
           "sep=|\nid|note\n007|мост 😀\nb|\n",
           "\n,,\n,id,note,\n,,,\n,007,мост 😀,\n\n,b,,\n,,\n",
           " \"id\" , note\u00a0\n\"007\", \"мост 😀\" \nb ,\"\"\n",
           utf16(wide, false),
           utf16(wide, true),
       }) {
    CAPTURE(sheet);
    CHECK(rows_in(sheet) == "id note: r[007,мост 😀] r[b,]");
  }
  CHECK(rows_in("a;b\n1,5;\"x;\"\"y\"\"\r\nz\"\n2;3\" disk") == "a b: r[1,5,x;\"y\"\nz] r[2,3\" disk]");
  CHECK(rows_in("only\n1,5\n", "x", "S.TSV") == "only: r[1,5]");
}

TEST_CASE("a last row that is only called a total, or only happens to be one, is data") {
  CHECK(rows_in("a,b\nx,1\ny,2\ntotal,4\n") == "a b: r[x,1] r[y,2] r[total,4]");
  CHECK(rows_in("a,b\nx,1\ny,2\nz,3\n") == "a b: r[x,1] r[y,2] r[z,3]");
}

TEST_CASE("headers become variables, spelt as the rule spells them") {
  const std::string sheet = "Sample ID,2nd read (R2),имя,Path\na,b,c,d\n";
  CHECK(rows_in(sheet) == "Sample_ID _2nd_read_R2 column3 Path: r[a,b,c,d]");
  CHECK(rows_in(sheet, "${sample_id} $PATH") == "sample_id _2nd_read_R2 column3 Path: r[a,b,c,d]");
}

TEST_CASE("a sheet that could be misread is refused with its line") {
  for (const auto& [sheet, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "1: s.csv:1: the sheet has no rows"},
           {"a,b\n", "1: s.csv:1: the sheet has no rows"},
           {"Title\n\na,b\n1,2\n", "1: s.csv:3: 'b' is in column 2, which line 1 does not name"},
           {"Title,\na,b\n1,2\n", "1: s.csv:2: 'b' is in column 2"},
           {"a,b\n\"1\n\",2\nTotal\n", "1: s.csv:4: the row ends before the column 'b'"},
           {"a,b\n1,2\n1,2\n", "1: s.csv:3: the row repeats the one on line 2"},
           {"a,b\nx,0.1\ny,0.2\n\nTotal:,0.3\n", "1: s.csv:5: this row adds up the others"},
           {"a b,a-b\n1,2\n", "1: s.csv:1: two columns give the variable 'a_b'"},
           {"a\n\"1\n2\n", "1: s.csv:2: a quote is never closed"},
           {"a\n\"1\"2\n", "1: s.csv:2: text follows a closing quote"},
           {"a\ncaf\xe9\n", "1: s.csv:2: this is not UTF-8"},
           {"PATH\n1\n", "1: commands would get 'PATH'"},
           {"a,b\n\"1,2\",3\n1,\"2,3\"\n", "1: two subtasks are named 'r[1,2,3]'"},
       }) {
    CHECK(rows_in(sheet).substr(0, expected.size()) == expected);
  }
  CHECK(Project().mistake("subtasks: {r: {run: x, foreach: s.csv}}").find("put the sheet 's.csv'") !=
        std::string::npos);
}

TEST_CASE("a task that grows keeps its sheets") {
  const Task posted = [] {
    const Project project;
    project.write("s.csv", "s,k\na,1\n");
    return project.load("subtasks: {m: {run: x, outputs: d/a/}, r: {run: x, foreach: [s.csv, d/$s/$c]}}");
  }();
  CHECK(names(grow_task(posted, {{"d/a/", {"d/a/x"}}})) == "m r[a,1,x]");
}

}  // namespace
}  // namespace artel::test
