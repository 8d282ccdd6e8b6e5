// One attempt at a batch. Its items run in lanes: tasks that take one item after another, up to as
// many as the pool is wide. A lane goes to the back of the pool's line whenever other work waits,
// and no thread waits for the batch, so later jobs get their turn even on a pool of one thread.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "server/jobs/batch_results.h"
#include "server/jobs/item_feed.h"
#include "server/jobs/job.h"
#include "server/jobs/loans.h"

namespace cleave {

class BatchRun final : public Lender, public std::enable_shared_from_this<BatchRun> {
 public:
  // Serves as the first lane of `job`, which is running. Unless this throws, the last lane to leave
  // finishes the job.
  static void Run(std::shared_ptr<Job> job, Bytes input);

  BatchRun(std::shared_ptr<Job> job, Bytes input);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void RunLane(size_t group_size);
  void RunItems(std::span<const Item> items);
  void RunGroup(std::span<const Item> items, const std::stop_token& stop,
                FunctionRef<Outcome(const std::exception_ptr&)> explain);
  void Settle(Item item, const Outcome& outcome);

  std::vector<Item> Lend(size_t threads) override;
  Duration Patience() override;
  void Receive(ItemRun run) override { results_.Adopt(std::move(run)); }
  void Return(size_t lent, std::vector<Item> unfinished) override;

  // These need the lock.
  // How long one thread here has taken for an item.
  Duration ItemTime() const;
  void Take(size_t count, std::vector<Item>& items);
  bool MayTakeFresh() const;
  // These two release it for a moment.
  void StartLane(Lock& lock, size_t group_size);
  void Widen(Lock& lock);
  // Ends the batch, or sees that it goes on. May release the lock.
  void Review(Lock& lock);

  const std::shared_ptr<Job> job_;
  Pool& pool_;
  const Rules rules_;
  const std::stop_token stop_;
  const Deadline start_ = Clock::now();
  BatchResults results_;

  std::mutex mutex_;
  ItemFeed fresh_;
  // Items that go before fresh ones: their retry is due, or a group or a part left them.
  std::deque<Item> returned_;
  // Items that have been run here, that wait for a retry's delay, and that other nodes may have.
  uint64_t ran_ = 0;
  size_t delayed_ = 0;
  size_t lent_ = 0;
  std::shared_ptr<Loans> loans_;
  // Lanes that are on a thread, and those that wait for one.
  size_t active_lanes_ = 0;
  size_t waiting_lanes_ = 1;
  bool review_scheduled_ = false;
  bool ended_ = false;

  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace cleave
