#include "cli/fleet/host_session.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

#include "agent/host/daemon.hpp"
#include "cli/fleet/attachment.hpp"
#include "cli/json_values.hpp"
#include "cli/local_pool.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/io/process.hpp"
#include "lib/net/address.hpp"

namespace artel::cli {
namespace {

/// With no progress, until the agent has joined.
constexpr Duration joining_patience = 60s;
constexpr std::size_t line_bytes_max = 4096;

// What OpenSSH logs about `-R` with port 0.
constexpr std::string_view port_remark = "Allocated port ";
constexpr std::string_view no_port_remark = "remote port forwarding failed for listen port 0";

// A login script may leave a line unfinished. The program comes in pieces, so that a client that has vanished is
// noticed.
constexpr const char* attachment_form = R"sh(set -e
umask 077
exec 2>&1
echo
if [ "$(uname -sm)" != {system} ]; then
  echo "it is $(uname -sm), and this program is for" {system}
  exit 1
fi
folder=$(mktemp -d {dir}/{prefix}XXXXXXXX)
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT PIPE TERM
cd "$folder"
left={size}
while [ $left -gt 0 ]; do
  piece=$((left < 262144 ? left : 262144))
  timeout {patience} dd bs=$piece count=1 iflag=fullblock status=none >> artel
  left=$((left - piece))
done
[ $(wc -c < artel) -eq {size} ]
chmod 700 artel
if ! ./artel --version > /dev/null; then
  echo "programs cannot run in ${{folder%/*}}, as on a disk that is mounted noexec; choose another --dir"
  exit 1
fi
./artel launch attached
)sh";

std::pair<Descriptor, Descriptor> make_stream() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a stream for ssh");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// An agent's log line that cannot be why its session ends.
bool is_routine(const std::string& line, bool has_joined) {
  return line.find(" info: ") != std::string::npos || (has_joined && line.find(" warning: ") != std::string::npos);
}

Words command_for(const FleetPlan& plan, const FleetHost& host) {
  const std::string reader = script_reader(plan.script.size());
  if (!host.destination) return {"sh", "-c", reader};
  Words command = plan.ssh;
  command.insert(command.end(), {"-R", "127.0.0.1:0:" + plan.pool.boards.front(), "--", *host.destination, reader});
  return command;
}

}  // namespace

std::string attachment_script(const std::string& dir, std::size_t program_size) {
  return fmt::format(attachment_form, fmt::arg("system", shell_word(own_system())), fmt::arg("dir", shell_folder(dir)),
                     fmt::arg("prefix", attachment::folder_prefix), fmt::arg("size", program_size),
                     fmt::arg("patience", attachment::silence_max / 1s));
}

HostSession::HostSession(Loop& loop, const FleetPlan& plan, const FleetHost& host, Handlers handlers)
    : loop_(loop),
      plan_(plan),
      host_(host),
      handlers_(std::move(handlers)),
      unsent_{plan.script, plan.program},
      log_(LocalPool::log_of(host.name), std::ios::app),
      stalling_(loop, [this] {
        give_up(fmt::format("nothing has happened there for {}", format_duration(joining_patience)));
      }) {
  auto [our_input, its_input] = make_stream();
  auto [our_output, its_output] = make_stream();
  const Words command = command_for(plan, host);
  // In a session of its own, so that Ctrl-C leaves it to bring the agent down.
  const auto [child, error] = spawn({.program = command.front(),
                                     .arguments = command,
                                     .environment = own_environment(),
                                     .leads = Launch::Leads::session,
                                     .input = {its_input.get()},
                                     .output = {its_output.get()},
                                     .errors = {its_output.get()}});
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command.front(), describe_errno(error)));
  child_ = child;
  input_ = std::move(our_input);
  output_ = std::move(our_output);
  if (!host.destination) port_ = parse_address(plan.pool.boards.front()).port;
  loop_.watch(output_.get(), [this] { read_output(); });
  stalling_.set_after(joining_patience);
  write_more();
}

