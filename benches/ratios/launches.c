// launches COUNT: that many launches of a small kernel, each with its arguments set and its result read.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

int main(int count, char **words) {
  const char *text = "kernel void add(global int *a, int k) { a[get_global_id(0)] += k; }";
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "add", NULL);

  int values[64] = {0}, launches = atoi(words[1]), one = 1;
  size_t items = 64;
  cl_mem used = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  // With a second argument, there is also a buffer of so many MiB that no launch uses.
  if (count > 2) clCreateBuffer(context, 0, (size_t)atoi(words[2]) << 20, NULL, NULL);
  for (int i = 0; i < launches; i++) {
    clSetKernelArg(kernel, 0, sizeof used, &used);
    clSetKernelArg(kernel, 1, sizeof one, &one);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, used, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  }
  return values[63] != launches;
}
