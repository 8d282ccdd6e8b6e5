#include <exception>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/daemon/daemon.h"
#include "server/daemon/resources.h"
#include "server/kinds/process/guardian.h"
#include "util/grpc_tuning.h"

namespace cleave {
namespace {

int Check(const Flags& flags) {
  const Config config = LoadSetup(flags).config;
  for (const PoolConfig& pool : config.pools) {
    fmt::print("pool {}: {}\n", pool.executor.name, Describe(pool));
  }
  for (const KindConfig& kind : config.kinds)
    fmt::print("kind {}: pool {}\n", kind.name, kind.pool);
  fmt::print("the configuration is valid\n");
  return EXIT_SUCCESS;
}

int Serve(const Flags& flags) {
  // These three come before any thread, and a plugin may start one as it loads.
  TuneGrpc();
  StartGuardian();
  Signals signals;
  RaiseDescriptorLimit();
  TuneHeap();
  Setup setup = LoadSetup(flags);

  Log log(setup.config.log);
  try {
    Daemon(flags, std::move(setup), log).Run(signals);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return EXIT_FAILURE;
  }
}

int Main(int argc, char** argv) {
  const auto parsed = ParseFlags(argc, argv);
  if (const int* const status = std::get_if<int>(&parsed)) return *status;
  const auto& flags = std::get<Flags>(parsed);
  try {
    return flags.check ? Check(flags) : Serve(flags);
  } catch (const std::exception& error) {
    fmt::print(stderr, "cleaved: {}\n", Printable(error.what()));
    return kBadConfiguration;
  }
}

}  // namespace
}  // namespace cleave

int main(int argc, char** argv) { return cleave::Main(argc, argv); }
