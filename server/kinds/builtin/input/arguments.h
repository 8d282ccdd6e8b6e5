// Reads a job's parameters, and inputs that hold a single value. Each function throws BadInput.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "cleave/kind.h"
#include "server/kinds/builtin/input/records.h"

namespace cleave::builtin {

// Text without a leading UTF-8 byte-order mark. Refuses text that is marked as UTF-16.
std::string_view Utf8Text(std::string_view input);

[[noreturn]] void ThrowBadParam(std::string_view name, std::string_view reason);
[[noreturn]] void ThrowBadValue(std::string_view reason);

// `parse` of a parameter, or `absent` if the job gave none. `parse` throws std::invalid_argument.
template <typename T, typename Parse>
T ReadParam(const Params& params, std::string_view name, T absent, Parse parse) {
  const auto param = params.find(name);
  if (param == params.end()) return absent;
  try {
    return parse(param->second);
  } catch (const std::invalid_argument& error) {
    ThrowBadParam(name, error.what());
  }
}

// `parse` of the input, without the white space around it.
template <typename Parse>
auto ReadValue(const Work& work, Parse parse) {
  try {
    return parse(Trim(Utf8Text(work.input())));
  } catch (const std::invalid_argument& error) {
    ThrowBadValue(error.what());
  }
}

// Describes the `threshold` parameter, which is counted in `unit`.
ParamInfo ThresholdInfo(std::string_view unit);

// The job's `threshold`, or kAutoThreshold.
size_t ReadThreshold(const Params& params);

}  // namespace cleave::builtin
