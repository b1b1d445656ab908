#include "dashboard/report.hpp"

#include <fmt/core.h>

#include <fstream>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/store/files.hpp"

namespace artel::cli {
namespace {

ExitCode write_report(const Arguments& arguments) {
  const std::string file = arguments.required("--output");
  Client client(arguments);
  const Report report = make_report(client.connection(), find_task(client.connection(), arguments.required("ID")));
  if (!report.has_all_logs) note("some logs are left out, for their size; `artel logs` has them");
  if (file == "-") {
    print(report.html);
    return ExitCode::success;
  }
  if (!(std::ofstream(file, std::ios::binary) << report.html << std::flush)) fail_to("write", file, errno);
  note(
      fmt::format("{} in {}; it holds the task's commands and logs", format_size(report.html.size()), printable(file)));
  return ExitCode::success;
}

}  // namespace

Subcommand report_command() {
  return {
      "report",
      "Write an ended task's dashboard page as one HTML file",
      "artel report last -o report.html",
      {id_option(),
       {.name = "--output", .value = "FILE", .help = "Where it goes; - for stdout", .letter = "-o", .required = true}},
      write_report};
}

}  // namespace artel::cli
