// Readings of 10 bits, kept in 32-bit ints.
#include <ap_int.h>
#define N 64

typedef int reading;

void weigh(const reading in[N], const reading by[N],
           int out[N]) {
#pragma HLS interface bram port=in
#pragma HLS interface bram port=by
#pragma HLS interface bram port=out
  for (int i = 0; i < N; i++)
    out[i] = in[i] * by[i];
}
