#include "cli/fleet/ssh.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

bool is_host_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 ||
         std::string_view("._-@:%+/[]").find(static_cast<char>(letter)) != std::string::npos;
}

}  // namespace

Option ssh_config_option() { return {"--ssh-config", "FILE", "In place of ~/.ssh/config", "-F"}; }

Option ssh_setting_option() {
  return {.name = "--ssh-option",
          .value = "KEY=VALUE",
          .help = "A setting for ssh, such as Port=2222; repeat for more",
          .repeats = true};
}

Words checked_hosts(const Words& typed) {
  Words hosts;
  std::set<std::string> seen;
  for (std::string host : typed) {
    if (host.starts_with("\xef\xbb\xbf")) host.erase(0, 3);
    if (host.ends_with('\r')) host.pop_back();
    if (host.empty() || !seen.insert(host).second) continue;
    // ssh would put the name into a ProxyCommand unquoted.
    if (host.starts_with('-') || !std::ranges::all_of(host, is_host_letter)) {
      throw InputError(fmt::format("'{}' is not a host; give each as its own word: HOST, USER@HOST or ssh://HOST:PORT",
                                   printable(host)));
    }
    hosts.push_back(std::move(host));
  }
  return hosts;
}

Words ssh_words(const Arguments& arguments, const Words& own) {
  Words command{"ssh", "-T", "-a", "-x"};
  if (const auto file = arguments.text("--ssh-config")) command.insert(command.end(), {"-F", *file});
  const Words usual{"BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=10", "RemoteCommand=none"};
  // Of two settings ssh takes the first.
  for (const Words& settings : {own, arguments.all("--ssh-option"), usual}) {
    for (const std::string& setting : settings) command.insert(command.end(), {"-o", setting});
  }
  return command;
}

/// The login shell may be csh or fish, so it is shown nothing of the user's.
std::string script_reader(std::size_t script_size) {
  return fmt::format(R"sh(sh -c 'eval "$(dd bs=1 count={} 2>/dev/null)"')sh", script_size);
}

std::string own_system() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {}", system.sysname, system.machine);
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string shell_words(const Words& words) {
  Words quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return fmt::to_string(fmt::join(quoted, " "));
}

std::string shell_folder(std::string folder) {
  if (folder == "~" || folder.starts_with("~/")) folder.erase(0, 2);
  return (folder.starts_with('/') ? "" : "\"$HOME\"/") + shell_word(folder);
}

}  // namespace artel::cli
