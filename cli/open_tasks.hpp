#pragma once

#include "lib/client/batch_writer.hpp"

// What the commands for open tasks share.
namespace artel::cli {

inline constexpr Duration idle_limit_default = 24h;

/// Posts it empty. Of `header`, only what holds for a whole task is used.
Summary post_open_task(Connection& connection, const Task& header, Duration idle_limit);

/// Calls `stage` and sends the batch, and does so afresh if another client has added one meanwhile.
void send_batch(Connection& connection, const Summary& task, const std::function<void(BatchWriter&)>& stage);

/// A rule whose name is taken gets a number.
void stage_task(BatchWriter& writer, LoadedTask addition);

}  // namespace artel::cli
