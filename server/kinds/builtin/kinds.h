// The kinds that come with the daemon. docs/kinds.md says what each does.
#pragma once

#include <memory>

#include "cleave/kind.h"

namespace cleave::builtin {

std::shared_ptr<Kind> MakeCount();
std::shared_ptr<Kind> MakeEcho();
std::shared_ptr<Kind> MakeFib();
std::shared_ptr<Kind> MakeSkew();
std::shared_ptr<Kind> MakeSleep();
std::shared_ptr<Kind> MakeSort();
std::shared_ptr<Kind> MakeWordcount();

}  // namespace cleave::builtin
