// Asks the device for its preferred width, and builds doubler.cl for it.
//   cc doubler_host.c -lOpenCL -o host && gatelens run --width 2 -- ./host
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { N = 1024 };
static float in[N], out[N];
static char text[1 << 16];

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL)) return 1;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL)) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  cl_uint width;
  clGetDeviceInfo(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, sizeof width, &width, NULL);
  char options[32];
  snprintf(options, sizeof options, "-DVECTOR_WIDTH=%u", width);

  FILE *file = fopen("doubler.cl", "r");
  if (!file || !fread(text, 1, sizeof text - 1, file)) return 1;
  const char *source = text;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, options, NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "doubler", NULL);

  for (int i = 0; i < N; i++) in[i] = i;
  cl_mem from = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof in, NULL, NULL);
  cl_mem to = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof from, &from);
  clSetKernelArg(kernel, 1, sizeof to, &to);

  size_t work_items = N / width;
  clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, sizeof in, in, 0, NULL, NULL);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, to, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);

  printf("width %u: twice %g is %g\n", width, in[N - 1], out[N - 1]);
  return out[N - 1] != 2 * in[N - 1];
}
