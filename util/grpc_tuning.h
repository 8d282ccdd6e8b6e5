#pragma once

namespace cleave {

// Changes two of gRPC's defaults for the whole process, so it is for programs and not libraries.
// Call it before there is a second thread.
void TuneGrpc();

}  // namespace cleave
