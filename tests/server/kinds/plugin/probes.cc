// A plugin with several kinds, each of which shows one thing that a plugin can do.
#include <cstdio>
#include <stdexcept>
#include <string>

#include <cleave/plugin.h>

namespace {

// Shows whether any of the plugin's code has run.
[[gnu::constructor]] void Announce() { std::fputs("probes loaded\n", stderr); }

class Greet final : public cleave::Kind {
 public:
  explicit Greet(std::string greeting) : greeting_(std::move(greeting)) {}

  cleave::KindInfo Describe() const override {
    return {.description = "Greets", .params = {{"end", "what follows the name", "!"}}};
  }

  void Run(cleave::Work& work) override {
    work.Log("greeting\n");
    const auto end = work.params().find("end");
    work.Write(greeting_ + " " + std::string(work.input()));
    work.Write(end == work.params().end() ? "!" : end->second);
    work.Advance(work.input().size());
  }

 private:
  const std::string greeting_;
};

// From one leaf among many, throws what the input names.
class Fail final : public cleave::Kind {
 public:
  cleave::KindInfo Describe() const override { return {.fork_join = true}; }

  void Run(cleave::Work& work) override {
    const auto leaf = [&work](cleave::Context&, size_t index, size_t) {
      if (index != 700) return;
      if (work.input() == "int") throw 42;
      throw std::out_of_range("leaf 700 failed");
    };
    work.ForkJoin([&](cleave::Context& context) { cleave::ParallelFor(context, 0, 999, leaf, 1); });
  }
};

}  // namespace

CLEAVE_PLUGIN(registry) {
  registry.Add<Greet>("hello", "Hello");
  registry.Add<Greet>("bye", "Goodbye");
  registry.Add<Fail>("fail");
}
