// A first-in, first-out ring of tasks with two ends that can be used at once, each by one thread at
// a time. Neither end reads the other's index until its own copy of it has run out.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/base/hardware.h"
#include "cleave/executor/task.h"

namespace cleave::internal {

class TaskRing {
 public:
  static constexpr size_t kMinSlots = 64;

  // For the tail. False if the ring holds `limit` tasks or has no free slot.
  bool TryPush(Task& task, size_t limit) {
    const size_t tail = tail_.load(std::memory_order_relaxed);
    limit = std::min(limit, slots_.size());
    if (tail - known_head_ >= limit) {
      known_head_ = head_.load(std::memory_order_acquire);
      if (tail - known_head_ >= limit) return false;
    }
    Prefetch(tail + kLookAhead);
    slot(tail) = std::move(task);
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  // For the head. Empty if the ring is.
  Task Pop() {
    const size_t head = head_.load(std::memory_order_relaxed);
    if (head == known_tail_) {
      known_tail_ = tail_.load(std::memory_order_acquire);
      if (head == known_tail_) return {};
    }
    if (known_tail_ - head > kLookAhead) Prefetch(head + kLookAhead);
    Task task = std::move(slot(head));
    head_.store(head + 1, std::memory_order_release);
    return task;
  }

  // For any thread; exact for one that holds both ends.
  size_t size() const {
    const size_t head = head_.load(std::memory_order_acquire);
    return tail_.load(std::memory_order_acquire) - head;
  }

  // The rest need both ends.

  void Push(Task& task) {
    if (size() == slots_.size()) Reallocate(2 * slots_.size());
    TryPush(task, slots_.size());
  }

  // The position, counted from the oldest, of the first task that `matches`.
  std::optional<size_t> Find(FunctionRef<bool(const Task&)> matches) {
    for (size_t i = head_; i != tail_; ++i) {
      if (matches(slot(i))) return i - head_;
    }
    return std::nullopt;
  }

  Task Remove(size_t position) {
    for (size_t i = head_ + position; i != head_; --i) std::swap(slot(i), slot(i - 1));
    return Pop();
  }

  // Appends the tasks that match to `removed`, newest first. The rest keep their order.
  void RemoveAll(FunctionRef<bool(const Task&)> matches, std::vector<Task>& removed) {
    size_t head = tail_;
    for (size_t i = tail_; i-- != head_;) {
      Task task = std::move(slot(i));
      (matches(task) ? removed.emplace_back() : slot(--head)) = std::move(task);
    }
    known_tail_ = tail_;
    head_.store(head, std::memory_order_release);
  }

  void ShrinkIfEmpty() {
    if (size() == 0 && slots_.size() > kMinSlots) Reallocate(kMinSlots);
  }

 private:
  static constexpr size_t kLookAhead = 16;

  // The other end wrote the slot last, and an end's next lock would wait for that cache line.
  void Prefetch(size_t index) { __builtin_prefetch(&slot(index), /*rw=*/1); }
  Task& slot(size_t index) { return slots_[index & (slots_.size() - 1)]; }

  void Reallocate(size_t count) {
    std::vector<Task> slots(count);
    for (size_t i = head_; i != tail_; ++i) slots[i & (count - 1)] = std::move(slot(i));
    slots_ = std::move(slots);
  }

  std::vector<Task> slots_ = std::vector<Task>(kMinSlots);  // Always a power of two.

  alignas(kCacheLine) std::atomic<size_t> tail_{0};
  size_t known_head_ = 0;

  alignas(kCacheLine) std::atomic<size_t> head_{0};
  size_t known_tail_ = 0;
};

}  // namespace cleave::internal
