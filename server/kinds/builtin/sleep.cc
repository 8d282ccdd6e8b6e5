#include <condition_variable>
#include <mutex>

#include "cleave/base/errors.h"
#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/kinds.h"
#include "util/units.h"

namespace cleave::builtin {
namespace {

class Sleep final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "Waits for a duration, such as 200ms", .pure = true};
  }

  void Run(Work& work) override {
    const std::chrono::nanoseconds duration = ReadValue(work, ParseDuration);
    const std::stop_token stop = work.stop_token();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
    if (stop.stop_requested()) throw Cancelled();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeSleep() { return std::make_shared<Sleep>(); }

}  // namespace cleave::builtin
