#include "server/store/postgres/values.h"

#include <algorithm>

#include <libpq-fe.h>

namespace cleave::postgres {

Value::Value(bool of_numbers, size_t size) : type_(of_numbers ? kBigintArray : kByteaArray) {
  bytes_.reserve(12 * size + 20);
  Append32(1);  // Dimensions.
  Append32(0);  // No NULLs.
  Append32(of_numbers ? kBigint : kBytea);
  Append32(size);
  Append32(1);  // The first index.
}

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

int Rows::size() const { return PQntuples(get()); }

std::string_view Rows::Text(int row, int column) const {
  return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
}

int64_t Rows::Int(int row, int column) const {
  uint64_t word = 0;
  Text(row, column).copy(reinterpret_cast<char*>(&word), sizeof word);
  return static_cast<int64_t>(be64toh(word));
}

std::vector<int64_t> Rows::Ints(int column) const {
  std::vector<int64_t> numbers(size());
  for (int row = 0; row < size(); ++row) numbers[row] = Int(row, column);
  return numbers;
}

}  // namespace cleave::postgres
