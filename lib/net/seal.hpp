#pragma once

#include <string>
#include <string_view>

#include "lib/net/pool.hpp"
#include "lib/net/revocations.hpp"

// A seal is a user's credential, and that user's signature over a task's id and the digest of its graph. The graph
// holds every command and the digest of every shipped file.
namespace artel {

std::string seal_task(const Pool& user, TaskId task, const Digest& graph);

/// The name of the user who signed. Throws InputError unless that is a user of this pool, and not revoked.
std::string signer_of(std::string_view seal, TaskId task, const Digest& graph, const Key& pool_key,
                      const Revocations& revocations);

}  // namespace artel
