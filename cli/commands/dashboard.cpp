#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/log_options.hpp"
#include "cli/output.hpp"
#include "dashboard/serve.hpp"
#include "dashboard/web_port.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode dashboard(const Arguments& arguments) {
  set_up_logging(arguments);
  WebPort port = open_web_port(arguments);
  Client client(arguments);
  list_agents(client.connection());  // A wrong pool file is better told here than on the page.
  print_line(port.url);
  serve_dashboard(std::move(port.listener), port.access, client.connection().messenger().pool(), {});
  return ExitCode::success;
}

}  // namespace

Subcommand dashboard_command() {
  return {"dashboard",
          "Serve a pool's dashboard from this machine, in the foreground",
          "artel dashboard --pool lab/user.pool",
          {web_option(), web_token_option(), log_level_option(), log_format_option()},
          dashboard};
}

}  // namespace artel::cli
