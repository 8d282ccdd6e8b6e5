#pragma once

#include "server/store/sqlite/search.h"
#include "server/store/sqlite/upkeep.h"

namespace cleave::sqlite {

// Gathers what the writes of one transaction add to the tables that index blocks of jobs.
class BlockIndexWriter {
 public:
  void Add(const JobWrite& write) {
    terms_.Add(write);
    expiry_.Add(write.record);
  }

  // May be repeated, after a rollback.
  void Flush(Connection& db) {
    terms_.Flush(db);
    expiry_.Flush(db);
  }

 private:
  TermWriter terms_;
  ExpiryWriter expiry_;
};

}  // namespace cleave::sqlite
