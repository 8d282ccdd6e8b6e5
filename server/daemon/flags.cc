#include "server/daemon/flags.h"

#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "util/shielded_words.h"

namespace cleave {
namespace {

constexpr const char* kAbout =
    R"(The Cleave job server. It runs the jobs that clients submit on named pools, and keeps
them through a crash. With no options it serves the built-in kinds to this user alone.
)";

constexpr const char* kFooter = R"(An option takes the place of the same setting in the file.

Signals:
  SIGTERM, SIGINT  refuse new jobs, let accepted ones run for shutdown_grace, then exit;
                   a second one cuts the wait short
  SIGHUP           read the file and the credentials again, and apply all of them or none

Examples:
  cleaved                                 then try: cleave run fib -i 30
  cleaved --config cleave.yaml --check
  cleaved --listen 0.0.0.0:7070           then copy access.yaml from the data folder to a client

Exit status: 0 after a clean stop, 2 for bad options or configuration, 1 for any other failure.)";

template <typename Enum, size_t kCount>
Enum Choose(const std::string& name, const EnumNames<Enum, kCount>& choices) {
  if (const auto choice = choices.Find(name)) return *choice;
  throw std::invalid_argument(UnknownChoice("value", name, choices.names));
}

// An option that takes the place of a setting. Its value is tried at once on a spare configuration,
// so that a mistake is reported against the option.
template <typename Value>
CLI::Option* AddOverride(CLI::App& app, Flags& flags, const std::string& name,
                         const std::string& help, void (*apply)(const Value&, Config&)) {
  const auto take = [&flags, name, apply](const Value& value) {
    try {
      Config spare;
      apply(value, spare);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(name, error.what());
    }
    flags.overrides.emplace_back([=](Config& config) { apply(value, config); });
  };
  return app.add_option_function<Value>(name, take, help);
}

void AddOverrides(CLI::App& app, Flags& flags) {
  AddOverride<std::vector<std::string>>(
      app, flags, "--listen",
      "Serve here as well as on the data folder's socket; may be repeated.\n"
      "HOST:PORT has TLS and credentials; plain://HOST:PORT has no TLS;\nunix:PATH is a socket",
      [](const auto& addresses, Config& config) {
        config.rpc.listen.clear();
        for (const auto& text : addresses) config.rpc.listen.push_back(ParseListenAddress(text));
      })
      ->type_name("ADDR");
  AddOverride<std::string>(
      app, flags, "--metrics-listen", "HOST:PORT for Prometheus, or off (default: 127.0.0.1:7071)",
      [](const auto& text, Config& config) { config.metrics_listen = ParseMetricsAddress(text); })
      ->type_name("ADDR");
  AddOverride<std::string>(
      app, flags, "--log-format", "text (default) or json; the log goes to standard error",
      [](const auto& text, Config& config) { config.log.format = Choose(text, kLogFormatNames); })
      ->type_name("FORMAT");
  AddOverride<std::string>(
      app, flags, "--log-level", "debug, info (default), warning or error",
      [](const auto& text, Config& config) { config.log.level = Choose(text, kLogLevelNames); })
      ->type_name("LEVEL");
}

// CLI11 would list them backwards, and offer no choices.
void RefuseUnusedWords(const CLI::App& app) {
  std::vector<std::string> unused = app.remaining();
  std::erase(unused, "--");
  if (unused.empty()) return;
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  const std::vector<std::string_view> choices(names.begin(), names.end());
  throw CLI::ValidationError(UnknownChoice("option", Unshielded(unused[0]), choices));
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  CLI::App app(kAbout, "cleaved");
  app.footer(kFooter);
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 7
  app.get_formatter()->enable_description_formatting(false);
  app.get_formatter()->enable_footer_formatting(false);
#endif
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "cleaved: " + Printable(error.what()) + "\nRun cleaved --help for the options.\n";
  });
  app.set_version_flag("--version", "cleaved " CLEAVE_VERSION);

  // An unset shell variable must not quietly select the default.
  const auto not_empty = [](const std::string& path) { return path.empty() ? "it is empty" : ""; };
  std::string config_file;
  std::string data_dir;
  app.add_option("--config", config_file, "Pools, kinds and other settings, in YAML")
      ->type_name("FILE")
      ->check(not_empty);
  app.add_option("--data-dir", data_dir,
                 "Where jobs, the socket and credentials are kept\n"
                 "(default: $XDG_STATE_HOME/cleave, or ~/.local/state/cleave)")
      ->type_name("DIR")
      ->check(not_empty);
  AddOverrides(app, flags);
  app.add_flag("--check", flags.check,
               "Check the configuration with its programs, plugins and\n"
               "credentials, change nothing, and exit");
  for (CLI::Option* option : app.get_options()) option->transform(Unshielded);
  try {
    app.allow_extras()->parse(ShieldedWords(std::vector<std::string>(argv + 1, argv + argc)));
    RefuseUnusedWords(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadConfiguration;
  }
  flags.config_file = config_file;
  flags.data_dir = data_dir;
  return flags;
}

}  // namespace cleave
