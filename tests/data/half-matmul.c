/* Calls an exported CUDA library of the matmul space, whose first problem is in f16. */
#include "matmul.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static int (*get)(const char *, void *, int, uint64_t, void *);

#define CALL(name, version, parameters, ...)                                                       \
  do {                                                                                             \
    int(*function) parameters = NULL;                                                              \
    if (get(name, &function, version, 0, NULL) || !function || function(__VA_ARGS__))              \
      exit(2);                                                                                     \
  } while (0)

static void *upload(const void *values, size_t bytes) {
  void *buffer = NULL;
  CALL("cuMemAlloc", 3020, (void **, size_t), &buffer, bytes);
  CALL("cuMemcpyHtoD", 3020, (void *, const void *, size_t), buffer, values, bytes);
  return buffer;
}

int main(void) {
  enum { m = 136, n = 72, k = 88 };
  static const uint16_t halves[3] = {0, 0x3c00, 0x4000}; /* 0, 1 and 2 */
  static uint16_t a[m * k], b[k * n];
  static float c[m * n];
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
  int (*init)(unsigned) = NULL;
  *(void **)&init = dlsym(driver, "cuInit");
  *(void **)&get = dlsym(driver, "cuGetProcAddress_v2");
  init(0);
  CALL("cuDevicePrimaryCtxRetain", 7000, (void **, int), &context, 0);
  CALL("cuCtxSetCurrent", 4000, (void *), context);
  for (int i = 0; i < m * k; ++i)
    a[i] = halves[i % 3];
  for (int i = 0; i < k * n; ++i)
    b[i] = halves[i / 5 % 3];
  void *operands[3] = {upload(a, sizeof a), upload(b, sizeof b), upload(c, sizeof c)};
  const int status = matmul_run(matmul_tuned(0), operands, NULL, NULL);
  CALL("cuMemcpyDtoH", 3020, (void *, void *, size_t), c, operands[2], sizeof c);
  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    int sum = 0;
    for (int j = 0; j < k; ++j)
      sum += (i / n * k + j) % 3 * ((j * n + i % n) / 5 % 3);
    wrong += c[i] != (float)sum;
  }
  printf("status %d, %d wrong\n", status, wrong);
}
