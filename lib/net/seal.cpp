#include "lib/net/seal.hpp"

#include <fmt/core.h>

#include "lib/net/identity.hpp"

namespace artel {
namespace {

std::string sealed_text(TaskId task, const Digest& graph) {
  return fmt::format("artel task 1\n{}\n{}", to_string(task), to_hex(graph.bytes));
}

}  // namespace

std::string seal_task(const Pool& user, TaskId task, const Digest& graph) {
  ByteWriter writer;
  write_credential(writer, user.own);
  return writer.array(sign(signing_seed(user.secret_key), sealed_text(task, graph))).take();
}

std::string signer_of(std::string_view seal, TaskId task, const Digest& graph, const Key& pool_key,
                      const Revocations& revocations) {
  if (seal.empty()) throw InputError("no user signed the task");
  ByteReader reader(seal);
  const Credential signer = read_credential(reader);
  Signature signature{};
  reader.array(signature);
  require_good_standing(signer, pool_key, revocations);
  if (signer.role != Role::user) throw InputError(fmt::format("'{}' signed the task, and is no user", signer.name));
  if (!is_signed(signer.signing_key, sealed_text(task, graph), signature)) {
    throw InputError(fmt::format("the task is not the one that '{}' signed", signer.name));
  }
  return signer.name;
}

}  // namespace artel
