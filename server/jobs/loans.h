// Lets other nodes take some of a running job's work. The job lends items, and each loan becomes a
// part: a hidden batch in the store, which only a node with an idle thread claims. Leases, retries
// and logs so work for a part as they do for any job. Its results come back to the lender, who
// alone records them for the job. For any thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/jobs/item_feed.h"
#include "server/jobs/job.h"

namespace cleave {

// Called by one thread at a time, which may block.
class Lender {
 public:
  // Consecutive items that nobody has started, or none. All nodes together have `threads`.
  virtual std::vector<Item> Lend(size_t threads) = 0;
  // How long a part may go unclaimed before it is taken back.
  virtual Duration Patience() = 0;
  // Readable results of lent items.
  virtual void Receive(ItemRun run) = 0;
  // A loan of `lent` items is over, and these have no result.
  virtual void Return(size_t lent, std::vector<Item> unfinished) = 0;

 protected:
  ~Lender() = default;
};

class Loans : public Listener, public std::enable_shared_from_this<Loans> {
 public:
  static bool ArePossible(const Job& job);
  // Keeps `lender` until Close. `pieces` is as in JobSpec.
  static std::shared_ptr<Loans> Start(std::shared_ptr<Job> job, std::shared_ptr<Lender> lender,
                                      bool pieces);

  Loans(std::shared_ptr<Job> job, std::shared_ptr<Lender> lender, bool pieces)
      : job_(std::move(job)), pieces_(pieces), lender_(std::move(lender)) {}

  // Asks for one unclaimed part back.
  void RecallOne();
  // Cancels the parts that are out. A call of the lender may still be in progress.
  void Close();
  // After Close: waits for that call.
  void Join();

  void OnRecord(uint64_t tag, const JobRecord& record, bool more) override;
  void OnRefusal(uint64_t tag, const Refusal& refusal) override;

 private:
  struct Part {
    std::vector<Item> items;
    Deadline offered;
    // 0 until the store has it.
    JobId id = 0;
    State state = State::kQueued;
    std::string error;
  };
  using Lock = std::unique_lock<std::mutex>;

  void Tick(Duration delay);
  // Releases the lock.
  void Wake(Lock& lock);
  void Step();
  void Collect(Lender& lender, const Part& part);
  void Offer(std::vector<Item> items);

  const std::shared_ptr<Job> job_;
  const bool pieces_;
  const uint32_t attempt_ = job_->attempt();
  // Held throughout a step.
  std::mutex step_mutex_;

  std::mutex mutex_;
  std::shared_ptr<Lender> lender_;
  // By the tag of their replies.
  std::map<uint64_t, Part> parts_;
  uint64_t next_tag_ = 0;
  bool step_queued_ = false;
};

}  // namespace cleave
