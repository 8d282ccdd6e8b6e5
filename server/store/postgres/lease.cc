#include "server/store/postgres/lease.h"

#include <algorithm>

#include "server/jobs/refusal.h"

namespace cleave::postgres {
namespace {

using std::chrono::milliseconds;

// How soon a node stops a job that was cancelled on another.
constexpr milliseconds kReconcileInterval(50);
// How soon it learns of a new node, or frees the jobs of a dead one.
constexpr milliseconds kLongestRenewalInterval(500);

int64_t Milliseconds(Duration time) {
  return std::chrono::duration_cast<milliseconds>(time).count();
}

}  // namespace

Lease::Lease(Connection& db, Duration length) : db_(db), length_(length) { Begin(); }

Lease::~Lease() {
  try {
    db_.Run("DELETE FROM nodes WHERE id = $1", {node_});
    Reap();
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the lease runs out instead.
  }
}

int64_t Lease::node() const {
  if (!valid_) {
    throw Refusal(Refusal::Reason::kStoreUnavailable,
                  "PostgreSQL is out of reach, and this node's lease has run out");
  }
  return node_;
}

std::vector<JobId> Lease::Keep() noexcept {
  std::vector<JobId> lost;
  if (Clock::now() >= ends_) Forfeit(lost);
  try {
    const bool due = Clock::now() >= next_renewal_;
    if (valid_ && due && !Renew()) Forfeit(lost);
    if (!valid_) Begin();
    if (due) Reap();
    if (due || (!held_.empty() && Clock::now() >= next_reconciliation_)) Reconcile(lost);
  } catch (const Refusal&) {
    // The writer's next call reports the failure. Waiting for it may have used up the lease.
    if (Clock::now() >= ends_) Forfeit(lost);
  }
  return lost;
}

void Lease::Begin() {
  const Deadline asked = Clock::now();
  node_ = db_.Run(R"sql(
    WITH old AS (DELETE FROM nodes WHERE id = $1)
    INSERT INTO nodes(expires) VALUES (now() + $2 * interval '1 ms') RETURNING id)sql",
                  {node_, Milliseconds(length_)})
              .Int();
  valid_ = true;
  Note(asked);
}

bool Lease::Renew() {
  const Deadline asked = Clock::now();
  if (db_.Run("UPDATE nodes SET expires = now() + $2 * interval '1 ms' WHERE id = $1 RETURNING id",
              {node_, Milliseconds(length_)})
          .empty()) {
    return false;
  }
  Note(asked);
  return true;
}

void Lease::Note(Deadline asked) {
  // The last third leaves time for a statement to time out, and for the jobs to stop.
  ends_ = asked + length_ * 2 / 3;
  next_renewal_ = asked + std::min<Duration>(length_ / 10, kLongestRenewalInterval);
  nodes_ = db_.Run("SELECT count(*) FROM nodes WHERE expires > now()").Int();
}

void Lease::Forfeit(std::vector<JobId>& lost) {
  valid_ = false;
  lost.insert(lost.end(), held_.begin(), held_.end());
  held_.clear();
}

// The database may differ from held_ because another node seized a job, or because the outcome of a
// statement was lost with its connection.
void Lease::Reconcile(std::vector<JobId>& lost) {
  const Deadline start = Clock::now();
  std::vector<JobId> stored =
      db_.Run("SELECT id FROM unfinished WHERE holder = $1 AND holder <> 0", {node_}).Ints();
  std::ranges::sort(stored);
  std::erase_if(held_, [&](JobId id) {
    if (std::ranges::binary_search(stored, id)) return false;
    lost.push_back(id);
    return true;
  });
  std::erase_if(stored, [&](JobId id) { return held_.contains(id); });
  if (!stored.empty()) {
    db_.Run(
        "UPDATE unfinished SET holder = 0, claim = claim + 1 WHERE id = ANY($1) AND holder = $2",
        {Value::Array(stored), node_});
  }
  next_reconciliation_ =
      DeadlineAfter(std::max<Duration>(kReconcileInterval, 10 * (Clock::now() - start)));
}

// Frees the jobs of nodes that are gone, under a new claim that fences what they may yet send. One
// that is locked now is freed next time. The claim is compared again after the lock is taken, since
// the job may by then belong to a node that this statement cannot see.
void Lease::Reap() {
  db_.Run(R"sql(
    DELETE FROM nodes WHERE id = ANY(ARRAY(
      SELECT id FROM nodes WHERE expires < now() FOR UPDATE SKIP LOCKED)))sql");
  db_.Run(R"sql(
    WITH orphans AS MATERIALIZED (
      SELECT id, claim FROM unfinished
      WHERE holder > 0 AND holder <> 0 AND holder <> ALL(ARRAY(SELECT id FROM nodes)))
    UPDATE unfinished SET holder = 0, claim = claim + 1 WHERE id = ANY(ARRAY(
      SELECT id FROM orphans JOIN unfinished u USING (id, claim) FOR UPDATE OF u SKIP LOCKED)))sql");
}

}  // namespace cleave::postgres
