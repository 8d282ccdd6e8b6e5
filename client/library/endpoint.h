// Which server to call and with what credentials, from options, the environment and access.yaml.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cleave::client {

enum class Transport { kSocket, kTls, kPlain };

struct Address {
  // As gRPC takes it.
  std::string target;
  Transport transport = Transport::kSocket;
};

struct Endpoint {
  // The addresses as the user wrote them, with commas between.
  std::string server;
  std::vector<Address> addresses;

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
