// A parallel sample sort of 8-byte values, with Highway's vectorised quicksort at the leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "cleave/forkjoin/context.h"

namespace cleave::builtin {

// Each writes the values in `input`, which need not be aligned, to `out` in ascending order.
// `threshold` is in bytes, or kAutoThreshold. `advance` is told, from any thread, of bytes that
// have reached their place.
void SortF64(Context& context, std::string_view input, uint64_t* out, size_t threshold,
             FunctionRef<void(uint64_t)> advance);
void SortI64(Context& context, std::string_view input, uint64_t* out, size_t threshold,
             FunctionRef<void(uint64_t)> advance);

}  // namespace cleave::builtin
