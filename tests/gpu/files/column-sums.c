/* Calls an exported CUDA library of the reduce space, whose first problem sums the columns of an
   f32 array, in each state that a caller's thread can be in. It prints a line for each, and exits
   with status 1 if one is wrong.

   column-sums [GPU]   keeps the buffers on that GPU, and not on the first
   column-sums status  prints the status of one call with made-up buffers, for a wrong machine */
#include "reduce.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int (*get)(const char *, void *, int, uint64_t, void *);

#define CALL(name, version, parameters, ...)                                                       \
  do {                                                                                             \
    int(*function) parameters = NULL;                                                              \
    if (get(name, &function, version, 0, NULL) || !function || function(__VA_ARGS__)) {            \
      printf("%s failed\n", name);                                                                 \
      exit(2);                                                                                     \
    }                                                                                              \
  } while (0)

struct Call {
  const char *name;
  void *owner;   /* The context of the buffers and the stream. */
  void *current; /* That of the calling thread. */
  int hasStream;
  void *stream, *operands[2], *workspace;
  int status, keptContext;
};

static const reduce_problem *problem;

static void *callLibrary(void *argument) {
  struct Call *call = argument;
  void *after = NULL;
  if (call->current)
    CALL("cuCtxSetCurrent", 4000, (void *), call->current);
  for (int run = 0; run < 2 && call->status == reduce_ok; ++run)
    call->status = reduce_run(problem, call->operands, call->workspace, call->stream);
  CALL("cuCtxGetCurrent", 4000, (void **), &after);
  call->keptContext = after == call->current;
  return NULL;
}

/* Every element of a column holds the column's number modulo 8, so the sums are exact. */
static void prepare(struct Call *call) {
  enum { nonBlocking = 1 };
  const size_t columns = (size_t)problem->D1, count = (size_t)problem->D0 * columns;
  float *values = malloc(count * sizeof *values);
  for (size_t i = 0; i < count; ++i)
    values[i] = (float)(i % columns % 8);
  CALL("cuCtxSetCurrent", 4000, (void *), call->owner);
  CALL("cuMemAlloc", 3020, (void **, size_t), &call->operands[0], count * sizeof *values);
  CALL("cuMemAlloc", 3020, (void **, size_t), &call->operands[1], columns * sizeof *values);
  CALL("cuMemAlloc", 3020, (void **, size_t), &call->workspace,
       (size_t)reduce_workspace_bytes(problem) + 1);
  CALL("cuMemcpyHtoD", 3020, (void *, void *, size_t), call->operands[0], values,
       count * sizeof *values);
  CALL("cuMemcpyHtoD", 3020, (void *, void *, size_t), call->operands[1], values,
       columns * sizeof *values);
  CALL("cuStreamSynchronize", 2000, (void *), NULL);
  if (call->hasStream)
    CALL("cuStreamCreate", 2000, (void **, unsigned), &call->stream, nonBlocking);
  free(values);
}

static int report(const struct Call *call) {
  const size_t columns = (size_t)problem->D1;
  float *sums = malloc(columns * sizeof *sums);
  size_t wrong = 0;
  CALL("cuCtxSetCurrent", 4000, (void *), call->owner);
  CALL("cuMemcpyDtoH", 3020, (void *, void *, size_t), sums, call->operands[1],
       columns * sizeof *sums);
  for (size_t i = 0; i < columns; ++i)
    wrong += sums[i] != (float)(i % 8) * (float)problem->D0;
  free(sums);
  printf("%s: status %d, %zu wrong, context %s\n", call->name, call->status, wrong,
         call->keptContext ? "kept" : "changed");
  return call->status == reduce_ok && wrong == 0 && call->keptContext;
}

int main(int count, char **words) {
  problem = reduce_tuned(0);
  if (count > 1 && !strcmp(words[1], "status")) {
    static _Alignas(64) char buffer[64];
    printf("%d\n", reduce_run(problem, (void *[]){buffer, buffer}, buffer, NULL));
    return 0;
  }
  *(void **)&get = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  int (*init)(unsigned), first = 0, device = 0, passed = 1;
  *(void **)&init = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
  if (!get || !init || init(0))
    return puts("CUDA does not start"), 2;
  void *firstPrimary, *primary, *own;
  CALL("cuDeviceGet", 2000, (int *, int), &first, 0);
  CALL("cuDeviceGet", 2000, (int *, int), &device, count > 1 ? atoi(words[1]) : 0);
  CALL("cuDevicePrimaryCtxRetain", 7000, (void **, int), &firstPrimary, first);
  CALL("cuDevicePrimaryCtxRetain", 7000, (void **, int), &primary, device);
  CALL("cuCtxCreate", 3020, (void **, unsigned, int), &own, 0, device);

  struct Call calls[] = {
      {.name = "no context, no stream", .owner = primary},
      {.name = "no context, a stream", .owner = primary, .hasStream = 1},
      {.name = "the first GPU's context", .owner = primary, .current = firstPrimary},
      {.name = "a context of its own", .owner = own, .current = own},
      {.name = "a stream of another context", .owner = own, .current = primary, .hasStream = 1}};
  enum { callCount = sizeof calls / sizeof *calls };
  pthread_t threads[callCount];
  for (int i = 0; i < callCount; ++i)
    prepare(&calls[i]);
  for (int i = 0; i < callCount; ++i)
    if (pthread_create(&threads[i], NULL, callLibrary, &calls[i]))
      return 2;
  for (int i = 0; i < callCount; ++i) {
    pthread_join(threads[i], NULL);
    CALL("cuCtxSetCurrent", 4000, (void *), calls[i].owner);
    CALL("cuStreamSynchronize", 2000, (void *), calls[i].stream);
  }
  for (int i = 0; i < callCount; ++i)
    passed &= report(&calls[i]);
  return !passed;
}
