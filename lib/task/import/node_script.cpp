#include "lib/task/import/node_script.hpp"

#include "lib/base/text.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/late_value.hpp"
#include "lib/task/import/submit_file.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {

NodeScript read_node_script(std::string_view rest, const Place& place, Remarks& remarks) {
  NodeScript script{.place = place};
  std::string word = lower_case(take_word(rest));
  if (word == "defer") {
    const auto take_count = [&](std::uint32_t least, std::uint32_t most) {
      return count_in({"DEFER", std::string(take_word(rest)), place}, least, most);
    };
    script.deferral = {take_count(1, 255), take_count(0, static_cast<std::uint32_t>(duration_max / 1s))};
    word = lower_case(take_word(rest));
  }
  if (word == "debug") {
    remarks.note("not written, since a script's output goes to its subtask's log", std::string(take_word(rest)));
    take_word(rest);
    word = lower_case(take_word(rest));
  }
  script.node = take_word(rest);
  script.program = take_word(rest);
  if (script.program.empty() || (word != "pre" && word != "post" && word != "hold")) {
    refuse_in(place, "this SCRIPT cannot be read; write SCRIPT PRE or SCRIPT POST, then NODE PROGRAM ARGUMENT...");
  }
  if (word == "post") script.kind = NodeScript::Kind::post;
  if (word == "hold") {
    script.kind = NodeScript::Kind::hold;
    remarks.leave_out("SCRIPT HOLD");
  }
  while (!rest.empty()) script.arguments.emplace_back(take_word(rest));
  return script;
}

std::vector<std::string> arguments_for(const NodeScript& script, const NodeFacts& node) {
  std::map<std::string, std::string> macros{{"$job", node.name},
                                            {"$node", node.name},
                                            {"$retry", late_value(retry_variable)},
                                            {"$max_retries", std::to_string(node.retries)},
                                            {"$node_count", std::to_string(node.nodes)}};
  const bool is_post = script.kind == NodeScript::Kind::post;
  if (is_post) {
    macros.insert({{"$return", late_value(return_variable)},
                   {"$success", late_value(success_variable)},
                   {"$pre_script_return", node.has_pre ? "0" : "-1"},
                   {"$clusterid", std::to_string(node.cluster)},
                   {"$jobid", fmt::format("{}.{}", node.cluster, node.jobs - 1)},
                   {"$job_count", std::to_string(node.jobs)},
                   {"$job_abort_count", "0"}});
  }
  std::vector<std::string> words = script.arguments;
  for (std::string& word : words) {
    if (!word.starts_with('$')) continue;
    const auto macro = macros.find(lower_case(word));
    if (macro == macros.end()) {
      refuse_in(script.place, "{} cannot be carried over in a {} script; write its value, or remove it", quote(word),
                is_post ? "POST" : "PRE");
    }
    word = macro->second;
  }
  return words;
}

}  // namespace artel::task_file
