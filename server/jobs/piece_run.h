// Work::Spread when there are other nodes: runs pieces here, and lends some.
#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <span>

#include "server/jobs/loans.h"

namespace cleave {

class PieceRun final : public Lender {
 public:
  static void Run(Job& job, Work& work, std::span<const std::string_view> pieces,
                  Work::PieceTask task);

  PieceRun(Work& work, std::span<const std::string_view> pieces, Work::PieceTask task);

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Returns whether all pieces are done.
  bool RunHere();
  std::vector<Item> Take();

  std::vector<Item> Lend(size_t threads) override;
  Duration Patience() override { return kForever; }
  void Receive(ItemRun run) override;
  void Return(size_t lent, std::vector<Item> unfinished) override;

  Work& work_;
  const Work::PieceTask task_;
  Parker changed_;

  std::mutex mutex_;
  std::deque<Item> untaken_;
  size_t lent_ = 0;
  std::exception_ptr error_;
};

}  // namespace cleave
