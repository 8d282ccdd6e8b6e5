// Asks two sources at once, gives up on the slow one, and combines the answers.

#include <chrono>
#include <iostream>
#include <stop_token>
#include <thread>

#include "cleave/executor/factories.h"
#include "cleave/future/combine.h"

namespace {

int LookUpPrice() { return 120; }

// Never answers, but ends when it is asked to.
int LookUpDiscount(std::stop_token stop) {
  while (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  throw cleave::Cancelled();
}

}  // namespace

int main() {
  const auto pool = cleave::MakeFixedThreadPool(2);
  const auto price = pool->Submit(LookUpPrice).Then([](int net) { return net + net / 5; });
  const auto discount = pool->Submit(LookUpDiscount)
                            .OrTimeout(std::chrono::milliseconds(20))
                            .Recover<cleave::TimedOut>([](const auto&) { return 0; });

  const int total = cleave::Combine(price, discount, [](int p, int d) { return p - d; }).Get();
  std::cout << "total: " << total << '\n';
  return total == 144 ? 0 : 1;
}
