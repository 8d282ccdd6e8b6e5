#include "server/kinds/builtin/input/arguments.h"

#include <fmt/format.h>

#include "cleave/algorithm/threshold.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::builtin {

std::string_view Utf8Text(std::string_view input) {
  if (input.starts_with("\xFF\xFE") || input.starts_with("\xFE\xFF")) {
    throw BadInput(
        "the input is UTF-16; save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8");
  }
  return SkipByteOrderMark(input);
}

void ThrowBadParam(std::string_view name, std::string_view reason) {
  throw BadInput(fmt::format("parameter \"{}\": {}", name, reason));
}

void ThrowBadValue(std::string_view reason) { throw BadInput(fmt::format("input: {}", reason)); }

ParamInfo ThresholdInfo(std::string_view unit) {
  return {"threshold", fmt::format("where splitting stops, {}", unit), "auto"};
}

size_t ReadThreshold(const Params& params) {
  return ReadParam(params, "threshold", kAutoThreshold, [](std::string_view text) -> size_t {
    return text == "auto" ? kAutoThreshold : ParseCount(text, 1);
  });
}

}  // namespace cleave::builtin
