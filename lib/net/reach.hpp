#pragma once

#include <string>

#include "lib/net/messenger.hpp"

// Where an agent listens, and what it is called. Nothing here sends a packet, but to look up a host's name.
namespace artel {

struct Reach {
  std::string listen;     // HOST[:PORT]. Empty for every interface, or for loopback if the boards are there.
  std::string advertise;  // HOST[:PORT],... that others dial. Whatever is left out is as in `listen`.
  bool no_listen = false;
};

/// Listens as asked, and gives an agent's Address. Throws InputError, or ConnectionError while no board has a route
/// or the address to listen on is not up; after that, it may be called again. It turns the loop while names are looked
/// up.
Address open_for_peers(Messenger& messenger, const Reach& reach);

}  // namespace artel
