// Talking to the database without ever hanging on it. Failures are Refusals.
#pragma once

#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/base/time.h"
#include "server/config/postgres_config.h"
#include "server/store/postgres/turns.h"
#include "server/store/postgres/values.h"

struct pg_conn;

namespace cleave::postgres {

class Connection;

// The database server, as all of one node's connections see it. For any thread.
class Server {
 public:
  explicit Server(PostgresConfig config);
  ~Server();

  const PostgresConfig& config() const { return config_; }
  // How long the server may be silent. A node must learn that it is cut off before its lease ends.
  Duration patience() const { return config_.lease / 4; }

  // Calls `use` with a connection that no other thread has meanwhile. It may wait for its turn.
  auto With(auto use) { return InTurn(brief_, use); }
  // For a use that may take long, and must not keep brief ones waiting.
  auto WithForLong(auto use) { return InTurn(lengthy_, use); }

  // Throws the refusal for a server that is out of reach. For a moment after, ThrowIfAway does too,
  // so that the calls in line behind this one do not each wait their turn to find out.
  [[noreturn]] void ThrowAway(std::string_view why);
  void ThrowIfAway() const;
  // Throws the refusal for one connection that has ended. The server may be well: it ends the
  // transaction of a frozen node, for one. So the next call finds out, on a new connection.
  [[noreturn]] void ThrowBroken(std::string_view why);

 private:
  auto InTurn(Turns& turns, auto& use) {
    const std::lock_guard turn(turns);
    const std::shared_ptr<Connection> db = Borrow();
    return use(*db);
  }
  std::shared_ptr<Connection> Borrow();

  const PostgresConfig config_;
  // A database takes few connections, and all nodes' threads may want one at the same moment.
  Turns brief_{4};
  Turns lengthy_{3};

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  Deadline away_until_;
  std::string why_away_;
};

// Connects when first used, and again after a loss. For one thread at a time.
class Connection {
 public:
  explicit Connection(Server& server);

  // `sql` is prepared once, and known by its address, which must last.
  Rows Run(const char* sql, std::initializer_list<Value> parameters = {});
  // Any number of statements without parameters. They may take `slowness` times the usual limit.
  void Execute(const std::string& script, int slowness = 1);

  // Calls `body` within a transaction, and again if that is chosen to end a deadlock.
  void Transact(FunctionRef<void()> body);

 private:
  void Connect();
  void EnsureConnected();
  // The last result of what was just sent.
  Rows Await(int sent, int slowness = 1);
  void AwaitSocket(short events, int slowness);
  // Each closes the connection: one that has failed, or one to a server that is out of reach.
  [[noreturn]] void Break();
  [[noreturn]] void GiveUp(const std::string& why);

  Server& server_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::unordered_map<const char*, std::string> prepared_;
  bool in_transaction_ = false;
};

}  // namespace cleave::postgres
