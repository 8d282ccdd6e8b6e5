// `split: lines`: one process for each chunk of the input, across the pool.
#pragma once

#include "cleave/kind.h"
#include "server/kinds/process/command.h"

namespace cleave {

// Joins the chunks' outputs in order, or through `merge` if that is not null. An output that must
// wait does so on disk.
void RunSplitByLines(Work& work, const Command& command, const Command* merge);

}  // namespace cleave
