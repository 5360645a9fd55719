// A relaxation sweeps a grid in DDR, in place, many times.
#define N 16
#define SWEEPS 20
void relax(int grid[N][N]) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                grid[y][x] = (grid[y - 1][x] + grid[y + 1][x] + grid[y][x - 1] + grid[y][x + 1]) >> 2;
}
