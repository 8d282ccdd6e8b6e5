#include "cleave/forkjoin/context.h"

#include "cleave/forkjoin/blocking.h"
#include "cleave/forkjoin/scheduler.h"
#include "cleave/forkjoin/worker.h"

namespace cleave {

size_t Context::parallelism() const {
  return internal::Worker::Of(*this).scheduler().parallelism();
}

bool Context::InAbortedGroup() const {
  const internal::Group* group = internal::Worker::Of(*this).group();
  while (group != nullptr && !group->aborted.load()) group = group->parent;
  return group != nullptr;
}

void internal::Block(Context& context, FunctionRef<void()> wait) {
  Worker& worker = Worker::Of(context);
  worker.scheduler().Block(worker, wait);
}

void Context::ThrowCancelled() { throw Cancelled(); }

}  // namespace cleave
