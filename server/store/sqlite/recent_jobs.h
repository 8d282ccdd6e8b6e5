// The jobs that are in the daybook and not yet in the database, as of one moment. A reader takes
// this before its snapshot of the database, and so finds every job in at least one of the two.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/daybook_file.h"
#include "server/store/sqlite/sheet.h"

namespace cleave::sqlite {

struct RecentJobs {
  // With its input and output.
  std::optional<JobRecord> Find(JobId id) const;
  // Completes the page that the database gave for `query`.
  void AddTo(JobPage& page, const JobQuery& query) const;
  // Adds them to a database, within a transaction, unless its seal shows that it has had them.
  void AddTo(Connection& db) const;
  // Keeps a database from giving out their ids again.
  void RetireIds(Connection& db) const;

  Seal seal = 0;
  // None is empty.
  std::vector<std::shared_ptr<const Sheet>> sheets;
};

// That of the entries which the database lacks.
Seal ReadSeal(Connection& db);

}  // namespace cleave::sqlite
