// Where the input of a job, or the items of a batch, come from. Both are read as they are sent, so
// neither has to fit in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cleave::client {

struct Input {
  // Fills the front of `buffer` with the bytes from `offset` on and returns how many that was, or
  // 0 at the end. Unless `size` is set, no byte is asked for twice.
  std::function<size_t(uint64_t offset, std::span<char> buffer)> read;
  std::optional<uint64_t> size;

  // `bytes` must outlive the input.
  static Input FromBytes(std::string_view bytes);
  // These two throw std::system_error, as does reading them. `fd` is read from where it stands,
  // and is not closed.
  static Input FromFile(const std::filesystem::path& path);
  static Input FromDescriptor(int fd, const std::string& name);
};

// Gives the next item, which must stay valid until the next call, or nothing at the end.
using Items = std::function<std::optional<std::string_view>()>;

// The strings of a container, which must outlive the result.
template <typename Strings>
Items ItemsOf(const Strings& strings) {
  return [next = std::begin(strings), end = std::end(strings)]() mutable {
    return next == end ? std::nullopt : std::optional<std::string_view>(*next++);
  };
}

}  // namespace cleave::client
