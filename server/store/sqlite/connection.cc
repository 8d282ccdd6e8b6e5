#include "server/store/sqlite/connection.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <sqlite3.h>

#include "server/jobs/refusal.h"

namespace cleave::sqlite {
namespace {

[[noreturn]] void ThrowErrorOf(sqlite3* db) {
  using enum Refusal::Reason;
  const int code = sqlite3_errcode(db);
  const int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db) : 0;
  const char* file = sqlite3_db_filename(db, "main");
  std::string message =
      fmt::format("{}: {}", file != nullptr ? file : "the database", sqlite3_errmsg(db));
  if (cause != 0) message += fmt::format(" ({})", std::generic_category().message(cause));

  Refusal::Reason reason = kStoreUnavailable;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) reason = kDiskFull;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) reason = kDataLoss;
  throw Refusal(reason, Printable(message));
}

void Check(int result, sqlite3* db) {
  if (result != SQLITE_OK) ThrowErrorOf(db);
}

void Check(int result, sqlite3_stmt* statement) {
  if (result != SQLITE_OK) ThrowErrorOf(sqlite3_db_handle(statement));
}

}  // namespace

Query::Query(Query&& other) noexcept
    : statement_(std::exchange(other.statement_, nullptr)), bound_(other.bound_) {}

Query::~Query() { sqlite3_reset(statement_); }

void Query::Bind(int64_t number) {
  Check(sqlite3_bind_int64(statement_, ++bound_, number), statement_);
}

void Query::Bind(std::string_view bytes) {
  // A null pointer would bind NULL.
  const char* data = bytes.empty() ? "" : bytes.data();
  Check(sqlite3_bind_blob64(statement_, ++bound_, data, bytes.size(), SQLITE_STATIC), statement_);
}

void Query::Bind(std::nullopt_t) { Check(sqlite3_bind_null(statement_, ++bound_), statement_); }

bool Query::Next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) ThrowErrorOf(sqlite3_db_handle(statement_));
  return result == SQLITE_ROW;
}

int64_t Query::Int(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Query::Blob(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Connection::Connection(const std::filesystem::path& path) : db_(nullptr, sqlite3_close) {
  // Statistics would take a lock, shared by every connection, around each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* db = nullptr;
  // Absolute, so that no name is taken for a URI.
  const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &db,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  db_.reset(db);
  Check(result, db);
  sqlite3_busy_timeout(db, 5000);
}

int64_t Connection::Run(Query query) {
  while (query.Next()) {
  }
  return sqlite3_changes(handle());
}

void Connection::Execute(const char* script) {
  Check(sqlite3_exec(handle(), script, nullptr, nullptr, nullptr), handle());
}

void Connection::CopyTo(Connection& target) {
  sqlite3_backup* backup = sqlite3_backup_init(target.handle(), "main", handle(), "main");
  if (backup == nullptr) ThrowErrorOf(target.handle());
  sqlite3_backup_step(backup, -1);
  Check(sqlite3_backup_finish(backup), target.handle());
}

void Connection::ThrowLastError() const { ThrowErrorOf(handle()); }

sqlite3_stmt* Connection::Prepared(const char* sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v3(handle(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr),
        handle());
  prepared_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

Transaction::~Transaction() {
  // Some errors have rolled it back already.
  if (sqlite3_get_autocommit(db_.handle()) != 0) return;
  sqlite3_exec(db_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace cleave::sqlite
