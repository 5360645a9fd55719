// Correct programs. What they print is compared with what they print on PoCL.
#include <pthread.h>
#include <unistd.h>

#include "host.h"

static void transfers(void) {
  cl_mem a = ramp(256), b = ramp(256), part = part_of(a, 64, 64);
  short pattern = 0x0102;
  OK(clEnqueueFillBuffer(queue, part, &pattern, sizeof pattern, 6, 20, NO_EVENTS));
  OK(clEnqueueCopyBuffer(queue, part, b, 3, 5, 41, NO_EVENTS));
  size_t from[] = {4, 1, 1}, to[] = {8, 0, 2}, region[] = {12, 2, 2};
  OK(clEnqueueCopyBufferRect(queue, a, b, from, to, region, 32, 128, 64, 192, NO_EVENTS));
  int host[256] = {0};
  OK(clEnqueueReadBufferRect(queue, b, CL_FALSE, to, from, region, 64, 192, 16, 64, host, NO_EVENTS));
  OK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, to, from, region, 20, 60, 16, 64, host, NO_EVENTS));
  int *mapped = clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 40, 8, NO_EVENTS, NULL);
  mapped[1] += 1000;
  OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
  print(a), print(b);

  cl_mem own = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
  cl_kernel increment = kernel_of(INCREMENT, "");
  SET(increment, 0, own);
  launch(increment, 32);
  GIVES(1, clEnqueueMapBuffer(queue, own, CL_TRUE, CL_MAP_READ, 8, 128, NO_EVENTS, NULL) == host + 2);
  printf("%d %d %d\n", host[2], host[21], host[33]);
}

static void overlaps(void) {
  // One work-item, so that the order is the same on any device.
  cl_kernel smear = kernel_of("kernel void smear(global int *in, global int *out, global int *extra) {"
                              "  for (int i = 0; i < 96; i++) out[i] = in[i] + in[95 - i] + (extra ? extra[i] : in == out);"
                              "}", "");
  cl_mem whole = ramp(256), other = ramp(96), low = part_of(whole, 0, 96), high = part_of(whole, 32, 96);
  cl_mem cases[][3] = {{whole, whole, NULL}, {low, high, other}, {high, low, whole}, {other, high, NULL}};
  for (int i = 0; i < 4; i++) {
    for (int k = 0; k < 3; k++) SET(smear, k, cases[i][k]);
    OK(clEnqueueTask(queue, smear, NO_EVENTS));
    print(whole);
  }
}

static void ranges(void) {
  cl_kernel ids = kernel_of("typedef struct { char tag; long big; } Pair;"
                            "kernel void ids(global int *out, local int *tile, Pair pair, int3 weight) {"
                            "  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);"
                            "  size_t me = get_local_id(0), last = get_local_size(0) - 1;"
                            "  if (!get_local_id(1)) tile[2 * me + 1] = get_global_id(0) * weight.x + pair.tag;"
                            "  barrier(CLK_LOCAL_MEM_FENCE);"
                            "  out[y * get_global_size(0) + x] = tile[2 * (last - me) + 1] + get_global_id(1) * weight.z"
                            "    + (pair.big >> 40) * get_work_dim() + get_group_id(0);"
                            "}", "");
  cl_mem out = ramp(48);
  struct { char tag; long big; } pair = {-3, 1000L << 40};
  cl_int3 weight = {{7, 0, 100}};
  size_t cases[][3][2] = {{{0, 0}, {8, 6}, {4, 2}}, {{5, 9}, {12, 4}, {4, 2}}, {{3, 0}, {6, 1}, {3, 1}}};
  for (int i = 0; i < 3; i++) {
    SET(ids, 0, out), SET(ids, 2, pair), SET(ids, 3, weight);
    OK(clSetKernelArg(ids, 1, 8 * cases[i][2][0], NULL));
    OK(clEnqueueNDRangeKernel(queue, ids, 2, cases[i][0], cases[i][1], cases[i][2], NO_EVENTS));
    print(out);
  }
  cl_kernel say = kernel_of("#ifndef VECTOR_WIDTH\n#define VECTOR_WIDTH 3\n#endif\n"
                            "kernel void say(global int *out) { *out = printf(\"%s %v2hld\\n\", \"hi\", (int2)(N, VECTOR_WIDTH)); }",
                            "-D N=4");
  SET(say, 0, out);
  OK(clEnqueueTask(queue, say, NO_EVENTS));
  print(out);
}

