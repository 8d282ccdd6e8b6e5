// The tables, which schema.cc describes, and the version that they carry.
#pragma once

#include "server/jobs/record.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

// Searches and retention index blocks of consecutive ids rather than jobs. A commit then adds a few
// index entries in all, and the price is reading a whole block to find a job in it.
inline constexpr int64_t kBlockSize = 256;

constexpr int64_t BlockOf(JobId id) { return id / kBlockSize; }
constexpr JobId FirstOf(int64_t block) { return block * kBlockSize; }
constexpr JobId LastOf(int64_t block) { return FirstOf(block) + (kBlockSize - 1); }

// Whether the database has its tables. Throws, having written nothing, if it is not one that this
// release can use.
bool HasSchema(Connection& db);

// Within a transaction.
void CreateSchema(Connection& db);

}  // namespace cleave::sqlite
