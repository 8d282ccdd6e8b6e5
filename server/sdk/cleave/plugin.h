// Everything that a plugin needs. A plugin is a shared library that registers kinds, once:
//
//   CLEAVE_PLUGIN(registry) {
//     registry.Add<Queens>("queens");
//   }
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "cleave/algorithm/parallel_for.h"
#include "cleave/algorithm/parallel_reduce.h"
#include "cleave/forkjoin/join.h"
#include "cleave/kind.h"
#include "cleave/plugin_version.h"

namespace cleave {

class Registry {
 public:
  using Factories = std::map<std::string, std::function<std::shared_ptr<Kind>()>>;

  // Each kind in the configuration that chooses `name` gets its own `K(args...)`.
  template <typename K, typename... Args>
  void Add(std::string name, Args... args) {
    kinds_[std::move(name)] = [args...] { return std::make_shared<K>(args...); };
  }

  const Factories& kinds() const { return kinds_; }

 private:
  Factories kinds_;
};

}  // namespace cleave

// A plugin shares the layout of the scheduler's and the standard library's types with the daemon,
// so both must be built for the same of each.
#if defined(_LIBCPP_VERSION)
#define CLEAVE_PLUGIN_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define CLEAVE_PLUGIN_LIBRARY "libstdc++ in debug mode"
#elif !_GLIBCXX_USE_CXX11_ABI
#define CLEAVE_PLUGIN_LIBRARY "libstdc++ with the old ABI"
#else
#define CLEAVE_PLUGIN_LIBRARY "libstdc++"
#endif
#define CLEAVE_PLUGIN_ABI "Cleave " CLEAVE_PLUGIN_VERSION " on " CLEAVE_PLUGIN_LIBRARY

// The daemon finds this in the plugin's file before it loads it. It is the same in every version.
#define CLEAVE_PLUGIN_MARK "\177cleave plugin for "

// NOLINTBEGIN(bugprone-macro-parentheses): `registry` is a parameter's name.
#define CLEAVE_PLUGIN(registry)                                                \
  extern "C" [[gnu::visibility("default")]] const char cleave_plugin_stamp[] = \
      CLEAVE_PLUGIN_MARK CLEAVE_PLUGIN_ABI;                                    \
  extern "C" [[gnu::visibility("default")]] void cleave_register_kinds(::cleave::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
