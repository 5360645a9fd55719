// What the design and its test bench share. It is not handed in.
#define SAMPLES 128
#define TAPS 24

// score[i] is the sum of pattern[t] * signal[i - t] over all t.
// Samples before the first count as 0.
void match(const short signal[SAMPLES], const short pattern[TAPS], int score[SAMPLES]);
