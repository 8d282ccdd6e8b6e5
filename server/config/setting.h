// One value of a YAML file, which knows where it stands and so can say what is wrong with it.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "util/text.h"

namespace YAML {
class Node;
}  // namespace YAML

namespace cleave {

// Begins with the place, such as: cleave.yaml:14: pool "convert": ...
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Every method throws ConfigError when the value is not of the form that it asks for.
class Setting {
 public:
  // A key that a mapping may have, and what to do with its value.
  struct Field {
    std::string_view key;
    std::function<void(const Setting&)> read;
  };

  // The whole of a file.
  static Setting Load(const std::filesystem::path& file);

  // As written. Empty for the whole file; an item of a list has the list's.
  const std::string& key() const { return key_; }
  // Such as "cleave.yaml:14".
  std::string Location() const;
  // The file's folder, absolute.
  std::filesystem::path Folder() const;
  [[noreturn]] void Fail(std::string_view problem) const;

  // The result of `check`, with the place added to a std::invalid_argument that it throws.
  template <typename Check>
  auto Checked(Check check) const {
    try {
      return check();
    } catch (const std::invalid_argument& error) {
      Fail(error.what());
    }
  }

  bool is_null() const;
  bool is_text() const;
  std::string Text() const;
  // Whether the value is this word, in any letter case.
  bool Is(std::string_view word) const;
  bool Flag() const;
  uint64_t Count(uint64_t min, uint64_t max = std::numeric_limits<uint64_t>::max()) const;
  uint64_t Size(uint64_t min = 0) const;
  std::chrono::nanoseconds Duration() const;
  std::chrono::nanoseconds PositiveDuration() const;
  // Absolute. A relative one starts at the file's folder.
  std::filesystem::path Path() const;

  template <typename Enum, size_t kCount>
  Enum Choice(const EnumNames<Enum, kCount>& choices) const {
    return static_cast<Enum>(ChoiceIndex(choices.names));
  }

  // A single value counts as a list of one, and no value as an empty list.
  std::vector<Setting> Items() const;
  // Of a mapping whose keys the user chooses. With a `noun`, messages call an entry `noun "key"`.
  std::vector<Setting> Entries(std::string_view noun = {}) const;
  // Of a mapping with these keys, in any letter case. Reads those present in the order of `fields`.
  void Read(const std::vector<Field>& fields) const;

 private:
  Setting() = default;
  Setting Child(const YAML::Node& node, int line) const;
  size_t ChoiceIndex(std::span<const std::string_view> choices) const;

  std::filesystem::path file_;
  std::shared_ptr<const YAML::Node> node_;
  int line_ = 1;
  std::string key_;
  // The keys that lead here, each followed by ": ".
  std::string trail_;
};

}  // namespace cleave
