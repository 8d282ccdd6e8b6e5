// What belongs to a job but is too large for its row: inputs, outputs, item runs and logs. Each
// function wants a transaction around it.
#pragma once

#include <cstdint>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/rules.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

enum class Role { kInput, kOutput };

void WriteBulk(Connection& db, const JobWrite& write);

// Fills in `bytes`, as decoded from the job's row, if they have a row of their own.
void ReadContent(Connection& db, JobId id, Role role, Bytes& bytes);

// As in Store.
std::vector<ItemRun> ReadItems(Connection& db, JobId id, ItemCursor cursor, uint64_t max_bytes);
std::vector<LogChunk> ReadLog(Connection& db, JobId id, uint32_t attempt, uint64_t offset);

// Marks for purging the bulk of the jobs in [first, last] that no longer exist.
void AbandonBulk(Connection& db, JobId first, JobId last);
// Removes a little abandoned bulk, adding its blobs to `freed`. False if there was none.
bool PurgeSomeBulk(Connection& db, std::vector<int64_t>& freed);

}  // namespace cleave::sqlite
