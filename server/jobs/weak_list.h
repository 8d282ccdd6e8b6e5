// Objects that may have ended, in order of arrival. Its memory follows the number that have not.
// For one thread at a time.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace cleave {

template <typename T>
class WeakList {
 public:
  void Add(const std::shared_ptr<T>& object) {
    if (objects_.size() == prune_at_) {
      std::erase_if(objects_, [](const std::weak_ptr<T>& weak) { return weak.expired(); });
      prune_at_ = std::max(kMinPrune, 2 * objects_.size());
    }
    objects_.push_back(object);
  }

  // Empties the list.
  std::vector<std::shared_ptr<T>> TakeLive() {
    std::vector<std::shared_ptr<T>> live;
    for (const std::weak_ptr<T>& weak : std::exchange(objects_, {})) {
      if (auto object = weak.lock()) live.push_back(std::move(object));
    }
    return live;
  }

 private:
  static constexpr size_t kMinPrune = 64;

  std::vector<std::weak_ptr<T>> objects_;
  size_t prune_at_ = kMinPrune;
};

}  // namespace cleave
