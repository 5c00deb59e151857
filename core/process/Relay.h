#pragma once

// Through a launcher, a kernel's crash, a preemption and a broken connection all look alike. So
// what a launcher starts is a relay: it runs the real worker as its child, keeps the deadlines, and
// reports the child's end as a message. The end of the relay is then never a candidate's doing, and
// a crash does not cost the place on the cluster.

namespace tiletune::inline core_process {

/// Answers Relay requests from stdin with workers of the running program, until stdin closes.
[[noreturn]] void serveAsRelay();

} // namespace tiletune::inline core_process
