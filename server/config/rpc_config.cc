#include "server/config/rpc_config.h"

#include <stdexcept>

#include "util/units.h"

namespace cleave {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr std::string_view kPlainScheme = "plain://";

[[noreturn]] void ThrowBadAddress(std::string_view text) {
  throw std::invalid_argument(Quote(text) +
                              " is not an address: write HOST:PORT (such as 0.0.0.0:7070 or "
                              "[::]:7070), unix:PATH, or plain://HOST:PORT for no TLS");
}

}  // namespace

ListenAddress ParseListenAddress(std::string_view text) {
  std::string_view rest = text;
  if (rest.starts_with(kUnixScheme)) {
    rest.remove_prefix(kUnixScheme.size());
    if (rest.starts_with("///")) rest.remove_prefix(2);
    if (rest.empty()) ThrowBadAddress(text);
    return {Transport::kUnix, std::string(rest)};
  }
  const bool plain = rest.starts_with(kPlainScheme);
  if (plain) rest.remove_prefix(kPlainScheme.size());
  const size_t colon = rest.rfind(':');
  if (colon == std::string_view::npos) ThrowBadAddress(text);
  std::string_view host = rest.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || host.find_first_of(bracketed ? "/ []" : "/ :[]") != std::string_view::npos) {
    ThrowBadAddress(text);
  }
  try {
    return {plain ? Transport::kPlain : Transport::kTls, std::string(host),
            static_cast<uint16_t>(ParseCount(rest.substr(colon + 1), 0, UINT16_MAX))};
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("the port of " + Quote(text) + ": " + error.what());
  }
}

std::string FormatListenAddress(const ListenAddress& address) {
  if (address.transport == Transport::kUnix) return std::string(kUnixScheme) + address.host;
  const bool ipv6 = address.host.find(':') != std::string::npos;
  return std::string(address.transport == Transport::kPlain ? kPlainScheme : "") +
         (ipv6 ? "[" + address.host + "]" : address.host) + ":" + std::to_string(address.port);
}

}  // namespace cleave
