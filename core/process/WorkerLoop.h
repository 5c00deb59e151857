#pragma once

#include "core/Protocol.h"

#include <functional>

namespace tiletune::inline core_process {

/// Sends a Progress, a Warning or a Snapshot while a request is being served.
using Notify = std::function<void(const Message &)>;

/// Answers one request. May throw InputError or EnvironmentError, which become a Fault.
using RequestHandler = std::function<Message(const Message &request, const Notify &notify)>;

/// Serves requests from stdin until it closes, and then ends the process, even in the middle of a
/// request. The protocol moves to private descriptors, so whatever is printed goes to stderr.
[[noreturn]] void serveRequests(const RequestHandler &handler);

} // namespace tiletune::inline core_process
