/* Multiplies with an exported library, at each size that it was tuned for, and checks the result.

     tune --space matmul.json --target cpu --set M=100 --set N=200 --set K=300
     tune export matmul --format library -o kernels
     cc -Ikernels matmul.c kernels/matmul.c -pthread -lm && ./a.out
*/
#include "matmul.h"

#include <stdio.h>
#include <stdlib.h>

static void *allocate(int64_t bytes) {
  void *buffer = aligned_alloc(64, (size_t)(bytes / 64 + 1) * 64);
  if (!buffer)
    abort();
  return buffer;
}

static float *matrix(int64_t elements) {
  float *values = allocate(elements * (int64_t)sizeof *values);
  for (int64_t i = 0; i < elements; ++i)
    values[i] = (float)(i % 7 - 3);
  return values;
}

static int multiply(const matmul_problem *size) {
  float *a = matrix(size->M * size->K), *b = matrix(size->K * size->N),
        *c = matrix(size->M * size->N);
  void *operands[] = {a, b, c};
  void *workspace = allocate(matmul_workspace_bytes(size));
  const int status = matmul_run(size, operands, workspace);

  int64_t wrong = 0;
  for (int64_t i = 0; i < size->M * size->N; ++i) {
    float sum = (float)(i % 7 - 3);
    for (int64_t k = 0; k < size->K; ++k)
      sum += a[i / size->N * size->K + k] * b[k * size->N + i % size->N];
    wrong += sum != c[i];
  }
  printf("%ldx%ldx%ld: status %d, %ld wrong\n", (long)size->M, (long)size->N, (long)size->K, status,
         (long)wrong);
  free(a), free(b), free(c), free(workspace);
  return status != matmul_ok || wrong > 0;
}

int main(void) {
  int failed = 0;
  for (size_t i = 0; matmul_tuned(i); ++i)
    failed |= multiply(matmul_tuned(i));
  return failed;
}
