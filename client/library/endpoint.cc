#include "client/library/endpoint.h"

#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "cleave/client/error.h"
#include "util/data_dir.h"
#include "util/file.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Endpoint ReadAccessFile(const std::filesystem::path& path) {
  static constexpr std::array<std::string_view, 6> kKeys = {"server", "server_name", "ca",
                                                            "token",  "cert",        "key"};
  Endpoint endpoint;
  const std::array fields = {&endpoint.server, &endpoint.server_name, &endpoint.ca,
                             &endpoint.token,  &endpoint.cert,        &endpoint.key};
  // The parser's own messages are left out, as are unknown keys: either may quote a secret.
  const auto refuse = [&](const YAML::Mark& mark, std::string_view problem) {
    return InvalidRequest(fmt::format("{}:{}: {}; copy access.yaml from the server's data folder",
                                      Printable(path.string()), std::max(mark.line, 0) + 1,
                                      problem));
  };
  try {
    const YAML::Node root = YAML::Load(ReadFile(path));
    if (!root.IsMap()) throw refuse(root.Mark(), "this is not an access file");
    for (const auto& entry : root) {
      const auto field = FindChoice(entry.first.Scalar(), kKeys);
      if (!field) {
        throw refuse(entry.first.Mark(),
                     fmt::format("unknown key (choices: {})", fmt::join(kKeys, ", ")));
      }
      if (!entry.second.IsNull()) *fields[*field] = entry.second.as<std::string>();
    }
    absl::StripAsciiWhitespace(&endpoint.token);
    // gRPC aborts the process on metadata that it cannot send, or on half a key pair.
    if (!std::ranges::all_of(endpoint.token, absl::ascii_isgraph)) {
      throw refuse(root["token"].Mark(), "the token is not one word of ASCII");
    }
    if (endpoint.cert.empty() != endpoint.key.empty()) {
      throw refuse(root.Mark(), "cert and key must be given together");
    }
  } catch (const YAML::Exception& error) {
    throw refuse(error.mark, "this is not YAML with text for each key");
  } catch (const std::system_error& error) {
    throw InvalidRequest(Printable(error.what()));
  }
  return endpoint;
}

std::string SocketTarget(std::string_view path) {
  if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
    throw std::invalid_argument(
        fmt::format("a socket's path has 1 to {} bytes", sizeof(sockaddr_un::sun_path) - 1));
  }
  std::string target = "unix:";
  for (const unsigned char c : path) {
    const bool plain = absl::ascii_isalnum(c) || c == '/' || c == '.' || c == '-';
    target += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return target;
}

std::string HostTarget(std::string_view host_port) {
  const size_t colon = host_port.rfind(':');
  if (colon == 0 || colon == std::string_view::npos ||
      host_port.find_first_of("/?#% ") != std::string_view::npos) {
    throw std::invalid_argument("write unix:PATH, HOST:PORT or plain://HOST:PORT");
  }
  ParseCount(host_port.substr(colon + 1), 1, 65535);
  return fmt::format("dns:///{}", host_port);
}

Address ParseAddress(std::string_view address) try {
  constexpr std::string_view kUnix = "unix:";
  constexpr std::string_view kPlain = "plain://";
  if (address.starts_with(kUnix)) {
    return {SocketTarget(address.substr(kUnix.size())), Transport::kSocket};
  }
  if (address.starts_with(kPlain)) {
    return {HostTarget(address.substr(kPlain.size())), Transport::kPlain};
  }
  return {HostTarget(address), Transport::kTls};
} catch (const std::invalid_argument& error) {
  throw InvalidRequest(
      fmt::format("{} is not a server's address: {}", Quote(address), error.what()));
}

}  // namespace

Endpoint FindEndpoint(std::string server, std::filesystem::path access_file) {
  if (access_file.empty()) access_file = Variable("CLEAVE_ACCESS");
  if (server.empty()) server = Variable("CLEAVE_SERVER");
  Endpoint endpoint = access_file.empty() ? Endpoint() : ReadAccessFile(access_file);
  if (!server.empty()) endpoint.server = std::move(server);
  if (endpoint.server.empty()) {
    endpoint.server = "unix:" + (DefaultDataDir() / "cleave.sock").string();
    endpoint.addresses = {ParseAddress(endpoint.server)};
    return endpoint;
  }
  for (const auto address : absl::StrSplit(endpoint.server, ',')) {
    endpoint.addresses.push_back(ParseAddress(std::string(absl::StripAsciiWhitespace(address))));
  }
  return endpoint;
}

}  // namespace cleave::client
