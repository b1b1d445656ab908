#pragma once

#include <variant>

#include "lib/wire/agent_messages.hpp"
#include "lib/wire/backup_messages.hpp"
#include "lib/wire/log_messages.hpp"
#include "lib/wire/market_messages.hpp"
#include "lib/wire/member_messages.hpp"
#include "lib/wire/sibling_messages.hpp"
#include "lib/wire/user_messages.hpp"
#include "lib/wire/volunteer_messages.hpp"

namespace artel {

/// A kind's position is its number on the wire: only ever append.
using Message = std::variant<Refused, Sync, Ask, Suspect, SuspectAnswer, Conclude, Lacking, Ended, Presence, Notices,
                             Admission, Post, Cancel, Accepted, List, Listing, Read, Page, WhoIsThere, Directory, Drain,
                             PullChanges, ChangeList, PullTask, TaskCopy, CacheQuery, CachedRuns, LogBatch,
                             LogBatchWritten, ListLogs, LogList, ReadLogs, LogPage, Audit, Accounts, market::Trade,
                             Referral, Blacklist, ReputationSync, VolunteerHeartbeat, Assignment, ResultReport,
                             UploadRequest, TicketsClosed, Repost, FetchRate, RateDisputed, Withhold, Park, Collect,
                             QueueQuery, QueueReport, Forget, KeepFiles, Add, Batches, BackupRequest, BackupState>;

}  // namespace artel
