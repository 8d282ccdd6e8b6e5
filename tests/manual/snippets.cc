// The C++ blocks of the manual, with the names that they take for granted.
#include <fstream>
#include <iostream>
#include <stop_token>
#include <string>
#include <vector>

// A block includes these inside a function, where they must then add nothing.
#include "cleave/client/client.h"
#include "cleave/executor/thread_pool_executor.h"
#include "cleave/forkjoin/fork_join_pool.h"

namespace {

struct Node {
  long value = 0;
  const Node* left = nullptr;
  const Node* right = nullptr;
};

#include "library_2.inc"

int Convert(const std::stop_token& /*stop*/) { return 7; }

void UseTheLibrary() {
#include "library_1.inc"
  const Node leaf{.value = 20};
  const Node root{.value = 2, .left = &leaf, .right = &leaf};
  std::cout << count << ' ' << Total(&root) << '\n';
}

void UseTheClient() {
  const std::string text = "to be or not to be";
  const std::vector<std::string> inputs = {"10", "20"};
  const auto use = [](const cleave::client::Result& answer) { std::cout << answer.output; };
#include "client_1.inc"
#include "client_2.inc"
#include "client_3.inc"
#include "client_4.inc"
}

}  // namespace

int main() {
  UseTheLibrary();
  UseTheClient();
}
