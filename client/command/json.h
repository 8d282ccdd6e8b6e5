// Writes JSON that is valid, on one line and safe on a terminal, whatever bytes it is given.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/client/job.h"

namespace cleave::client {

// An object, built a member at a time.
class Json {
 public:
  // Bytes that are not UTF-8 go, in base64, under "<key>_base64".
  Json& Add(std::string_view key, std::string_view bytes);
  Json& Add(std::string_view key, double number);
  Json& Add(std::string_view key, const Strings& object);
  Json& Add(std::string_view key, const Json& object);

  template <std::integral T>
  Json& Add(std::string_view key, T value) {
    if constexpr (std::same_as<T, bool>) {
      return AddEncoded(key, value ? "true" : "false");
    } else {
      return AddEncoded(key, std::to_string(value));
    }
  }

  template <typename T>
  Json& Add(std::string_view key, const std::vector<T>& values) {
    std::string array;
    for (const T& value : values) array += (array.empty() ? "" : ",") + Encode(value);
    return AddEncoded(key, "[" + array + "]");
  }

  std::string Line() const { return Encode(*this) + '\n'; }

 private:
  static std::string Encode(std::string_view text);
  static std::string Encode(const Json& object) { return "{" + object.members_ + "}"; }
  Json& AddEncoded(std::string_view key, std::string_view value);

  std::string members_;
};

}  // namespace cleave::client
