// A 3 x 3 blur of an image in DDR, which reads each pixel nine times.
#define W 48
#define H 32
static const int weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

void blur(const unsigned char in[H][W], unsigned char out[H - 2][W - 2]) {
    for (int y = 0; y < H - 2; y++)
        for (int x = 0; x < W - 2; x++) {
            int sum = 0;
            for (int dy = 0; dy < 3; dy++)
                for (int dx = 0; dx < 3; dx++) sum += weight[dy][dx] * in[y + dy][x + dx];
            out[y][x] = sum / 16;
        }
}
