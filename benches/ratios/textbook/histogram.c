// A histogram whose bins are in DDR.
#define N 768
#define BINS 64
void histogram(const unsigned char pixels[N], unsigned bins[BINS]) {
    for (int b = 0; b < BINS; b++) bins[b] = 0;
    for (int i = 0; i < N; i++) {
        int b = pixels[i] / (256 / BINS);
        bins[b]++;
    }
}
