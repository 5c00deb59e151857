/* Prints the column sums of a 1100 x 8 array, from an exported CUDA library of the reduce space. */
#include "reduce.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static int (*get)(const char *, void *, int, uint64_t, void *);

#define CALL(name, version, parameters, ...)                                                       \
  do {                                                                                             \
    int(*function) parameters;                                                                     \
    if (get(name, &function, version, 0, NULL) || function(__VA_ARGS__))                           \
      abort();                                                                                     \
  } while (0)

int main(void) {
  static float values[1100][8], sums[8];
  const reduce_problem problem = {.D0 = 1100, .D1 = 8, .AXIS = 0, .OP = "sum", .T = "f32"};
  void *operands[2], *workspace;
  *(void **)&get = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  for (int i = 0; i < 1100 * 8; ++i)
    values[i / 8][i % 8] = (float)(i % 8);
  CALL("cuMemAlloc", 3020, (void **, size_t), &operands[0], sizeof values);
  CALL("cuMemAlloc", 3020, (void **, size_t), &operands[1], sizeof sums);
  CALL("cuMemAlloc", 3020, (void **, size_t), &workspace, (size_t)reduce_workspace_bytes(&problem));
  CALL("cuMemcpyHtoD", 3020, (void *, void *, size_t), operands[0], values, sizeof values);
  for (int run = 0; run < 2; ++run)
    if (reduce_run(&problem, operands, workspace, NULL) != reduce_ok)
      return 1;
  CALL("cuMemcpyDtoH", 3020, (void *, void *, size_t), sums, operands[1], sizeof sums);
  for (int i = 0; i < 8; ++i)
    printf("%g\n", sums[i]);
}
