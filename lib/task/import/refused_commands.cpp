#include "lib/task/import/refused_commands.hpp"

#include <array>
#include <string>

namespace artel::task_file {
namespace {

/// Names have no underscores here, since HTCondor also takes most commands by the name of their attribute.
struct RefusedCommands {
  std::string_view names;
  std::string_view remedy;

  bool has(const std::string& name) const { return names.find(' ' + name + ' ') != std::string_view::npos; }
};

constexpr std::string_view use_tags = "remove it, and give the subtask 'tags' in the task file";

constexpr auto refused_commands = std::to_array<RefusedCommands>({
    {" containerimage containerservicenames containertargetdir dockerimage dockernetworktype dockeroverrideentrypoint"
     " mountunderscratch singularityimage wantcontainer wantdocker ",
     "make the executable a script that starts the container"},
    {" cudaversion gpusmaximumcapability gpusminimumcapability gpusminimummemory gpusminimumruntime gpusmaxcapability"
     " gpusmincapability gpusminmemory gpusminruntime gridresource requiregpus requirements ",
     use_tags},
    {" concurrencylimits concurrencylimitsexpr ", "remove it: the agents' cores and memory limit what runs at once"},
    {" checkpointexitcode exitrequirements onevictchecks onexithold onexitremove retryuntil successcheckpointexitcode"
     " successexitcode jobsuccessexitcode ",
     "remove it, and let RETRY or a POST script judge the exit code"},
    {" periodichold periodicrelease periodicremove periodicvacate ",
     "remove it, and use allowed_execute_duration or RETRY"},
    {" crondayofmonth crondayofweek cronhour cronminute cronmonth deferraltime ",
     "remove it, and start the task at that time"},
    {" appendfiles fileremaps outputdestination outputdirectory remoteinitialdir transferinputremaps transferplugins ",
     "remove it, and place the files with transfer_input_files and transfer_output_remaps"},
    {" scitokensfile useoauthservices usescitoken usescitokens usex509userproxy x509userproxy ",
     "remove it, and keep the credential on the agents"},
    {" arguments2 environment2 ", "write 'arguments' or 'environment', with double quotes around the value"},
    {" jarfiles postcmd precmd primaryunixgroup shell stacksize tooldaemoncmd ",
     "make the executable a script that does this"},
    {" machinecount ", "remove it: a job runs on one agent"},
});

/// These are carried over as commands, but as attributes they would be expressions.
constexpr RefusedCommands overriding_attributes{
    " allowedexecuteduration allowedjobduration args arguments cmd commoninputfiles env environment err in"
    " isnoopjob iwd jobmaxretries jobuniverse out preserverelativepaths publicinputfiles shouldtransferfiles"
    " transfererr transferexecutable transferin transferinput transferout transferoutput transferoutputremaps"
    " wantioproxy whentotransferoutput ",
    "write the submit command that sets it"};

}  // namespace

std::optional<std::string_view> remedy_for_command(std::string_view name) {
  const bool is_attribute = name.starts_with("my.");
  std::string bare(name.substr(is_attribute ? 3 : 0));
  std::erase(bare, '_');
  if (bare == "requestdisk") return std::nullopt;
  if (name.starts_with("request_")) return use_tags;
  if (is_attribute && (bare.starts_with("request") || overriding_attributes.has(bare))) {
    return overriding_attributes.remedy;
  }
  for (const RefusedCommands& commands : refused_commands) {
    if (commands.has(bare)) return commands.remedy;
  }
  return std::nullopt;
}

}  // namespace artel::task_file
