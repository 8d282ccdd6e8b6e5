// What goes to PostgreSQL and comes back, in its binary format. Every number is a bigint and all
// text is bytea, so users' bytes need no escaping and meet no encoding.
#pragma once

#include <endian.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "server/jobs/record.h"

struct pg_result;

namespace cleave::postgres {

template <typename T>
concept Number = std::integral<T> || std::is_enum_v<T> || std::same_as<T, Time>;

// A statement's parameter.
class Value {
 public:
  Value(Number auto number) : type_(kBigint) { Append(number); }
  Value(std::convertible_to<std::string_view> auto const& bytes)
      : type_(kBytea), bytes_(std::string_view(bytes)) {}

  // An array of what `field` gives for each of `elements`.
  template <typename Range, typename Field = std::identity>
  static Value Array(const Range& elements, Field field = {}) {
    using Element = std::remove_cvref_t<std::invoke_result_t<Field, decltype(*elements.begin())>>;
    Value array(Number<Element>, elements.size());
    for (const auto& element : elements) {
      const auto& value = std::invoke(field, element);
      if constexpr (Number<Element>) {
        array.Append32(sizeof(int64_t));
        array.Append(value);
      } else {
        array.Append32(value.size());
        array.bytes_ += value;
      }
    }
    return array;
  }

  unsigned type() const { return type_; }
  const std::string& bytes() const { return bytes_; }

 private:
  // The types' numbers in pg_type.
  static constexpr unsigned kBytea = 17;
  static constexpr unsigned kBigint = 20;
  static constexpr unsigned kByteaArray = 1001;
  static constexpr unsigned kBigintArray = 1016;

  // The head of an array.
  Value(bool of_numbers, size_t size);

  void Append32(size_t number) { AppendRaw(htobe32(number)); }
  void Append(Time time) { Append(time.time_since_epoch().count()); }
  void Append(Number auto number) { AppendRaw(htobe64(static_cast<uint64_t>(number))); }
  void AppendRaw(auto word) { bytes_.append(reinterpret_cast<const char*>(&word), sizeof word); }

  unsigned type_;
  std::string bytes_;
};

// A statement's result. NULL reads as 0 or as nothing.
class Rows {
 public:
  explicit Rows(pg_result* result);

  const pg_result* get() const { return result_.get(); }
  int size() const;
  bool empty() const { return size() == 0; }

  std::string_view Text(int row, int column) const;
  int64_t Int(int row = 0, int column = 0) const;
  std::vector<int64_t> Ints(int column = 0) const;

 private:
  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

}  // namespace cleave::postgres
