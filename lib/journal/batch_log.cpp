#include "lib/journal/batch_log.hpp"

#include "lib/base/error.hpp"

namespace artel {

std::optional<Growth> BatchLog::apply(const Encoded<Batch>& batch) try {
  if (is_closed_ || flaw_) return std::nullopt;
  if (batch->previous != previous_)
    throw InputError("its board has lost some of what was added, and other subtasks have taken their place");
  Growth growth = graph_.add(*batch);
  previous_ = hash_of(batch);
  is_closed_ = batch->closes;
  return growth;
} catch (const InputError& error) {
  flaw_ = error.what();
  return std::nullopt;
}

}  // namespace artel
