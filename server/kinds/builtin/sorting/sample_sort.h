// Parallel sample sorts, with Highway's vectorised quicksort at the leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "cleave/forkjoin/context.h"

namespace cleave::builtin {

struct Sorting {
  // Need not be aligned.
  std::string_view input;
  // Has room for the input, and for text one byte more. For binary values it is aligned.
  char* out;
  // In bytes, or kAutoThreshold.
  size_t threshold;
  // Told, from any thread, of bytes that have reached their place.
  FunctionRef<void(uint64_t)> advance;
};

// Each writes the input in ascending order, and returns how many bytes that took.

// These two throw BadInput unless it is a whole number of values.
size_t SortF64(Context& context, const Sorting& sorting);
size_t SortI64(Context& context, const Sorting& sorting);
// Ends the last line too with a newline.
size_t SortLines(Context& context, const Sorting& sorting);
// Also drops blank lines, and the white space around each number. Throws NotANumber.
size_t SortNumbers(Context& context, const Sorting& sorting);

}  // namespace cleave::builtin
