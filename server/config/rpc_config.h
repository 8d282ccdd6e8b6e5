// Where the API is served, to whom, and within what bounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/text.h"

namespace cleave {

// Each role may do all that the ones before it may.
enum class Role { kNone, kSubmit, kAdmin };

inline constexpr EnumNames<Role, 3> kRoleNames{{"none", "submit", "admin"}};

enum class Transport { kUnix, kTls, kPlain };

struct ListenAddress {
  Transport transport = Transport::kTls;
  // A name, an IP address without brackets, or a socket's path.
  std::string host;
  uint16_t port = 0;

  bool operator==(const ListenAddress&) const = default;
};

// "HOST:PORT", "plain://HOST:PORT" or "unix:PATH". Throws std::invalid_argument.
ListenAddress ParseListenAddress(std::string_view text);
std::string FormatListenAddress(const ListenAddress& address);

// PEM files. Without `cert` and `key`, the daemon makes its own.
struct TlsConfig {
  std::filesystem::path cert;
  std::filesystem::path key;
  // A client certificate that this signed has the submit role.
  std::filesystem::path client_ca;
};

// With no token file, client CA or anonymous role, the daemon makes an admin token.
struct AuthConfig {
  // Files with one token a line.
  std::filesystem::path submit_tokens;
  std::filesystem::path admin_tokens;
  // The common names of the client certificates that have the admin role.
  std::vector<std::string> admin_clients;
  // The role of a TCP caller without credentials. When unset that is none, except on a plain
  // listener of a daemon with no token file, where it is admin.
  std::optional<Role> anonymous;
};

// The `limits` section, as far as it concerns the API. Each is at least 1.
struct RpcLimits {
  // Over TCP, and as many again over unix sockets.
  size_t connections = 1024;
  // Calls in progress, streams and waits included.
  size_t calls = 10'000;
  // Uploads that are writing to disk.
  size_t uploads = 256;
  // Bytes of replies that a stream keeps in memory for a slow reader.
  uint64_t reply_buffer = uint64_t{8} << 20;

  bool operator==(const RpcLimits&) const = default;
};

// An empty path is an unset one.
struct RpcConfig {
  // Beside cleave.sock in the data folder.
  std::vector<ListenAddress> listen;
  TlsConfig tls;
  AuthConfig auth;
  RpcLimits limits;
};

}  // namespace cleave
