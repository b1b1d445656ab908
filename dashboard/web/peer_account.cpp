#include "dashboard/web/peer_account.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "lib/io/descriptor.hpp"

namespace artel::web {
namespace {

/// Gives the address's family, or zero.
sa_family_t read_end(decltype(getsockname)* read, int socket, __be16& port, void* host) {
  union {
    sockaddr any;
    sockaddr_in four;
    sockaddr_in6 six;
  } end{};
  if (socklen_t size = sizeof end; read(socket, &end.any, &size) != 0) return 0;
  const bool is_four = end.any.sa_family == AF_INET;
  port = is_four ? end.four.sin_port : end.six.sin6_port;
  is_four ? std::memcpy(host, &end.four.sin_addr, sizeof(in_addr))
          : std::memcpy(host, &end.six.sin6_addr, sizeof(in6_addr));
  return end.any.sa_family;
}

}  // namespace

// SO_PEERCRED tells nothing of TCP, so this asks the kernel for the socket whose ends are ours the other way round.
bool is_peer_our_account(int socket) {
  struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } question{.head = {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
             .body = {.sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U}};
  inet_diag_sockid& wanted = question.body.id;
  wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  read_end(getsockname, socket, wanted.idiag_dport, wanted.idiag_dst);
  question.body.sdiag_family = static_cast<__u8>(read_end(getpeername, socket, wanted.idiag_sport, wanted.idiag_src));

  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } answer{};
  const Descriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (send(kernel.get(), &question, sizeof question, 0) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0)
    return false;
  // A socket that has been closed shows as root's, and a listener on that port would be found in place of one that is
  // gone.
  return answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_inode != 0 &&
         answer.body.id.idiag_dport == wanted.idiag_dport && answer.body.idiag_uid == geteuid();
}

}  // namespace artel::web
