#include "server/kinds/process/task_tree.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "server/kinds/process/sibling_tasks.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave {
namespace {

using Verb = WorkerReply::Verb;

constexpr size_t kLongestWorkerError = 2000;

void ThrowIfFailure(const WorkerReply& reply) {
  if (reply.verb != Verb::kError && reply.verb != Verb::kInvalid) return;
  const std::string_view text = reply.fields[0];
  std::string message = Printable(text.substr(0, kLongestWorkerError));
  if (text.size() > kLongestWorkerError) message += "...";
  if (text.empty()) message = "the worker reported an error without a message";
  if (reply.verb == Verb::kInvalid) throw BadInput(message);
  throw std::runtime_error(message);
}

// A parent that waits for its children is only a Node: it holds no thread, stack frame or process.
class TaskTree {
 public:
  TaskTree(Work& work, WarmWorkers& workers) : work_(work), workers_(workers), tasks_(work) {}

  void Run(const WorkerReply& split) {
    // In a task, so that Await follows every Spawn whatever is thrown.
    tasks_.Spawn([&] { SpawnSteps(Record(root_, split)); });
    tasks_.Await();
    work_.Write(output_);
  }

 private:
  struct Node {
    Node* parent = nullptr;
    // Among the parent's children.
    size_t place = 0;
    uint64_t depth = 0;
    std::string input;
    bool was_split = false;
    std::vector<std::string> outputs;
    size_t missing_outputs = 0;
  };

  // Runs or merges one node. The newest goes first: depth first keeps few inputs alive, and meets
  // max_depth at once if the splitting never ends.
  void Step() {
    std::unique_lock lock(mutex_);
    Node& node = *ready_.back();
    ready_.pop_back();
    lock.unlock();

    const WorkerTask task{.work = &work_,
                          .input = &node == &root_ ? work_.input() : node.input,
                          .outputs = node.was_split ? &node.outputs : nullptr};
    KeptReply kept;
    workers_.Exchange({&task, 1}, tasks_.stop_token(),
                      [&](const WorkerReply& reply) { kept = KeptReply(reply); });
    SpawnSteps(Record(node, kept.View()));
  }

  void SpawnSteps(size_t count) {
    for (size_t i = 0; i < count; ++i) tasks_.Spawn([this] { Step(); });
  }

  // Returns how many nodes have become ready.
  size_t Record(Node& node, const WorkerReply& reply) {
    ThrowIfFailure(reply);
    const std::lock_guard lock(mutex_);
    for (const std::string& output : std::exchange(node.outputs, {})) held_bytes_ -= output.size();
    for (const std::string_view field : reply.fields) held_bytes_ += field.size();
    if (held_bytes_ / 2 > work_.output_limit()) {
      throw std::runtime_error(
          fmt::format("the waiting tasks' inputs and outputs pass twice the output limit of {}",
                      FormatSize(work_.output_limit())));
    }
    return reply.verb == Verb::kSplit ? Split(node, reply.fields) : Complete(node, reply.fields[0]);
  }

  // A merge may answer with another split, which starts another round.
  size_t Split(Node& node, std::span<const std::string_view> inputs) {
    const WorkerConfig& config = workers_.config();
    if (node.depth >= config.max_depth) {
      throw std::runtime_error(
          fmt::format("the splitting went deeper than max_depth ({})", config.max_depth));
    }
    task_count_ += std::max<size_t>(inputs.size(), 1);
    if (task_count_ > config.max_tasks) {
      throw std::runtime_error(
          fmt::format("the splitting made more than max_tasks ({})", config.max_tasks));
    }
    node.was_split = true;
    node.outputs.resize(inputs.size());
    node.missing_outputs = inputs.size();
    if (inputs.empty()) ready_.push_back(&node);
    for (size_t i = inputs.size(); i-- > 0;) {
      nodes_.push_back({&node, i, node.depth + 1, std::string(inputs[i])});
      ready_.push_back(&nodes_.back());
    }
    return std::max<size_t>(inputs.size(), 1);
  }

  size_t Complete(Node& node, std::string_view output) {
    held_bytes_ -= std::exchange(node.input, {}).size();
    (node.parent != nullptr ? node.parent->outputs[node.place] : output_) = output;
    if (node.parent == nullptr || --node.parent->missing_outputs > 0) return 0;
    ready_.push_back(node.parent);
    return 1;
  }

  Work& work_;
  WarmWorkers& workers_;
  SiblingTasks tasks_;

  // Guards all below, except a node that Step has taken, which is that thread's alone.
  std::mutex mutex_;
  Node root_;
  std::deque<Node> nodes_;
  // One spawned Step is waiting for each.
  std::vector<Node*> ready_;
  uint64_t task_count_ = 0;
  uint64_t held_bytes_ = 0;
  std::string output_;
};

}  // namespace

void FollowReply(Work& work, const WorkerReply& reply, WarmWorkers& workers) {
  ThrowIfFailure(reply);
  if (reply.verb == Verb::kSplit) {
    TaskTree(work, workers).Run(reply);
  } else {
    work.Write(reply.fields[0]);
  }
}

}  // namespace cleave