HostSession::~HostSession() {
  hang_up();
  if (child_ == 0) return;
  loop_.unwatch(output_.get());
  if (!host_.destination) return;  // That child is the far end itself.
  kill(child_, SIGKILL);
  reap(child_);
}

void HostSession::leave() {
  if (has_joined_) return send(attachment::leave);
  hang_up();
  if (child_ != 0 && !is_ready_ && !port_) kill(child_, SIGTERM);  // It may be waiting for a host that is down.
}

void HostSession::hang_up() {
  if (std::exchange(is_writing_, false)) loop_.unwatch(input_.get());
  input_.close();
  keeping_alive_.cancel();
}

void HostSession::send(std::string_view line) {
  if (!input_) return;
  unsent_.insert(unsent_.end(), {line, "\n"});
  write_more();
}

void HostSession::write_more() {
  while (!unsent_.empty()) {
    std::string_view& next = unsent_.front();
    const ssize_t count = ::send(input_.get(), next.data(), next.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return hang_up();
    if (count < 0) break;
    if (settings_.empty()) stalling_.set_after(joining_patience);
    next.remove_prefix(static_cast<std::size_t>(count));
    if (next.empty()) unsent_.pop_front();
  }
  if (std::exchange(is_writing_, !unsent_.empty()) == !unsent_.empty()) return;
  is_writing_ ? loop_.watch_writable(input_.get(), [this] { write_more(); }) : loop_.unwatch(input_.get());
}

void HostSession::keep_alive() {
  keeping_alive_.set_after(attachment::keep_alive_interval);
  if (unsent_.empty()) send("");
}

void HostSession::read_output() {
  std::array<char, line_bytes_max> piece{};
  const ssize_t count = recv(output_.get(), piece.data(), piece.size(), 0);
  if (count <= 0) return end();
  log_.write(piece.data(), count).flush();
  for (const char letter : std::string_view(piece.data(), static_cast<std::size_t>(count))) {
    if (letter == '\n') on_line(std::exchange(unread_, {}));
    if (letter != '\n' && letter != '\r' && unread_.size() < line_bytes_max) unread_ += letter;
  }
}

void HostSession::on_line(const std::string& line) {
  const std::size_t remark = line.find(port_remark);
  if (remark != std::string::npos && line.ends_with(" to " + plan_.pool.boards.front())) {
    std::from_chars(&line[remark + port_remark.size()], &line.back(), port_.emplace());
    handlers_.on_logged_in();
  } else if (line.ends_with(no_port_remark)) {
    give_up("its sshd forwards no port (AllowTcpForwarding); allow that, or use `artel launch ssh`");
  } else if (line.ends_with(attachment::ready)) {
    is_ready_ = true;
  } else if (line.ends_with(joined_remark) && !std::exchange(has_joined_, true)) {
    stalling_.cancel();
    handlers_.on_joined();
  } else if (!line.empty() && !is_routine(line, has_joined_)) {
    last_words_ = line;
  }
  if (is_ready_ && port_ && settings_.empty()) start_agent(*port_);
}

void HostSession::start_agent(std::uint16_t port) {
  Pool pool = plan_.pool;
  pool.boards = {to_address(HostPort{"127.0.0.1", port})};
  Json variables = Json::object();
  for (const auto& [name, value] : plan_.variables) variables[name] = value;
  settings_ =
      dump({{"pool", to_text(pool)}, {"options", host_.options}, {"variables", variables}, {"secrets", plan_.secrets}});
  send(settings_);
  keep_alive();
}

void HostSession::give_up(std::string cause) {
  cause_ = std::move(cause);
  hang_up();
  kill(child_, SIGTERM);
}

void HostSession::end() {
  loop_.unwatch(output_.get());
  stalling_.cancel();
  hang_up();
  const int status = reap(std::exchange(child_, 0));
  if (status == 0 && has_joined_) return handlers_.on_ended(std::nullopt);
  const std::string told =
      last_words_.empty() ? "the connection ended with " + describe_wait_status(status) : last_words_;
  handlers_.on_ended(cause_.value_or(told));
}

}  // namespace artel::cli
