// A parallel sample sort of text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "cleave/forkjoin/context.h"

namespace cleave::builtin {

// Each writes the lines of `text` to `out` in ascending order, each with a newline, and returns how
// many bytes that took: at most one more than the text. `threshold` is in bytes, or kAutoThreshold.
// `advance` is told, from any thread, of bytes that have reached their place.
size_t SortLines(Context& context, std::string_view text, char* out, size_t threshold,
                 FunctionRef<void(uint64_t)> advance);
// Drops blank lines, and the white space around each number. Throws NotANumber.
size_t SortNumbers(Context& context, std::string_view text, char* out, size_t threshold,
                   FunctionRef<void(uint64_t)> advance);

}  // namespace cleave::builtin
