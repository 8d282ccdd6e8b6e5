// The front door of this folder: the gRPC API over an Engine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/base/function_ref.h"
#include "server/config/rpc_config.h"

namespace cleave {

class Engine;

// How many calls of a method have ended with a code. The names last as long as the program.
struct RpcCount {
  // Such as "SubmitJob".
  std::string_view method;
  // Such as "NOT_FOUND".
  std::string_view code;
  uint64_t calls = 0;
};

// Reads the files that `config` names, changing nothing. Throws, naming the one at fault.
void CheckCredentials(const RpcConfig& config);

// counts() is for any thread, the rest for one thread at a time.
class RpcServer {
 public:
  // Listens and serves, or throws. The caller has locked `data_dir`, and `engine` outlives this.
  RpcServer(const RpcConfig& config, const std::filesystem::path& data_dir, Engine& engine);
  ~RpcServer();

  // As clients write them and with the ports really bound, the data folder's socket first.
  std::vector<std::string> addresses() const;
  // Every method's count of OK, and the other counts that are not zero.
  std::vector<RpcCount> counts() const;

  // Reads certificates and tokens afresh, calls `apply_rest`, and puts them in force. If either of
  // the first two throws, nothing changes. Listeners and limits stay as they were at the start.
  void Reload(const RpcConfig& config, FunctionRef<void()> apply_rest);

  // Stops listening, ends idle streams, and gives replies under way a few seconds. Call it after
  // Engine::Drain, which answers those who wait. The destructor calls it too.
  void Stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cleave
