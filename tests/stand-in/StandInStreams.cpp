#include "tests/stand-in/StandInStreams.h"

namespace tiletune {

void StandInStream::enqueue(double microseconds, std::function<void()> work) {
  queue.emplace_back([this, microseconds, work = std::move(work)] {
    clock += microseconds;
    work();
  });
}

void StandInStream::drain() {
  for (; !queue.empty(); queue.pop_front())
    queue.front()();
}

StandInStream &StandInContext::addStream(bool blocking) {
  return streams.emplace_back(StandInStream{this, blocking});
}

StandInStream &StandInContext::find(CUstream handle) {
  if (StandInContexts::isDefault(handle))
    return streams.front();
  for (StandInStream &stream : streams)
    if (&stream == reinterpret_cast<StandInStream *>(handle))
      return stream;
  throw DriverError{CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context"};
}

void StandInContext::synchronize(CUstream handle) {
  const StandInStream &chosen = find(handle);
  StandInStream &usual = streams.front();
  if (chosen.blocking)
    usual.drain();
  for (StandInStream &stream : streams)
    if (&stream == &chosen || (&chosen == &usual && stream.blocking))
      stream.drain();
}

void StandInContext::awaitBeforeCopy() {
  synchronize(nullptr);
  for (const StandInStream &stream : streams)
    if (!stream.queue.empty())
      throw DriverError{CUDA_ERROR_ILLEGAL_STATE,
                        "a synchronous copy does not wait for a non-blocking stream"};
}

StandInContext &StandInContexts::create(CUdevice device) {
  StandInContext &context = all.emplace_back(StandInContext{device, all.size() + 1});
  context.addStream(true);
  return context;
}

StandInContext &StandInContexts::primary(CUdevice device) {
  if (!primaries.contains(device))
    primaries[device] = &create(device);
  return *primaries.at(device);
}

StandInContext *&StandInContexts::current() {
  thread_local StandInContext *context = nullptr;
  return context;
}

StandInContext &StandInContexts::requireCurrent() {
  if (!current())
    throw DriverError{CUDA_ERROR_INVALID_CONTEXT, "the calling thread has no current context"};
  return *current();
}

bool StandInContexts::isDefault(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

} // namespace tiletune
