// Handles each result of a batch as soon as it is there. One failure does not stop the others.

#include <iostream>
#include <stdexcept>
#include <string>

#include "cleave/executor/completion_service.h"
#include "cleave/executor/factories.h"

int main() {
  const auto pool = cleave::MakeFixedThreadPool(4);
  cleave::CompletionService<int> batch(*pool);
  for (const char* text : {"12", "30", "many", "58"}) {
    batch.Submit([text] { return std::stoi(text); });
  }

  int sum = 0;
  while (const auto done = batch.Next()) {
    try {
      sum += done->Get();
    } catch (const std::invalid_argument&) {
      std::cout << "skipped an item that is not a number\n";
    }
  }
  std::cout << "sum: " << sum << '\n';
  return sum == 100 ? 0 : 1;
}
