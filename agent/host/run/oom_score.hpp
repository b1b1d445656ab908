#pragma once

#include <string>
#include <string_view>

#include "lib/io/descriptor.hpp"

namespace artel {

/// Has the kernel's OOM killer choose commands before anything else. A child inherits the score, so this process takes
/// it on for the moment of the spawn: written into the child afterwards, it would miss the child's first children.
class OomScore {
 public:
  /// Where /proc does not allow it, commands keep this process's score.
  OomScore();

  /// The highest score, for as long as it lives.
  class Raised {
   public:
    explicit Raised(const OomScore& score);
    Raised(const Raised&) = delete;
    Raised& operator=(const Raised&) = delete;
    ~Raised();

   private:
    const OomScore& score_;
  };

 private:
  void set(std::string_view value) const;

  Descriptor file_;
  std::string own_;
};

}  // namespace artel
