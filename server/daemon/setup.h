#pragma once

#include "server/config/config.h"
#include "server/daemon/flags.h"
#include "server/jobs/engine.h"

namespace cleave {

// A configuration that is known to work: its programs exist, its plugins are loaded, and its
// credentials can be read.
struct Setup {
  Config config;
  EngineConfig engine;
};

// Lays the file over the defaults and the flags over the file. A kind that runs the same thing as
// in `previous` keeps its object, and so its warm workers. Changes nothing, and throws on a fault.
Setup LoadSetup(const Flags& flags, const Setup& previous = {});

}  // namespace cleave
