#pragma once

#include "runtime/HostMemory.h"

#include <boost/context/detail/fcontext.hpp>

namespace tiletune {

/// A stack on which code can be paused. Unlike boost::context::fiber, it can be dropped in the
/// middle without being unwound, which generated code would not survive.
class Fiber {
public:
  using Body = void (*)(void *);

  explicit Fiber(std::size_t stackBytes) : stack(stackBytes) {}

  /// The next `resume` starts `body`.
  void reset(Body newBody, void *newArgument) {
    body = newBody;
    argument = newArgument;
    done = false;
    other = boost::context::detail::make_fcontext(stack.bytes().data() + stack.bytes().size(),
                                                  stack.bytes().size(), enter);
  }

  /// From outside: runs the body until it pauses or ends. From inside: pauses.
  void resume() { other = boost::context::detail::jump_fcontext(other, this).fctx; }
  bool isDone() const { return done; }
  bool holds(Address address) const { return address - stack.address() < stack.bytes().size(); }

private:
  static void enter(boost::context::detail::transfer_t from) {
    auto &fiber = *static_cast<Fiber *>(from.data);
    fiber.other = from.fctx;
    fiber.body(fiber.argument);
    fiber.done = true;
    fiber.resume();
  }

  HostMemory stack;
  boost::context::detail::fcontext_t other = nullptr;
  Body body = nullptr;
  void *argument = nullptr;
  bool done = true;
};

} // namespace tiletune
