#pragma once

namespace artel::web {

/// Whether the other end of a TCP connection is a socket on this machine that belongs to our own account.
bool is_peer_our_account(int socket);

}  // namespace artel::web
