// One adder sums a RAM, a word in each cycle.
#define N 256

int total(const int v[N]) {
#pragma HLS interface bram port=v
  int sum = 0;
add:
  for (int i = 0; i < N; i++) {
    // room for a pragma
    sum += v[i];
  }
  return sum;
}
