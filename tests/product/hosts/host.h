// What the host programs of tests/product/platform.rs share. Each runs the case that its argument names.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;

#define GIVES(wanted, call) expect(wanted, call, __LINE__)
#define OK(call) GIVES(CL_SUCCESS, call)
// For a call whose last argument is `&status`.
#define MAKING(wanted, call) ((void)(call), GIVES(wanted, status))
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define NO_EVENTS 0, NULL, NULL
#define CASE(name) \
  if (!strcmp(words[1], #name)) return open_device(), name(), 0

static void expect(long wanted, long got, int line) {
  if (got == wanted) return;
  fprintf(stderr, "line %d: %ld, not %ld\n", line, got, wanted);
  exit(9);
}

static void open_device(void) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  MAKING(0, context = clCreateContext(NULL, 1, &device, NULL, NULL, &status));
  MAKING(0, queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
}

static cl_program program_of(const char *text) { return clCreateProgramWithSource(context, 1, &text, NULL, NULL); }

// The text's one kernel.
static cl_kernel kernel_of(const char *text, const char *options) {
  cl_program program = program_of(text);
  cl_kernel kernel;
  OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  OK(clReleaseProgram(program));
  return kernel;
}

// 0, 1, 2, ...
static cl_mem ramp(int count) {
  int *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, NULL);
  free(values);
  return buffer;
}

static cl_mem part_of(cl_mem whole, size_t first, size_t count) {
  cl_buffer_region region = {4 * first, 4 * count};
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static cl_event launch(cl_kernel kernel, size_t items) {
  cl_event event;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
  return event;
}

static cl_int status_of(cl_event event) {
  cl_int own;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof own, &own, NULL));
  return own;
}

static void print(cl_mem buffer) {
  size_t bytes;
  OK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL));
  int *values = malloc(bytes);
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values, NO_EVENTS));
  for (size_t i = 0; i < bytes / 4; i++) printf("%d ", values[i]);
  puts("");
  fflush(stdout);
  free(values);
}

#define INCREMENT "kernel void increment(global int *a) { a[get_global_id(0)] += 1; }"
