// SQLite's C interface as the store uses it. Failures are Refusals.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "server/jobs/record.h"

struct sqlite3;
struct sqlite3_stmt;

namespace cleave::sqlite {

// One use of a prepared statement. Strings are bound as blobs and are not copied.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}
  Query(Query&& other) noexcept;
  ~Query();

  // These fill the parameters in order.
  void Bind(int64_t number);
  void Bind(std::string_view bytes);
  void Bind(std::nullopt_t);
  void Bind(Time time) { Bind(time.time_since_epoch().count()); }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void Bind(Enum value) {
    Bind(static_cast<int64_t>(value));
  }

  // Moves to the next row, if there is one.
  bool Next();

  // NULL reads as 0 or as empty. A view lasts until Next.
  int64_t Int(int column) const;
  std::string_view Blob(int column) const;
  Time TimeAt(int column) const { return Time(Time::duration(Int(column))); }

 private:
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

// For one thread at a time. Statements are prepared once and known by the address of their text,
// which must therefore be static, and each has one Query at a time.
class Connection {
 public:
  // The file must exist.
  explicit Connection(const std::filesystem::path& path);

  Query Select(const char* sql, const auto&... arguments) {
    Query query(Prepared(sql));
    (query.Bind(arguments), ...);
    return query;
  }

  // The first column of the first row.
  std::optional<int64_t> SelectInt(const char* sql, const auto&... arguments) {
    Query query = Select(sql, arguments...);
    return query.Next() ? std::optional(query.Int(0)) : std::nullopt;
  }

  // The first column of every row.
  std::vector<int64_t> SelectInts(const char* sql, const auto&... arguments) {
    std::vector<int64_t> column;
    for (Query query = Select(sql, arguments...); query.Next();) column.push_back(query.Int(0));
    return column;
  }

  // Returns how many rows changed.
  int64_t Run(const char* sql, const auto&... arguments) { return Run(Select(sql, arguments...)); }
  int64_t Run(Query query);

  // Runs any number of statements without keeping them.
  void Execute(const char* script);

  // Writes the database, as the current transaction sees it, over `target`.
  void CopyTo(Connection& target);

  [[noreturn]] void ThrowLastError() const;
  sqlite3* handle() const { return db_.get(); }

 private:
  sqlite3_stmt* Prepared(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> prepared_;
};

// Everything in its scope sees one state of the database. Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Connection& db) : db_(db) { db_.Run("BEGIN"); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Commit() { db_.Run("COMMIT"); }

 private:
  Connection& db_;
};

}  // namespace cleave::sqlite
