#include "server/kinds/plugin/loader.h"

#include <dlfcn.h>

#include <fmt/format.h>

#include "cleave/plugin.h"
#include "util/file.h"
#include "util/text.h"

namespace cleave {
namespace {

[[noreturn]] void RefusePlugin(const std::filesystem::path& library, std::string_view reason) {
  throw std::invalid_argument(fmt::format("plugin {} {}", Printable(library.native()), reason));
}

// Read from the file, since loading it would already run its code, and might fail on a symbol that
// only its own version has.
void CheckPluginStamp(const std::filesystem::path& library) {
  const std::string file = ReadFile(library);
  constexpr std::string_view kMark = CLEAVE_PLUGIN_MARK;
  const size_t mark = file.find(kMark);
  if (mark == std::string::npos) {
    RefusePlugin(library, "is not a Cleave plugin: it does not use CLEAVE_PLUGIN");
  }
  const std::string_view built_for = file.c_str() + mark + kMark.size();
  if (built_for != CLEAVE_PLUGIN_ABI) {
    RefusePlugin(library, fmt::format("was built for {}, but this is {}; rebuild it",
                                      Quote(built_for), Quote(CLEAVE_PLUGIN_ABI)));
  }
}

Registry RegisteredKinds(const std::filesystem::path& library) {
  // Never closed: an exception, or a thread's local variable, may outlive the plugin's kinds.
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "cleave_register_kinds") : nullptr;
  if (entry == nullptr) RefusePlugin(library, "cannot be loaded: " + Printable(dlerror()));
  Registry registry;
  reinterpret_cast<void (*)(Registry&)>(entry)(registry);
  return registry;
}

}  // namespace

std::shared_ptr<Kind> LoadPluginKind(const std::filesystem::path& library, std::string_view name) {
  CheckPluginStamp(library);
  const Registry registry = RegisteredKinds(library);
  std::vector<std::string_view> names;
  for (const auto& [registered, make] : registry.kinds()) {
    if (registered == name || registry.kinds().size() == 1) return make();
    names.push_back(registered);
  }
  RefusePlugin(library, "does not register it: " + UnknownChoice("kind", name, names));
}

}  // namespace cleave
