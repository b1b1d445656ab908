#include "sim/user_machine.hpp"

#include "sim/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration repeat_interval = 500ms;

}  // namespace

UserMachine::UserMachine(World& world, Machine& board) : Machine(world, "user", Role::user), board_(board) {
  come_up();
}

TaskId UserMachine::submit(Workload workload) {
  workload.want_the_leaves();
  validate(workload.task);
  const TaskId task{world_.random.next()};
  Ledger& ledger = world_.ledgers[task];
  ledger.graph = std::make_shared<const Graph>(workload.task);
  ledger.graph_blob = {digest_from(index_of(task)), 100 * ledger.graph->size()};
  ledger.runs.resize(ledger.graph->size());
  ledger.workload = std::move(workload);
  post(task);
  return task;
}

void UserMachine::cancel(TaskId task) {
  Ledger& ledger = world_.ledgers.at(task);
  if (ledger.ending) return;
  ledger.cancelled = true;
  world_.network.send(*this, board_.address, Cancel{task});
  after(repeat_interval, [this, task] { cancel(task); });
}

void UserMachine::on_received(Received received) {
  if (const auto* accepted = std::get_if<Accepted>(&received.message)) {
    world_.ledgers.at(accepted->summary.task).acknowledged = true;
  }
}

void UserMachine::post(TaskId task) {
  const Ledger& ledger = world_.ledgers.at(task);
  if (ledger.acknowledged) return;
  const Task& posted = ledger.workload.task;
  Post post{{task, "simulated", ledger.graph_blob, static_cast<std::uint32_t>(ledger.graph->size()),
             demand_of(*ledger.graph), posted.deadline, posted.reward}};
  for (const File& file : posted.files) {
    if (file.shipped) post.files.push_back(file.shipped->digest);
  }
  for (const Digest& digest : post.files) board_.disk.write(digest);
  board_.disk.write(ledger.graph_blob.digest);
  world_.network.send(*this, board_.address, std::move(post));
  after(repeat_interval, [this, task] { this->post(task); });
}

}  // namespace artel::sim
