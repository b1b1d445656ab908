/* Counts the steps that the Collatz sequence takes from $n to 1. */
#include "artel_worker.h"

static int count_steps(void) {
  int steps = 0;
  for (long n = atol(getenv("n")); n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
  char path[64];
  snprintf(path, sizeof path, "c/%s", getenv("n"));
  FILE* output = fopen(path, "w");
  return output == NULL || fprintf(output, "%d\n", steps) < 0 || fclose(output) != 0;
}

int main(void) { artel_serve(count_steps); }
