#include "client/command/json.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "util/utf8.h"

namespace cleave::client {

std::string Json::Encode(std::string_view text) {
  std::string result = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too.
    const bool high_control = c == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (c >= 0x20 && c != 0x7f && c != '"' && c != '\\' && !high_control) {
      result += text[i];
    } else if (const size_t at = std::string_view("\"\\\n\r\t").find(text[i]); at < 5) {
      result += {'\\', R"("\nrt)"[at]};
    } else {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[high_control ? ++i : i]));
    }
  }
  return result += '"';
}

Json& Json::AddEncoded(std::string_view key, std::string_view value) {
  if (!members_.empty()) members_ += ',';
  members_.append(Encode(key)).append(":").append(value);
  return *this;
}

Json& Json::Add(std::string_view key, std::string_view bytes) {
  if (IsUtf8(bytes)) return AddEncoded(key, Encode(bytes));
  return AddEncoded(fmt::format("{}_base64", key),
                    Encode(absl::Base64Escape({bytes.data(), bytes.size()})));
}

Json& Json::Add(std::string_view key, double number) {
  return AddEncoded(key, fmt::to_string(number));
}

Json& Json::Add(std::string_view key, const Strings& object) {
  Json members;
  for (const auto& [name, value] : object) members.Add(name, value);
  return Add(key, members);
}

Json& Json::Add(std::string_view key, const Json& object) {
  return AddEncoded(key, Encode(object));
}

}  // namespace cleave::client
