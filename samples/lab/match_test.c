// Calls the filter three times with other data, so that it must keep nothing from call to call.
#include <stdio.h>

#include "match.h"

// From -2048 to 2047, and the same on every computer.
static short next_value(void) {
  static unsigned state = 1;
  state = state * 1664525 + 1013904223;
  return (short)(state >> 20) - 2048;
}

int main(void) {
  for (int call = 1; call <= 3; call++) {
    short signal[SAMPLES], pattern[TAPS];
    int expected[SAMPLES] = {0}, score[SAMPLES] = {0};
    for (int i = 0; i < SAMPLES; i++) signal[i] = next_value();
    for (int t = 0; t < TAPS; t++) pattern[t] = next_value();
    for (int i = 0; i < SAMPLES; i++)
      for (int t = 0; t < TAPS && t <= i; t++) expected[i] += pattern[t] * signal[i - t];

    match(signal, pattern, score);

    for (int i = 0; i < SAMPLES; i++)
      if (score[i] != expected[i]) {
        printf("FAIL: in call %d, score[%d] is %d, not %d\n", call, i, score[i], expected[i]);
        return 1;
      }
  }
  puts("PASS");
  return 0;
}
