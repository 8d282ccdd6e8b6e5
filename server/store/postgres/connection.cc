#include "server/store/postgres/connection.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <libpq-fe.h>

#include "cleave/base/scope_exit.h"
#include "server/jobs/refusal.h"

namespace cleave::postgres {
namespace {

using std::chrono::duration_cast;
using std::chrono::milliseconds;

constexpr milliseconds kAwayTime(250);
constexpr int kDeadlockTries = 3;

// A queue's tables swing between empty and huge, so no statistics would give a lasting plan. Every
// statement is written for its index instead. The time-outs free the locks of a node that is
// frozen.
constexpr const char* kSession = R"sql(
  SET search_path = cleave; SET synchronous_commit = on;
  SET default_transaction_isolation = 'read committed';
  SET plan_cache_mode = force_generic_plan; SET jit = off;
  SET enable_seqscan = off; SET enable_bitmapscan = off;
  SET enable_hashjoin = off; SET enable_mergejoin = off;
  SET idle_in_transaction_session_timeout = {0}; SET lock_timeout = {0};
  SET tcp_user_timeout = {0})sql";

class Deadlock : public Refusal {
 public:
  using Refusal::Refusal;
};

std::string Tidied(const char* message) {
  std::string text = message;
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return Printable(text);
}

[[noreturn]] void ThrowFailure(const Rows& failed) {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(failed.get(), code);
    return Tidied(text != nullptr ? text : "");
  };
  const std::string message = "PostgreSQL: " + field(PG_DIAG_MESSAGE_PRIMARY);
  const std::string code = field(PG_DIAG_SQLSTATE);
  if (code == "40P01") throw Deadlock(Refusal::Reason::kStoreUnavailable, message);
  throw Refusal(code == "53100" ? Refusal::Reason::kDiskFull : Refusal::Reason::kStoreUnavailable,
                message);
}

}  // namespace

Server::Server(PostgresConfig config) : config_(std::move(config)) {
  // libpq's own message would quote the part that it cannot read, which may be the password.
  PQconninfoOption* options = PQconninfoParse(config_.connection.c_str(), nullptr);
  if (options == nullptr) {
    RefuseAsInvalid(
        R"(store: postgres is not a connection string such as "host=db dbname=cleave" or )"
        R"("postgresql://db/cleave")");
  }
  PQconninfoFree(options);
}

Server::~Server() = default;

void Server::ThrowAway(std::string_view why) {
  const std::lock_guard lock(mutex_);
  away_until_ = DeadlineAfter(kAwayTime);
  why_away_ = fmt::format("PostgreSQL is out of reach: {}", why);
  idle_.clear();
  throw Refusal(Refusal::Reason::kStoreUnavailable, why_away_);
}

void Server::ThrowBroken(std::string_view why) {
  const std::lock_guard lock(mutex_);
  idle_.clear();
  throw Refusal(Refusal::Reason::kStoreUnavailable,
                fmt::format("a connection to PostgreSQL broke: {}", why));
}

void Server::ThrowIfAway() const {
  const std::lock_guard lock(mutex_);
  if (Clock::now() < away_until_) throw Refusal(Refusal::Reason::kStoreUnavailable, why_away_);
}

std::shared_ptr<Connection> Server::Borrow() {
  const auto give_back = [this](Connection* returned) {
    std::unique_ptr<Connection> db(returned);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(db));
  };
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Connection>(*this));
  Connection* db = idle_.back().release();
  idle_.pop_back();
  lock.unlock();
  return {db, give_back};
}

Connection::Connection(Server& server) : server_(server), connection_(nullptr, PQfinish) {}

