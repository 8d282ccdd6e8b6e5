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

inline constexpr int64_t kFormatVersion = 2;

// 0 for a database without tables. Throws, having written nothing, if it is not one that this
// release can use.
int64_t FormatVersion(Connection& db);

// From that version to the current one, within a transaction.
void Upgrade(Connection& db, int64_t version);

}  // namespace cleave::sqlite
