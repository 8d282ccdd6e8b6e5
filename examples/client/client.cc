// Uses a running daemon in the library's three ways: one job, many futures, and a batch.

#include "cleave/client/client.h"

#include <iostream>
#include <string>
#include <vector>

namespace client = cleave::client;

int main() try {
  client::Client server;

  const client::Result counted =
      server.Run({.kind = "wordcount", .params = {{"top", "1"}}}, "one fish two fish");
  if (!counted.ok()) throw client::Error(counted.failure->message);
  std::cout << counted.output;

  // These travel together, and run side by side.
  std::vector<cleave::Future<client::Result>> futures;
  for (const char* n : {"10", "20", "30"}) futures.push_back(server.RunAsync({.kind = "fib"}, n));
  for (const auto& future : futures) std::cout << future.Get().output;

  // One job with three items. A bad item does not stop the others.
  const std::vector<std::string> items = {"5", "five", "6"};
  const auto print = [&](std::span<client::ItemResult> results) {
    for (const client::ItemResult& item : results) {
      std::cout << items[item.index] << ": " << (item.failure ? "failed\n" : item.output);
    }
  };
  const client::Job batch =
      server.RunBatch({.kind = "fib"}, client::ItemsOf(items), {.on_items = print});
  std::cout << batch.progress.failed_items << " of " << batch.progress.total << " failed\n";
} catch (const client::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
