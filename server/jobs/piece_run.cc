#include "server/jobs/piece_run.h"

#include <stdexcept>
#include <utility>

#include "cleave/base/scope_exit.h"

namespace cleave {

void PieceRun::Run(Job& job, Work& work, std::span<const std::string_view> pieces,
                   Work::PieceTask task) {
  const auto run = std::make_shared<PieceRun>(work, pieces, task);
  const auto loans = Loans::Start(job.shared_from_this(), run, true);
  const ScopeExit close([&] {
    loans->Close();
    loans->Join();
  });
  const std::stop_callback on_stop(work.stop_token(), [&] { run->changed_.Unpark(); });
  while (!run->RunHere()) {
    // This thread is not the pool's to give to a part, and every other one may be waiting too.
    loans->RecallOne();
    run->changed_.Park(DeadlineAfter(std::chrono::milliseconds(100)));
  }
}

PieceRun::PieceRun(Work& work, std::span<const std::string_view> pieces, Work::PieceTask task)
    : work_(work), task_(task) {
  for (const std::string_view piece : pieces) untaken_.push_back({untaken_.size(), piece});
}

bool PieceRun::RunHere() {
  Lock lock(mutex_);
  const size_t untaken = untaken_.size();
  lock.unlock();
  for (size_t i = 0; i < untaken; ++i) {
    work_.Spawn([this] {
      for (const Item& piece : Take()) task_(piece.index, std::nullopt);
    });
  }
  work_.Await();
  if (work_.stop_token().stop_requested()) throw Cancelled();
  lock.lock();
  if (error_) std::rethrow_exception(error_);
  return untaken_.empty() && lent_ == 0;
}

std::vector<Item> PieceRun::Take() {
  const Lock lock(mutex_);
  if (untaken_.empty() || error_) return {};
  std::vector<Item> piece = {untaken_.front()};
  untaken_.pop_front();
  return piece;
}

std::vector<Item> PieceRun::Lend(size_t /*threads*/) {
  const Lock lock(mutex_);
  // The last few are for this node, which also keeps a recalled piece from being lent again.
  if (untaken_.size() <= work_.parallelism() || error_) return {};
  ++lent_;
  std::vector<Item> piece = {untaken_.back()};
  untaken_.pop_back();
  return piece;
}

void PieceRun::Receive(ItemRun run) {
  try {
    std::string_view packed = run.packed.view();
    const std::string_view text = TakeResult(packed).text;
    if (run.failed) throw std::runtime_error(std::string(text));
    task_(run.first, text);
  } catch (...) {
    const Lock lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }
}

void PieceRun::Return(size_t lent, std::vector<Item> unfinished) {
  const Lock lock(mutex_);
  lent_ -= lent;
  untaken_.insert(untaken_.begin(), unfinished.begin(), unfinished.end());
  changed_.Unpark();
}

}  // namespace cleave
