// A solution of samples/lab: the pattern and the latest samples are in registers.
#include "match.h"

void match(const short signal[SAMPLES], const short pattern[TAPS], int score[SAMPLES]) {
  short taps[TAPS], window[TAPS] = {0};
#pragma HLS array_partition variable=taps complete
#pragma HLS array_partition variable=window complete
  for (int t = 0; t < TAPS; t++) taps[t] = pattern[t];
  for (int i = 0; i < SAMPLES; i++) {
#pragma HLS pipeline
    for (int t = TAPS - 1; t > 0; t--) window[t] = window[t - 1];
    window[0] = signal[i];
    int sum = 0;
    for (int t = 0; t < TAPS; t++) sum += taps[t] * window[t];
    score[i] = sum;
  }
}
