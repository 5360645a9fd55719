// What is unrolled, banked or doubled without a pragma.
static int delay[24];            // expect space=register
static int state[16];            // expect banks=4
static unsigned char first[200]; // expect banks=1
static unsigned char second[200];

static int filter(int *line, int sample) {
  int sum = 0;
  for (int i = 0; i < 6; i++) sum += line[4 * i] >> i; // expect limit=unrolled
  for (int i = 23; i > 0; i--) line[i] = line[i - 1];  // expect limit=unrolled
  line[0] = sample;
  return sum;
}

static void soften(int *row) {
  for (int *p = row; p < row + 8; p++) *p -= *p >> 2; // expect ii=1
}

int unasked(const unsigned char in[200], int columns) {
  for (int i = 0; i < 200; i++) first[i] = in[i] + i;
  for (int i = 0; i < 200; i++) second[i] = first[199 - i]; // expect ii=1 trips=100
  for (int t = 0; t < 40; t++) {
    int sample = second[5 * t] + 1;
    while (sample % 2 == 0) sample /= 2;
    state[t & 15] ^= filter(delay, sample);
  }
  for (int j = 0; j <= (columns & 3); j++) { // expect ii=1
    state[4 * j] ^= state[4 * j + 1];
    state[4 * j + 2] += state[4 * j + 3];
  }
  soften(state + (columns & 8));
  int hash = 0;
  for (int i = 0; i < 16; i++) hash = (hash >> 1) ^ state[i];
  return hash;
}
