// The certificates and tokens of one moment: the operator's files, and what the daemon makes for
// itself where there are none.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/config/rpc_config.h"
#include "server/rpc/access/pem.h"

namespace cleave::rpc {

// The name in the certificate that the daemon makes. It cannot know by which address clients will
// reach it, so access.yaml tells them to expect this.
inline constexpr char kServerName[] = "cleave";

struct Token {
  Digest digest;
  Role role;
};

struct Credentials {
  Identity identity;
  std::string client_ca;
  std::vector<std::string> admin_clients;
  std::vector<Token> tokens;
  // The roles of callers who show nothing.
  Role anonymous_tls = Role::kNone;
  Role anonymous_plain = Role::kNone;

  // What the daemon made, and access.yaml hands out.
  bool made_identity = false;
  std::optional<std::string> made_token;
};

// Reads the operator's files. Throws, naming the one at fault.
Credentials ReadCredentials(const RpcConfig& config);

// Adds what a TLS listener needs and the operator has not given, from files in `data_dir` that are
// made when they are missing.
void CompleteCredentials(Credentials& credentials, const AuthConfig& auth,
                         const std::filesystem::path& data_dir);

// Writes access.yaml, for clients of the listener at `address`, if the daemon has made anything.
void WriteAccessFile(const Credentials& credentials, ListenAddress address,
                     const std::filesystem::path& data_dir);

}  // namespace cleave::rpc
