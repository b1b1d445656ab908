#include "agent/host/run/worker_socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <nlohmann/json.hpp>

#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/staging.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/words.hpp"

namespace artel {
namespace {

constexpr std::size_t answer_bytes_max = 4096;
constexpr std::size_t answer_bytes_shown = 200;
constexpr int exit_code_max = 255;

/// A negative code is a signal, as Python's `subprocess` gives it.
std::optional<int> wait_status_in(const nlohmann::json& answer) {
  const auto code = answer.find("exit_code");
  if (code == answer.end() || !code->is_number_integer() || *code > exit_code_max || *code <= -NSIG)
    return std::nullopt;
  const int number = *code;
  return number < 0 ? W_EXITCODE(0, -number) : W_EXITCODE(number, 0);
}

}  // namespace

std::string request_for_worker(const std::string& folder, const Variables& variables) try {
  return nlohmann::ordered_json{{"folder", folder}, {"env", variables}}.dump() + '\n';
} catch (const nlohmann::json::type_error&) {
  throw BadInput(
      "one of its variables is not UTF-8, which a worker cannot be sent; rename the file that it comes from");
}

WorkerSocket::WorkerSocket() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket for a worker");
  socket_ = Descriptor(ends[0]);
  other_end_ = Descriptor(ends[1]);
}

void WorkerSocket::ask(std::string request) {
  unsent_ = std::move(request);
  send_more();
}

void WorkerSocket::send_more() {
  const ssize_t count = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) unsent_.erase(0, count);
  if (count < 0 && errno != EAGAIN) is_closed_ = was_ignored_ = true;
}

pollfd WorkerSocket::watch() const {
  return {is_closed_ ? -1 : socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

std::optional<WorkerSocket::Answer> WorkerSocket::exchange() {
  if (!unsent_.empty()) send_more();
  std::array<char, answer_bytes_max> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) {
    was_ignored_ = was_ignored_ || (count < 0 && errno == ECONNRESET);
    is_closed_ = is_closed_ || count == 0 || errno != EAGAIN;
    return std::nullopt;
  }
  received_.append(buffer.data(), count);
  // A whole answer counts before its line has ended, since a forgotten newline would otherwise be a hang.
  received_.erase(0, received_.find_first_not_of(task_file::white_space));
  const nlohmann::json answer = nlohmann::json::parse(received_, nullptr, false);
  if (!answer.is_object() && received_.find('\n') == std::string::npos && received_.size() <= answer_bytes_max)
    return std::nullopt;

  const std::string line(task_file::trimmed(std::exchange(received_, {})));
  const std::optional<int> status = wait_status_in(answer);
  if (status) return Answer{*status == 0 ? std::nullopt : std::optional(failure_in(*status))};
  const std::string reason = fmt::format(R"(its worker answered '{}'; answer with one line such as {{"exit_code": 0}})",
                                         printable(line.substr(0, answer_bytes_shown)));
  const auto refusal = answer.find("refusal");
  return Answer{Failure{.reason = reason},
                refusal != answer.end() && refusal->is_string() ? refusal->get<std::string>() : ""};
}

bool WorkerSocket::is_quiet() { return unsent_.empty() && !exchange() && received_.empty() && !is_closed_; }

}  // namespace artel
