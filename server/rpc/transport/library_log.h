#pragma once

namespace cleave::rpc {

// Sends what gRPC and Protobuf would print to the daemon's log, at debug level: any stranger can
// make them print, and standard error may block.
void RouteLibraryLogs();

}  // namespace cleave::rpc
