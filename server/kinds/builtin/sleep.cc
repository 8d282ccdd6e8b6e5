#include <stop_token>

#include "cleave/base/errors.h"
#include "cleave/base/futex.h"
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
    Event stopped;
    const std::stop_callback on_stop(work.stop_token(), [&] { stopped.Set(); });
    if (stopped.Wait(DeadlineAfter(duration))) throw Cancelled();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeSleep() { return std::make_shared<Sleep>(); }

}  // namespace cleave::builtin
