#include "agent/host/run/oom_score.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

constexpr const char* oom_score_file = "/proc/self/oom_score_adj";
constexpr std::string_view oom_score_max = "1000";

}  // namespace

OomScore::OomScore() : file_(open(oom_score_file, O_WRONLY | O_CLOEXEC)), own_(read_text(oom_score_file)) {}

void OomScore::set(std::string_view value) const {
  [[maybe_unused]] const ssize_t written = pwrite(file_.get(), value.data(), value.size(), 0);
}

OomScore::Raised::Raised(const OomScore& score) : score_(score) { score_.set(oom_score_max); }

OomScore::Raised::~Raised() { score_.set(score_.own_); }

}  // namespace artel
