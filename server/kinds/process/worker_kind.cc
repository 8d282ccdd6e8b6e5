#include "server/kinds/process/worker_kind.h"

#include <exception>
#include <utility>
#include <vector>

#include "cleave/base/errors.h"
#include "server/kinds/process/task_tree.h"
#include "server/kinds/process/warm_workers.h"
#include "util/text.h"

namespace cleave {
namespace {

class WorkerKind final : public Kind {
 public:
  explicit WorkerKind(const WorkerConfig& config) : workers_(config) {}

  KindInfo Describe() const override {
    const ProcessConfig& process = workers_.config().process;
    // The CPU limit is for each task, and is renewed once an exchange.
    KindInfo info{.description = "Runs workers of " + Printable(process.argv[0]),
                  .groups = !process.cpu_limit};
    for (const auto& [name, default_value] : process.params) {
      info.params.push_back({.name = name, .default_value = default_value});
    }
    return info;
  }

  void Run(Work& work) override {
    Work* const item = &work;
    std::exception_ptr failure;
    RunGroup({&item, 1}, [&](std::exception_ptr error) { failure = std::move(error); });
    if (failure) std::rethrow_exception(failure);
  }

  void RunGroup(std::span<Work* const> items, FunctionRef<void(std::exception_ptr)> done) override {
    std::vector<WorkerTask> tasks;
    tasks.reserve(items.size());
    for (Work* item : items) tasks.push_back({.work = item, .input = item->input()});

    const std::stop_token stop = items[0]->stop_token();
    size_t next = 0;
    const auto follow = [&](const WorkerReply& reply) {
      done(ThrownBy([&] { FollowReply(*items[next++], reply, workers_); }));
    };
    // A split waits until the worker is free again, and later replies keep their place behind it.
    std::vector<KeptReply> waiting;
    const std::exception_ptr broken = ThrownBy([&] {
      workers_.Exchange(tasks, stop, [&](const WorkerReply& reply) {
        if (waiting.empty() && reply.verb != WorkerReply::Verb::kSplit) {
          follow(reply);
        } else {
          waiting.emplace_back(reply);
        }
      });
    });
    for (const KeptReply& reply : waiting) {
      follow(reply.View());
      // One item's time-out must not be charged to those behind it.
      if (stop.stop_requested()) return;
    }
    if (broken && next < items.size()) done(broken);
  }

 private:
  WarmWorkers workers_;
};

}  // namespace

std::shared_ptr<Kind> MakeWorkerKind(const WorkerConfig& config) {
  return std::make_shared<WorkerKind>(config);
}

}  // namespace cleave
