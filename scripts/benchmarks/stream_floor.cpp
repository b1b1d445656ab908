// usage: stream-floor give|take HOST:PORT MEBIBYTES
// The most that a CURVE connection can carry: from memory to memory, with no file, digest or credit.
// The taker listens, and prints the bytes a second. The giver ends with its input.

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>
#include <zmq.hpp>

namespace {

constexpr std::size_t message_bytes = std::size_t{256} * 1024;
constexpr int messages_per_mebibyte = 4;
constexpr int queue_messages_max = 16;

// The example in zmq_curve(7): only zeros cross this connection.
constexpr const char* public_key = "rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7";
constexpr const char* secret_key = "JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6";

void give(zmq::context_t& context, const std::string& endpoint, int messages) {
  zmq::socket_t socket(context, zmq::socket_type::push);
  socket.set(zmq::sockopt::sndhwm, queue_messages_max);
  socket.set(zmq::sockopt::curve_serverkey, public_key);
  socket.set(zmq::sockopt::curve_publickey, public_key);
  socket.set(zmq::sockopt::curve_secretkey, secret_key);
  socket.set(zmq::sockopt::linger, 0);
  socket.connect(endpoint);
  static std::string zeros(message_bytes, '\0');
  for (int sent = 0; sent <= messages; ++sent) {
    socket.send(zmq::message_t(zeros.data(), zeros.size(), nullptr), zmq::send_flags::none);
  }
  // To close now could cost the taker what it has not yet read.
  std::cin.ignore();
}

void take(zmq::context_t& context, const std::string& endpoint, int messages) {
  zmq::socket_t socket(context, zmq::socket_type::pull);
  socket.set(zmq::sockopt::rcvhwm, queue_messages_max);
  socket.set(zmq::sockopt::curve_server, true);
  socket.set(zmq::sockopt::curve_secretkey, secret_key);
  socket.bind(endpoint);
  zmq::message_t message;
  std::size_t bytes = 0;
  static_cast<void>(socket.recv(message));  // The first only starts the clock.
  const auto start = std::chrono::steady_clock::now();
  for (int taken = 0; taken < messages; ++taken) bytes += socket.recv(message).value_or(0);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << static_cast<double>(bytes) / time.count() << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string side = argc == 4 ? argv[1] : "";
  if (side != "give" && side != "take") {
    std::cerr << "usage: stream-floor give|take HOST:PORT MEBIBYTES\n";
    return 2;
  }
  zmq::context_t context;
  (side == "give" ? give : take)(context, std::string("tcp://") + argv[2], std::atoi(argv[3]) * messages_per_mebibyte);
  return 0;
} catch (const zmq::error_t& error) {
  std::cerr << "stream-floor: " << error.what() << '\n';
  return 1;
}
