#include "lib/journal/reuse.hpp"

#include "lib/base/random.hpp"

namespace artel {

Hash128 context_key(RuleId rule, const Context& context) {
  Hash128 key = context.outside + scramble(index_of(rule) + 1);
  if (!context.written) return key;
  for (const WrittenFile& file : *context.written) {
    if (file.content != Hash128{}) key += hash_in(file.content, file.name);
  }
  return key;
}

bool Reuse::confirm(std::span<const Hash128> contexts) {
  const std::size_t before = confirmed_.size();
  confirmed_.insert(contexts.begin(), contexts.end());
  return confirmed_.size() > before;
}

bool Reuse::still_applies(const Receipt& cached_run, Hash128 after_key) const {
  return !outdated_.contains(&cached_run) && cached_run.cache_key->context.after_or_zero() == after_key;
}

bool Reuse::is_confirmed(RuleId rule, const Receipt& cached_run) const {
  const Context& context = cached_run.cache_key->context;
  return context.outside == Hash128{} || confirmed_.contains(context_key(rule, context));
}

}  // namespace artel
