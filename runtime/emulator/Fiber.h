#pragma once

#include "runtime/device/Device.h"
#include "runtime/emulator/FiberStack.h"

#include <boost/context/detail/fcontext.hpp>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace tiletune::inline runtime_emulator {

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
    otherStack = stack.bytes().data();
    otherBytes = stack.bytes().size();
    other = boost::context::detail::make_fcontext(stack.bytes().data() + stack.bytes().size(),
                                                  stack.bytes().size(), enter);
  }

  /// From outside: runs the body until it pauses or ends. From inside: pauses.
  void resume() {
    void *frames = nullptr;
    announceLeaving(&frames);
    other = boost::context::detail::jump_fcontext(other, this).fctx;
    announceArrival(frames);
  }
  bool isDone() const { return done; }
  bool holds(Address address) const {
    return address - reinterpret_cast<Address>(stack.bytes().data()) < stack.bytes().size();
  }

private:
  static void enter(boost::context::detail::transfer_t from) {
    auto &fiber = *static_cast<Fiber *>(from.data);
    fiber.other = from.fctx;
    fiber.announceArrival(nullptr);
    fiber.body(fiber.argument);
    fiber.done = true;
    fiber.resume();
  }

  // AddressSanitizer has to know which stack is in use.
#ifdef __SANITIZE_ADDRESS__
  void announceLeaving(void **frames) {
    // A paused fiber may never go on, and must leave no guard zones on its stack.
    if (otherStack != stack.bytes().data())
      __asan_handle_no_return();
    __sanitizer_start_switch_fiber(done ? nullptr : frames, otherStack, otherBytes);
  }
  void announceArrival(void *frames) {
    __sanitizer_finish_switch_fiber(frames, &otherStack, &otherBytes);
  }
#else
  void announceLeaving(void **) {}
  void announceArrival(void *) {}
#endif

  FiberStack stack;
  const void *otherStack = nullptr;
  std::size_t otherBytes = 0;
  boost::context::detail::fcontext_t other = nullptr;
  Body body = nullptr;
  void *argument = nullptr;
  bool done = true;
};

} // namespace tiletune::inline runtime_emulator
