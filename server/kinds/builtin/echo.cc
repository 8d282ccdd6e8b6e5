#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/output.h"

namespace cleave::builtin {
namespace {

class Echo final : public Kind {
 public:
  KindInfo Describe() const override { return {.description = "Returns its input", .pure = true}; }

  void Run(Work& work) override { WriteOutput(work, work.input()); }
};

}  // namespace

std::shared_ptr<Kind> MakeEcho() { return std::make_shared<Echo>(); }

}  // namespace cleave::builtin
