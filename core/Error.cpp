#include "core/Error.h"

#include "core/Interrupt.h"
#include "core/Text.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace tiletune::inline core {

std::string systemErrorText() { return std::generic_category().message(errno); }

void throwSystemError(const std::string &what) {
  throw EnvironmentError(what + ": " + systemErrorText());
}

int reportingErrors(const char *program, const std::function<int()> &body) {
  const auto report = [&](const std::exception &error, int status) {
    std::fprintf(stderr, "%s: %s\n", program, printable(error.what(), true).c_str());
    return status;
  };
  try {
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throwSystemError("cannot write the output");
    return status;
  } catch (const Interrupted &error) {
    return report(error, WasInterrupted);
  } catch (const InputError &error) {
    return report(error, BadInput);
  } catch (const std::exception &error) {
    return report(error, BrokenEnvironment);
  }
}

} // namespace tiletune::inline core