static void linking(void) {
  cl_program header = program_of("int times(int x);\n");
  const char *name = "lib/times.h";
  cl_program parts[] = {program_of("#include \"lib/times.h\"\nkernel void use(global int *a) { a[0] = times(K); }"),
                        program_of("#include <bias.h>\nint times(int x) { return K * x + BIAS; }")};
  FILE *bias = fopen("bias.h", "w");
  fputs("#define BIAS 100\n", bias), fclose(bias);
  OK(clCompileProgram(parts[0], 0, NULL, "-DK=6", 1, &header, &name, NULL, NULL));
  OK(clCompileProgram(parts[1], 0, NULL, "-DK=7 -I .", 0, NULL, NULL, NULL, NULL));
  remove("bias.h");
  MAKING(0, parts[1] = clLinkProgram(context, 1, &device, "-create-library", 1, parts + 1, NULL, NULL, &status));
  cl_program program;
  MAKING(0, program = clLinkProgram(context, 1, &device, "", 2, parts, NULL, NULL, &status));

  size_t bytes;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL));
  const unsigned char *binary = malloc(bytes);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  MAKING(0, program = clCreateProgramWithBinary(context, 1, &device, &bytes, &binary, NULL, &status));
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel use = clCreateKernel(program, "use", NULL);
  cl_mem a = ramp(2);
  SET(use, 0, a);
  launch(use, 1);
  print(a);
}

static _Atomic int told;
static void CL_CALLBACK on_event(cl_event event, cl_int reached, void *data) { told += status_of(event) == reached; }
static void CL_CALLBACK on_release(cl_mem buffer, void *digit) { told = 10 * told + (int)(size_t)digit; }
static void *open_gate(void *gate) { return usleep(50000), OK(clSetUserEventStatus(gate, CL_COMPLETE)), NULL; }

static void *count_up(void *kernel) {
  for (int i = 0; i < 20; i++) OK(clReleaseEvent(launch(kernel, 16)));
  return NULL;
}

static void threads(void) {
  cl_kernel increment = kernel_of(INCREMENT, "");
  cl_mem a = ramp(16);
  SET(increment, 0, a);
  cl_event gate = clCreateUserEvent(context, NULL), held;
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  held = launch(increment, 16);
  printf("%d\n", status_of(held) > CL_RUNNING);
  OK(clSetEventCallback(held, CL_COMPLETE, on_event, NULL));
  OK(clReleaseEvent(held));
  pthread_t others[4];
  pthread_create(others, NULL, open_gate, gate);
  print(a);
  pthread_join(others[0], NULL);

  for (int i = 0; i < 4; i++) pthread_create(others + i, NULL, count_up, increment);
  for (int i = 0; i < 4; i++) pthread_join(others[i], NULL);
  print(a);

  cl_mem unused = ramp(64), part = part_of(unused, 0, 8);
  for (size_t digit = 2; digit <= 3; digit++) OK(clSetMemObjectDestructorCallback(unused, on_release, (void *)digit));
  OK(clReleaseMemObject(unused));
  printf("%d\n", told);
  OK(clReleaseMemObject(part));
  printf("%d\n", told);
}

int main(int count, char **words) {
  CASE(transfers);
  CASE(overlaps);
  CASE(ranges);
  CASE(linking);
  CASE(threads);
  return 8;
}
