// A matched filter: it scores how much the latest
// samples of a signal look like a pattern.
//
// It is right, but slow. Make it meet the targets
// in the header, and keep the bench (r) passing.
//
// 1. How many products does it make in a cycle?
// 2. Pipeline `samples`. What limits it now? (w)
// 3. Read each word of each array only once.
#include "match.h"

void match(const short signal[SAMPLES],
           const short pattern[TAPS],
           int score[SAMPLES]) {
samples:
  for (int i = 0; i < SAMPLES; i++) {
    int sum = 0;
  taps:
    for (int t = 0; t < TAPS; t++)
      if (i >= t)
        sum += pattern[t] * signal[i - t];
    score[i] = sum;
  }
}
