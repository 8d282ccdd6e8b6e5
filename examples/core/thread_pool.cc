// A bounded pool that slows its producer down instead of piling work up.

#include <atomic>
#include <iostream>

#include "cleave/executor/thread_pool_executor.h"

int main() {
  std::atomic<int> converted = 0;
  cleave::ThreadPoolExecutor pool({.name = "convert",
                                   .core_threads = 2,
                                   .max_threads = 4,
                                   .queue = {.capacity = 16},
                                   .rejection = cleave::Rejection::kBlock});
  for (int i = 0; i < 1000; ++i) pool.Execute([&] { ++converted; });

  pool.Shutdown();
  pool.AwaitTermination();
  std::cout << pool.Stats().completed << " tasks completed\n";
  return converted == 1000 ? 0 : 1;
}