Rows Connection::Run(const char* sql, std::initializer_list<Value> parameters) {
  EnsureConnected();
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Value& parameter : parameters) {
    types.push_back(parameter.type());
    values.push_back(parameter.bytes().data());
    sizes.push_back(static_cast<int>(parameter.bytes().size()));
  }
  const int count = static_cast<int>(parameters.size());
  if (!prepared_.contains(sql)) {
    const std::string name = std::to_string(prepared_.size() + 1);
    Await(PQsendPrepare(connection_.get(), name.c_str(), sql, count, types.data()));
    prepared_[sql] = name;
  }
  constexpr int kBinary = 1;
  const std::vector<int> formats(count, kBinary);
  return Await(PQsendQueryPrepared(connection_.get(), prepared_[sql].c_str(), count, values.data(),
                                   sizes.data(), formats.data(), kBinary));
}

void Connection::Execute(const std::string& script, int slowness) {
  EnsureConnected();
  Await(PQsendQuery(connection_.get(), script.c_str()), slowness);
}

void Connection::Transact(FunctionRef<void()> body) {
  for (int tries = 1;; ++tries) {
    Execute("BEGIN");
    in_transaction_ = true;
    const ScopeExit end([&] { in_transaction_ = false; });
    try {
      body();
      Execute("COMMIT");
      return;
    } catch (const Deadlock&) {
      Execute("ROLLBACK");
      if (tries == kDeadlockTries) throw;
    } catch (...) {
      if (connection_) Execute("ROLLBACK");
      throw;
    }
  }
}

void Connection::Connect() {
  server_.ThrowIfAway();
  const auto patience = duration_cast<milliseconds>(server_.patience()).count();
  const std::string seconds = std::to_string(std::max<int64_t>(patience / 1000, 2));
  // What the connection string says overrides what comes before it.
  const std::array<const char*, 4> keys = {"connect_timeout", "application_name", "dbname"};
  const std::array<const char*, 4> values = {seconds.c_str(), "cleaved",
                                             server_.config().connection.c_str()};
  prepared_.clear();
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  PGconn* db = connection_.get();
  if (PQstatus(db) != CONNECTION_OK) GiveUp(Tidied(PQerrorMessage(db)));
  PQsetNoticeProcessor(db, [](void*, const char*) {}, nullptr);
  PQsetnonblocking(db, 1);
  try {
    Await(PQsendQuery(db, fmt::format(kSession, patience).c_str()));
  } catch (...) {
    connection_.reset();
    throw;
  }
}

void Connection::EnsureConnected() {
  if (in_transaction_) return;
  // A server says nothing between statements, unless it is goodbye.
  pollfd socket{.fd = connection_ ? PQsocket(connection_.get()) : -1, .events = POLLIN};
  if (socket.fd < 0 || poll(&socket, 1, 0) > 0) Connect();
}

Rows Connection::Await(int sent, int slowness) {
  PGconn* db = connection_.get();
  if (sent == 0) Break();
  while (PQflush(db) == 1) AwaitSocket(POLLIN | POLLOUT, slowness);
  Rows last(nullptr);
  for (;;) {
    while (PQisBusy(db) != 0) AwaitSocket(POLLIN, slowness);
    Rows next(PQgetResult(db));
    if (next.get() == nullptr) break;
    last = std::move(next);
  }
  if (PQstatus(db) != CONNECTION_OK) Break();
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) ThrowFailure(last);
  return last;
}

void Connection::AwaitSocket(short events, int slowness) {
  PGconn* db = connection_.get();
  pollfd socket{.fd = PQsocket(db), .events = events};
  const auto patience = duration_cast<milliseconds>(server_.patience()) * slowness;
  if (poll(&socket, 1, static_cast<int>(patience.count())) == 0) {
    GiveUp(fmt::format("no answer for {} ms", patience.count()));
  }
  if (PQconsumeInput(db) == 0) Break();
}

void Connection::Break() {
  const std::string why = Tidied(PQerrorMessage(connection_.get()));
  connection_.reset();
  server_.ThrowBroken(why);
}

void Connection::GiveUp(const std::string& why) {
  connection_.reset();
  server_.ThrowAway(why);
}

}  // namespace cleave::postgres
