#pragma once

#include <memory>
#include <variant>

#include "lib/journal/entry.hpp"

namespace artel {

/// An entry that takes only the room that its kind needs, and whose fact never moves.
class KeptEntry {
 public:
  KeptEntry(Entry&& entry, std::uint32_t index = 0)
      : fact_(std::visit([]<class Kind>(Kind& fact) { return Pointer(std::make_unique<const Kind>(std::move(fact))); },
                         entry.fact)),
        index(index),
        at(entry.at),
        round(entry.round) {}

  template <class Visitor>
  decltype(auto) visit(const Visitor& visitor) const {
    return std::visit([&visitor](const auto& fact) { return visitor(*fact); }, fact_);
  }

  /// Null if the fact is of another kind.
  template <class Kind>
  const Kind* get_if() const {
    const auto* fact = std::get_if<std::unique_ptr<const Kind>>(&fact_);
    return fact == nullptr ? nullptr : fact->get();
  }

  template <class... Kinds>
  bool is_one_of() const {
    return (... || (get_if<Kinds>() != nullptr));
  }

  Entry copy() const {
    return {at, visit([](const auto& fact) { return Fact(fact); }), round};
  }

 private:
  template <class... Kinds>
  static std::variant<std::unique_ptr<const Kinds>...> pointer_to(const std::variant<Kinds...>&);
  using Pointer = decltype(pointer_to(std::declval<Fact>()));

  [[no_unique_address]] Pointer fact_;  // The next two fit its padding.

 public:
  bool is_superseded = false;
  std::uint32_t index;  // In its journal.
  Duration at;
  Round round;
};

}  // namespace artel
