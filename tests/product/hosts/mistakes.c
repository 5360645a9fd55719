// Programs whose results are gatelens's own, mostly because they go wrong. The codes are those of the OpenCL 1.2 specification.
#include <unistd.h>

#include "host.h"

static void codes(void) {
  cl_mem a = ramp(64), gone = ramp(1);
  cl_kernel increment = kernel_of(INCREMENT, "");
  size_t eight = 8, three = 3, none = 0;
  int word = 0;
  OK(clReleaseMemObject(gone));
  GIVES(CL_INVALID_MEM_OBJECT, clRetainMemObject(gone));
  GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(increment, 0, sizeof gone, &gone));
  GIVES(CL_INVALID_COMMAND_QUEUE, clFinish((cl_command_queue)a));
  GIVES(CL_INVALID_VALUE, clGetDeviceInfo(device, CL_DEVICE_NAME, 2, &word, NULL));
  MAKING(CL_INVALID_VALUE, clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status));
  MAKING(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, -1, NULL, &status));
  MAKING(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 4, &word, &status));
  MAKING(CL_INVALID_OPERATION, clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status));
  MAKING(CL_INVALID_BINARY, clCreateProgramWithBinary(context, 1, &device, &three, &(const unsigned char *){(void *)"abc"}, NULL, &status));
  GIVES(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program_of(INCREMENT), 0, NULL, "-fplugin=x", NULL, NULL));

  GIVES(CL_INVALID_KERNEL_ARGS, clEnqueueTask(queue, increment, NO_EVENTS));
  SET(increment, 0, a);
  GIVES(CL_INVALID_WORK_DIMENSION, clEnqueueNDRangeKernel(queue, increment, 4, NULL, &eight, NULL, NO_EVENTS));
  GIVES(CL_INVALID_GLOBAL_WORK_SIZE, clEnqueueNDRangeKernel(queue, increment, 1, NULL, &none, NULL, NO_EVENTS));
  GIVES(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, increment, 1, NULL, &eight, &three, NO_EVENTS));
  GIVES(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, increment, 1, NULL, &eight, &none, NO_EVENTS));
  GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueTask(queue, increment, 1, NULL, NULL));
  GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, a, CL_TRUE, -2, 4, &word, NO_EVENTS));
  GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, a, part_of(a, 32, 8), 124, 0, 8, NO_EVENTS));
  GIVES(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, a, &word, NO_EVENTS));
  cl_mem hidden = clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, NULL, NULL);
  GIVES(CL_INVALID_OPERATION, clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, &word, NO_EVENTS));
  cl_mem foreign = clCreateBuffer(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), 0, 4, NULL, NULL);
  GIVES(CL_INVALID_CONTEXT, clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, &word, NO_EVENTS));

  // Out of order, a command passes one that waits, but not a barrier. An error reaches those that wait for it.
  queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_event gate = clCreateUserEvent(context, NULL), doomed;
  OK(clEnqueueTask(queue, increment, 1, &gate, &doomed));
  GIVES(CL_COMPLETE, status_of(launch(increment, 1)));
  OK(clEnqueueBarrier(queue));
  cl_event last = launch(increment, 1);
  GIVES(CL_QUEUED, status_of(last));
  OK(clSetUserEventStatus(gate, -1));
  GIVES(CL_INVALID_OPERATION, clSetUserEventStatus(gate, 0));
  GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &doomed));
  GIVES(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, 8, &none, NULL));
  OK(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4, &word, 1, &last, NULL));
  GIVES(2, word);
}

static void refused(void) {
  cl_program program = program_of("int deep(int n) {\n  return n < 2 ? n : deep(n - 1) * deep(n - 2) + 1;\n}\n"
                                  "kernel void k(global int *a) { *a = deep(*a); }");
  GIVES(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  MAKING(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &status));
  char log[4096];
  OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  puts(log);
}

// Prints the event's status, and the memory that the kernel was given.
static void on_own_memory(const char *text) {
  static int memory[4];
  cl_kernel kernel = kernel_of(text, "");
  cl_mem own = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 12, memory, NULL);
  SET(kernel, 0, own);
  cl_event event = launch(kernel, 3);
  OK(clFinish(queue));
  printf("%d: %d %d %d %d\n", status_of(event), memory[0], memory[1], memory[2], memory[3]);
}

static void writes_outside(void) { on_own_memory("kernel void k(global int *a) {\n  a[get_global_id(0) + 1] = 7;\n}"); }
static void reads_outside(void) { on_own_memory("kernel void k(global int *a) {\n  a[get_global_id(0)] = a[3] | 7;\n}"); }
static void endless(void) { on_own_memory("kernel void k(global volatile int *a) {\n  a[0] = 1;\n  while (a[0]) a[1]++;\n}"); }

static void endless_together(void) { on_own_memory("kernel void k(global volatile int *a) {\n  while (!a[0]) barrier(CLK_GLOBAL_MEM_FENCE);\n}"); }

static void block(void) {
  cl_event never = clCreateUserEvent(context, NULL);
  puts("waiting"), fflush(stdout);
  clWaitForEvents(1, &never);
}

static void crash(void) {
  alarm(1);
  block();
}

static void timed(void) {
  cl_kernel increment = kernel_of(INCREMENT, "");
  cl_mem a = ramp(4096);
  SET(increment, 0, a);
  for (size_t items = 1024; items <= 4096; items *= 2) {
    cl_event event = launch(increment, items);
    cl_ulong start, end;
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("%lu %lu\n", (unsigned long)start, (unsigned long)end);
  }
}

static void wants_a_gpu(void) {
  MAKING(CL_SUCCESS, clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &status));
}

int main(int count, char **words) {
  CASE(codes);
  CASE(refused);
  CASE(writes_outside);
  CASE(reads_outside);
  CASE(endless);
  CASE(endless_together);
  CASE(block);
  CASE(crash);
  CASE(timed);
  CASE(wants_a_gpu);
  return 8;
}
