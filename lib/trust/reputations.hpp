#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lib/base/fields.hpp"
#include "lib/base/ids.hpp"

namespace artel {

/// What is known of one volunteer's credential.
struct Reputation {
  std::string name;
  std::uint64_t checks_passed = 0;
  double credibility = 0;  // For display: what the verifier that counted the checks made of them.
  bool blacklisted = false;
  bool operator==(const Reputation&) const = default;
  ARTEL_FIELDS(name, checks_passed, credibility, blacklisted)
};

/// The changes to one copy of the reputations that another is not known to have. A call is answered in kind.
struct ReputationSync {
  std::uint64_t instance = 0;  // Drawn at each start of the sender, whose revisions then begin anew.
  std::uint64_t revision = 0;
  std::vector<Reputation> changes;
  std::uint64_t heard_instance = 0;  // How much of the receiver's copy the sender has.
  std::uint64_t heard_revision = 0;
  bool is_answer = false;
  ARTEL_FIELDS(instance, revision, changes, heard_instance, heard_revision, is_answer)
};

/// A copy of the pool's reputations. The most checks win, and a blacklisting is for good, so copies that have heard the
/// same agree, in whatever order they heard it.
class Reputations {
 public:
  explicit Reputations(std::uint64_t instance) : instance_(instance) {}

  /// Returns those that changed, as they now are.
  std::vector<Reputation> merge(const std::vector<Reputation>& heard);
  const Reputation* find(const std::string& name) const;
  std::vector<std::string> blacklist() const;
  bool empty() const { return records_.empty(); }

  // These leave it to the caller to merge the changes that came.
  ReputationSync call(const Address& peer);
  ReputationSync answer(const ReputationSync& call) const;
  void on_answer(const Address& peer, const ReputationSync& answer);

 private:
  struct Record {
    Reputation reputation;
    std::uint64_t revision = 0;
  };
  struct Peer {
    std::uint64_t instance = 0;
    std::uint64_t heard = 0;  // Its revision that we have...
    std::uint64_t told = 0;   // ...and ours that it has.
  };

  std::vector<Reputation> changed_since(std::uint64_t revision) const;

  std::uint64_t instance_;
  std::uint64_t revision_ = 0;
  std::map<std::string, Record> records_;
  std::map<Address, Peer> peers_;
};

}  // namespace artel
