// Which server to call and with what credentials, from options, the environment and access.yaml.
#pragma once

#include <filesystem>
#include <string>

namespace cleave::client {

struct Endpoint {
  enum class Transport { kSocket, kTls, kPlain };

  // As the user would write it.
  std::string address;
  // As gRPC takes it.
  std::string target;
  Transport transport = Transport::kSocket;

  // The rest is from the access file, and any of it may be empty.
  std::string server_name;
  std::string ca;
  std::string token;
  std::string cert;
  std::string key;
};

// The arguments are those of Options. Throws InvalidRequest, whose message holds no secret.
Endpoint FindEndpoint(std::string server, std::filesystem::path access_file);

}  // namespace cleave::client
