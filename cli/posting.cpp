#include "cli/posting.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {

void cancel_interrupted(Connection& connection, const Submission& submission) {
  const TaskId task = submission.posting.task;
  note(fmt::format("cancelling {}; interrupt again to leave at once", to_string(task)));
  connection.ride_out_outages(false);
  post(connection, submission);  // If the first is still on its way, the cancel must not overtake it.
  cancel_task(connection, task);
}

Delivery deliver_results(Connection& connection, const Follower& follower, const std::string& folder) {
  return report_delivery(get_results(connection, follower, folder), folder);
}

Delivery report_delivery(Delivery delivery, const std::string& folder) {
  if (!delivery.outdated.empty()) {
    note(fmt::format("warning: {} also holds {}, which this task did not make: {}", printable(folder),
                     counted(delivery.outdated.size(), "old result"), abridge(delivery.outdated)));
  }
  if (!delivery.set_aside.empty()) {
    note(fmt::format("warning: results replaced {} that you had written or edited, now in {} as {}",
                     counted(delivery.set_aside.size(), "file"), printable(folder), abridge(delivery.set_aside)));
  }
  if (!delivery.kept.empty()) {
    note(fmt::format("kept {} of yours among the results: {}", counted(delivery.kept.size(), "file"),
                     abridge(delivery.kept)));
  }
  if (delivery.problem) std::rethrow_exception(delivery.problem);
  if (!delivery.gone.empty()) note("warning: no agent in the pool has these any longer: " + abridge(delivery.gone));
  return delivery;
}

}  // namespace artel::cli
