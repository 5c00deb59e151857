/* What a CPU kernel imports, for the witness. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void Body(void *context, int64_t begin, int64_t end);

static unsigned char *shared;
static size_t shared_bytes;

/* From now on, the chunks of a parallel loop all read this memory before any of them writes it. */
void overlap_chunks(unsigned char *memory, size_t bytes) {
  shared = memory;
  shared_bytes = bytes;
}

void tiletune_parallel_for(int64_t count, Body *body, void *context) {
  if (!shared || count < 2) {
    body(context, 0, count);
    return;
  }
  /* Two threads, with half of the chunks each. */
  unsigned char *before = memcpy(malloc(shared_bytes), shared, shared_bytes);
  body(context, 0, count / 2);
  unsigned char *first = memcpy(malloc(shared_bytes), shared, shared_bytes);
  memcpy(shared, before, shared_bytes);
  body(context, count / 2, count);
  for (size_t i = 0; i < shared_bytes; i += 8)
    if (memcmp(shared + i, before + i, 8) == 0)
      memcpy(shared + i, first + i, 8);
  free(first);
  free(before);
}

/* Returns the bf16 in the low bits of a floating-point register, as LLVM expects. */
float __truncsfbf2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  memcpy(&value, &bits, sizeof bits);
  return value;
}
