// The one table of what can be called, and by whom.
#pragma once

#include <span>
#include <string_view>

#include "server/config/rpc_config.h"
#include "server/rpc/transport/async.h"

namespace cleave::rpc {

class Call;
struct Backend;

struct Method {
  // Such as "/cleave.v1.Jobs/SubmitJob".
  std::string_view path;
  Role role;
  Async (*handler)(Call& call, Backend& backend);

  std::string_view name() const { return path.substr(path.rfind('/') + 1); }
};

// The last stands for every path that the others do not have.
std::span<const Method> Methods();
const Method& FindMethod(std::string_view path);

}  // namespace cleave::rpc
