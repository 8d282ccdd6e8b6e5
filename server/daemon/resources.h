// The descriptors and memory of the process as a whole.
#pragma once

#include <ctime>

namespace cleave {

// As far as the hard limit allows: connections, pipes and open blobs soon pass the usual 1,024.
void RaiseDescriptorLimit();

// Bounds the freed memory that malloc keeps. Call it before starting a thread.
void TuneHeap();

// Gives the memory that a burst of work has freed back to the system.
class HeapTrimmer {
 public:
  // Call it every few seconds. It does nothing unless the process has worked since the last time.
  void Trim();

 private:
  std::clock_t cpu_at_last_trim_ = 0;
};

}  // namespace cleave
