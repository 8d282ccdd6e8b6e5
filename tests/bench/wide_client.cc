// Makes the calls of wide_clients.py through the C++ library.
//
//   wide-client CLIENTS
//
// Each line of standard input is a round: how many of the clients take part, a method, and one
// argument for each call, with tabs between. An empty line is printed when it is ready for a round.
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cleave/client/client.h"
#include "cleave/executor/factories.h"

namespace cleave::client {
namespace {

using Argument = const std::string&;
using Method = std::function<void(Client&, Argument)>;

void Require(const auto& job) {
  if (!job.ok()) throw std::runtime_error(job.failure.value_or(Failure{"a job failed"}).message);
}

// `argument` is a kind and a path, with a space between.
void Upload(Client& client, Argument argument) {
  const size_t space = argument.find(' ');
  Require(client.Run({argument.substr(0, space)}, Input::FromFile(argument.substr(space + 1)), {}));
}

const Method& MethodNamed(const std::string& name) {
  static constexpr auto kIgnore = [](const auto&) {};
  static const std::map<std::string, Method> methods = {
      {"SubmitJob", [](Client& c, Argument input) { Require(c.Run({"echo"}, input)); }},
      {"StreamJobs", [](Client& c, Argument input) { Require(c.RunAsync({"echo"}, input).Get()); }},
      {"UploadJob", Upload},
      {"GetJob", &Client::Get},
      {"WaitJob", [](Client& c, Argument id) { c.Wait(id); }},
      {"WatchJob", [](Client& c, Argument id) { c.Follow(id, {}); }},
      {"DownloadOutput", [](Client& c, Argument id) { c.Follow(id, {.on_output = kIgnore}); }},
      {"ReadItems", [](Client& c, Argument id) { c.Follow(id, {.on_items = kIgnore}); }},
      {"ReadLog", [](Client& c, Argument id) { c.ReadLog(id, /*follow=*/false, kIgnore); }},
      {"ListJobs", [](Client& c, Argument limit) { c.List({}, std::stoul(limit), kIgnore); }},
      {"CancelJob", &Client::Cancel},
      {"RetryJob", [](Client& c, Argument id) { c.Retry(id); }},
      {"DeleteJob", &Client::Delete},
      {"ListKinds", [](Client& c, Argument) { c.Kinds(); }},
      {"ListPools", [](Client& c, Argument) { c.Pools(); }},
      {"GetPool", &Client::GetPool},
      {"UpdatePool", [](Client& c, Argument pool) { c.UpdatePool(pool, {.max_threads = 64}); }},
      {"PausePool", &Client::PausePool},
      {"ResumePool", &Client::ResumePool},
      {"GetStatus", [](Client& c, Argument) { c.Status(); }},
      {"Backup", &Client::Backup},
  };
  return methods.at(name);
}

void RunRound(const std::string& line, std::span<Client> clients, Executor& threads) {
  std::vector<std::string> fields;
  std::istringstream text(line);
  for (std::string field; std::getline(text, field, '\t');) fields.push_back(field);
  const size_t count = std::stoul(fields.at(0));
  const Method& method = MethodNamed(fields.at(1));
  const auto arguments = std::span(fields).subspan(2);

  std::vector<Future<void>> shares;
  shares.reserve(count);
  for (size_t first = 0; first < count; ++first) {
    shares.push_back(threads.Submit([&, first] {
      for (size_t i = first; i < arguments.size(); i += count) method(clients[first], arguments[i]);
    }));
  }
  for (const Future<void>& share : shares) share.Wait();
  for (const Future<void>& share : shares) share.Get();
}

}  // namespace
}  // namespace cleave::client

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("give the number of clients");
  std::vector<cleave::client::Client> clients(std::stoul(argv[1]));
  const auto threads = cleave::MakeFixedThreadPool(clients.size());
  for (std::string line; std::cout << '\n' << std::flush && std::getline(std::cin, line);) {
    cleave::client::RunRound(line, clients, *threads);
  }
} catch (const std::exception& error) {
  std::cerr << "wide-client: " << error.what() << '\n';
  return 1;
}
