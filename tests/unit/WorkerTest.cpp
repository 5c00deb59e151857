#include "core/process/Worker.h"

#include "core/Error.h"
#include "core/Version.h"

#include <gmock/gmock.h>

namespace tiletune {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> script(const std::string &rest,
                                std::string_view version = protocolVersion()) {
  return {"sh", "-c",
          "echo Welcome; echo " + std::string(greetingPrefix) + std::string(version) + "; " + rest};
}

WorkerEnd endOf(const std::string &rest, Seconds limit = 60s) {
  const Compile large{.sources = {{"large", std::string(1 << 20, 'x')}}};
  return std::get<WorkerEnd>(Worker(script(rest)).call(large, {limit}));
}

TEST(Worker, CarriesAnyBytesPastABanner) {
  const Kernel kernel{std::string(300'000, '\0') + "\xff\n"};
  const Reply echoed = Worker(script("exec cat")).call(Measure{kernel}, {60s});
  EXPECT_EQ(std::get<Measure>(std::get<Message>(echoed)).kernel.code, kernel.code);
}

TEST(Worker, NamesAVersionMismatchAndAFailedStart) {
  EXPECT_THAT([] { Worker(script("exec cat", "0.0")); },
              ThrowsMessage<EnvironmentError>(HasSubstr("is version 0.0")));
  EXPECT_THAT([] { Worker({"sh", "-c", "echo no library >&2; exit 127"}); },
              ThrowsMessage<EnvironmentError>(HasSubstr("exit status 127: no library")));
}

TEST(Worker, TellsACrashFromAKillAndAHang) {
  const WorkerEnd crash = endOf("head -c1 >/dev/null; echo LLVM ERROR: oh >&2; kill -ABRT $$");
  EXPECT_EQ(crash.cause, WorkerEnd::Cause::Crash);
  EXPECT_THAT(crash.description, HasSubstr("SIGABRT: LLVM ERROR: oh"));
  EXPECT_EQ(endOf("kill -KILL $$").cause, WorkerEnd::Cause::Killed);
  EXPECT_EQ(endOf("while :; do echo noise >&2; done", 50ms).cause, WorkerEnd::Cause::Deadline);
}

} // namespace
} // namespace tiletune
