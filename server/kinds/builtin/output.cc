#include "server/kinds/builtin/output.h"

#include <algorithm>

#include "cleave/base/errors.h"

namespace cleave::builtin {

void WriteOutput(Work& work, std::string_view bytes) {
  for (; bytes.size() >= kOutputSlice; bytes.remove_prefix(kOutputSlice)) {
    if (work.stop_token().stop_requested()) throw Cancelled();
    work.Write(bytes.substr(0, kOutputSlice));
  }
  work.Write(bytes);
}

void Progress::Advance(uint64_t bytes) {
  const uint64_t total = work_.input().size();
  const uint64_t before = done_.fetch_add(bytes, std::memory_order_relaxed);
  if (before < total) work_.Advance(std::min(bytes, total - before));
}

}  // namespace cleave::builtin
