/* The installable client driver (cl_khr_icd) that a host program loads. It knows nothing of OpenCL but the names of its
 * functions: each call goes to gatelens, whose answer tells it what to read, write and call. user_bench/wire.rs has the
 * messages, and client.rs the other end. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

/* Every parameter is one of these: a pointer, a size or a bit field, or else a 32-bit number. */
typedef uint64_t W;
typedef uint32_t U;

enum { WRITE = 1, PRINT = 4, AGAIN, RETURN, FETCH, FETCH_TEXT, FETCH_FOLDER, ALLOCATE, FREE, CALL };
enum { HANDLES = 1 << 22, DISPATCH_ENTRIES = 149, PAGE_BYTES = 4096, MOST_ATTACHED_BYTES = 256 };
enum { PLATFORM_NOT_FOUND = -1001 };

struct message { char *bytes; W length, room; };
struct span { W address, bytes; };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AT(address) ((void *)(uintptr_t)(address))

/* Messages */

static void give_up(const char *why) {
  dprintf(STDERR_FILENO, "gatelens's OpenCL driver: %s\n", why);
  _exit(1);
}

static char *extend(struct message *message, W bytes) {
  if (message->length + bytes > message->room) {
    message->room = 2 * message->length + bytes + PAGE_BYTES;
    message->bytes = realloc(message->bytes, message->room);
    if (!message->bytes) give_up("out of memory");
  }
  message->length += bytes;
  return message->bytes + message->length - bytes;
}

/* Leaves room for the length. */
static void begin(struct message *request) {
  request->length = 0;
  extend(request, sizeof(W));
}

static void add_slot(struct message *request, W address, const void *data, W bytes) {
  W head[] = {address, bytes};
  memcpy(extend(request, sizeof head), head, sizeof head);
  if (bytes) memcpy(extend(request, bytes), data, bytes);
}

static W moved(ssize_t step) {
  if (step < 0 && errno == EINTR) return 0;
  if (step <= 0) give_up("gatelens has stopped");
  return step;
}

static void exchange(int server, struct message *request, struct message *answer) {
  W rest = request->length - sizeof rest;
  memcpy(request->bytes, &rest, sizeof rest);
  for (W done = 0; done < request->length;)
    done += moved(send(server, request->bytes + done, request->length - done, MSG_NOSIGNAL));

  begin(answer);
  W done = 0;
  while (done < sizeof rest) done += moved(read(server, answer->bytes + done, answer->room - done));
  memcpy(&rest, answer->bytes, sizeof rest);
  extend(answer, rest);
  while (done < answer->length) done += moved(read(server, answer->bytes + done, answer->length - done));
}

/* Carries out an answer, and makes `reply` of what it asks for. True if it ends the call. A callback may make calls of
 * its own, which gatelens expects. */
static int obey(const struct message *answer, struct message *reply, W *result) {
  begin(reply);
  for (const char *at = answer->bytes + sizeof(W); at < answer->bytes + answer->length;) {
    struct { W kind, slot, figure, bytes; } order;
    memcpy(&order, at, sizeof order);
    const char *data = at + sizeof order;
    at = data + order.bytes;
    W numbers[4] = {0};
    memcpy(numbers, data, order.bytes < sizeof numbers ? order.bytes : sizeof numbers);
    char folder[PATH_MAX];
    void *memory = NULL;
    switch (order.kind) {
    case WRITE: memcpy(AT(order.figure), data, order.bytes); break;
    case PRINT: fwrite(data, 1, order.bytes, stdout), fflush(stdout); break;
    case FETCH: add_slot(reply, order.figure, AT(order.figure), numbers[0]); break;
    case FETCH_TEXT: add_slot(reply, order.figure, AT(order.figure), strlen(AT(order.figure))); break;
    case FETCH_FOLDER: add_slot(reply, 0, folder, getcwd(folder, sizeof folder) ? strlen(folder) : 0); break;
    case ALLOCATE:
      if (posix_memalign(&memory, PAGE_BYTES, order.figure)) memory = NULL;
      add_slot(reply, (uintptr_t)memory, NULL, 0);
      break;
    case FREE: free(AT(order.figure)); break;
    case CALL: ((void (*)(W, W, W, W))order.figure)(numbers[0], numbers[1], numbers[2], numbers[3]); break;
    case RETURN: *result = order.figure; return 1;
    }
  }
  return 0;
}

/* The first slot is the function's name, at the address 0, so that a write's offset is an address. The second has the
 * arguments. Any others are memory that gatelens would otherwise have to ask for. */
static W converse(int server, const char *name, const W *arguments, W count, const struct span *spans, W span_count) {
  struct message request = {0}, answer = {0};
  begin(&request);
  add_slot(&request, 0, name, strlen(name));
  add_slot(&request, 0, arguments, count * sizeof(W));
  for (const struct span *span = spans; span_count--; span++)
    if (span->address && span->bytes <= MOST_ATTACHED_BYTES)
      add_slot(&request, span->address, AT(span->address), span->bytes);
  W result;
  do exchange(server, &request, &answer);
  while (!obey(&answer, &request, &result));
  free(request.bytes);
  free(answer.bytes);
  return result;
}

/* Connections. Each thread has its own, so one that waits for an event holds up no other. */

struct connection { int server; pid_t owner; };

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static pthread_key_t connections;
/* Which of gatelens's host processes this is; 0 if there is no gatelens. */
static W process;
static void *const dispatch[DISPATCH_ENTRIES];

static int dial(void) {
  int server = socket(AF_UNIX, SOCK_STREAM, 0);
  if (server < 0) return -1;
  fcntl(server, F_SETFD, FD_CLOEXEC);
  while (connect(server, (struct sockaddr *)&address, sizeof address) && errno != EISCONN)
    if (errno != EINTR) return close(server), -1;
  return server;
}

static void hang_up(void *connection) {
  close(((struct connection *)connection)->server);
  free(connection);
}

/* Nothing comes on the first connection, until gatelens ends and closes it. */
static void *end_with_gatelens(void *first) {
  char byte;
  if (!read((int)(intptr_t)first, &byte, 1)) give_up("gatelens has stopped");
  return NULL;
}

static void start(void) {
  const char *path = getenv("GATELENS_PLATFORM");
  if (!path || strlen(path) >= sizeof address.sun_path) return;
  strcpy(address.sun_path, path);
  int first = dial();
  /* A handle points to a word that points to `dispatch`, as the loader expects. gatelens deals these words out. */
  void *handles = calloc(HANDLES, sizeof(W));
  if (first < 0 || !handles || pthread_key_create(&connections, hang_up)) return;
  W arguments[] = {(uintptr_t)handles, HANDLES, (uintptr_t)dispatch};
  process = converse(first, "open", arguments, COUNT(arguments), NULL, 0);

  /* The host's signals are for its own threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (!pthread_create(&thread, NULL, end_with_gatelens, (void *)(intptr_t)first)) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int own_connection(void) {
  struct connection *connection = pthread_getspecific(connections);
  if (connection && connection->owner == getpid()) return connection->server;
  /* After a `fork` it is the parent's. */
  if (connection) hang_up(connection);
  connection = malloc(sizeof *connection);
  if (!connection) give_up("out of memory");
  *connection = (struct connection){dial(), getpid()};
  if (connection->server < 0) give_up("cannot reach gatelens");
  pthread_setspecific(connections, connection);
  converse(connection->server, "join", &process, 1, NULL, 0);
  return connection->server;
}

static W forward(const char *name, const W *arguments, W count, const struct span *spans, W span_count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  if (!process) return (W)PLATFORM_NOT_FOUND;
  return converse(own_connection(), name, arguments, count, spans, span_count);
}

/* The functions. EACH(f, W, U, W) is f(W, 3), f(U, 2), f(W, 1). */

#define EACH1(f, type) f(type, 1)
#define EACH2(f, type, ...) f(type, 2), EACH1(f, __VA_ARGS__)
#define EACH3(f, type, ...) f(type, 3), EACH2(f, __VA_ARGS__)
#define EACH4(f, type, ...) f(type, 4), EACH3(f, __VA_ARGS__)
#define EACH5(f, type, ...) f(type, 5), EACH4(f, __VA_ARGS__)
#define EACH6(f, type, ...) f(type, 6), EACH5(f, __VA_ARGS__)
#define EACH7(f, type, ...) f(type, 7), EACH6(f, __VA_ARGS__)
#define EACH8(f, type, ...) f(type, 8), EACH7(f, __VA_ARGS__)
#define EACH9(f, type, ...) f(type, 9), EACH8(f, __VA_ARGS__)
#define EACH10(f, type, ...) f(type, 10), EACH9(f, __VA_ARGS__)
#define EACH11(f, type, ...) f(type, 11), EACH10(f, __VA_ARGS__)
#define EACH12(f, type, ...) f(type, 12), EACH11(f, __VA_ARGS__)
#define EACH13(f, type, ...) f(type, 13), EACH12(f, __VA_ARGS__)
#define EACH14(f, type, ...) f(type, 14), EACH13(f, __VA_ARGS__)
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, chosen, ...) chosen
#define EACH(f, ...) \
  FIFTEENTH(__VA_ARGS__, EACH14, EACH13, EACH12, EACH11, EACH10, EACH9, EACH8, EACH7, EACH6, EACH5, EACH4, EACH3, \
            EACH2, EACH1, none)(f, __VA_ARGS__)
#define PARAMETER(type, number) type p##number
#define ARGUMENT(type, number) p##number

/* In the order of the loader's table. PLAIN ones are written by a macro and OWN ones below. Direct3D's and EGL's have
 * NONE, since only a platform that lists their extensions is asked for them. */
#define FUNCTIONS(PLAIN, OWN, NONE) \
  PLAIN(GetPlatformIDs, U, W, W) \
  PLAIN(GetPlatformInfo, W, U, W, W, W) \
  PLAIN(GetDeviceIDs, W, W, U, W, W) \
  PLAIN(GetDeviceInfo, W, U, W, W, W) \
  PLAIN(CreateContext, W, U, W, W, W, W) \
  PLAIN(CreateContextFromType, W, W, W, W, W) \
  PLAIN(RetainContext, W) \
  PLAIN(ReleaseContext, W) \
  PLAIN(GetContextInfo, W, U, W, W, W) \
  PLAIN(CreateCommandQueue, W, W, W, W) \
  PLAIN(RetainCommandQueue, W) \
  PLAIN(ReleaseCommandQueue, W) \
  PLAIN(GetCommandQueueInfo, W, U, W, W, W) \
  PLAIN(SetCommandQueueProperty, W, W, U, W) \
  PLAIN(CreateBuffer, W, W, W, W, W) \
  PLAIN(CreateImage2D, W, W, W, W, W, W, W, W) \
  PLAIN(CreateImage3D, W, W, W, W, W, W, W, W, W, W) \
  PLAIN(RetainMemObject, W) \
  PLAIN(ReleaseMemObject, W) \
  PLAIN(GetSupportedImageFormats, W, W, U, U, W, W) \
  PLAIN(GetMemObjectInfo, W, U, W, W, W) \
  PLAIN(GetImageInfo, W) \
  PLAIN(CreateSampler, W, U, U, U, W) \
  PLAIN(RetainSampler, W) \
  PLAIN(ReleaseSampler, W) \
  PLAIN(GetSamplerInfo, W) \
  PLAIN(CreateProgramWithSource, W, U, W, W, W) \
  PLAIN(CreateProgramWithBinary, W, U, W, W, W, W, W) \
  PLAIN(RetainProgram, W) \
  PLAIN(ReleaseProgram, W) \
  PLAIN(BuildProgram, W, U, W, W, W, W) \
  OWN(UnloadCompiler) \
  PLAIN(GetProgramInfo, W, U, W, W, W) \
  PLAIN(GetProgramBuildInfo, W, W, U, W, W, W) \
  PLAIN(CreateKernel, W, W, W) \
  PLAIN(CreateKernelsInProgram, W, U, W, W) \
  PLAIN(RetainKernel, W) \
  PLAIN(ReleaseKernel, W) \
  OWN(SetKernelArg) \
  PLAIN(GetKernelInfo, W, U, W, W, W) \
  PLAIN(GetKernelWorkGroupInfo, W, W, U, W, W, W) \
  OWN(WaitForEvents) \
  PLAIN(GetEventInfo, W, U, W, W, W) \
  PLAIN(RetainEvent, W) \
  PLAIN(ReleaseEvent, W) \
  PLAIN(GetEventProfilingInfo, W, U, W, W, W) \
  PLAIN(Flush, W) \
  PLAIN(Finish, W) \
  PLAIN(EnqueueReadBuffer, W, W, U, W, W, W, U, W, W) \
  PLAIN(EnqueueWriteBuffer, W, W, U, W, W, W, U, W, W) \
  PLAIN(EnqueueCopyBuffer, W, W, W, W, W, W, U, W, W) \
  PLAIN(EnqueueReadImage, W) \
  PLAIN(EnqueueWriteImage, W) \
  PLAIN(EnqueueCopyImage, W) \
  PLAIN(EnqueueCopyImageToBuffer, W) \
  PLAIN(EnqueueCopyBufferToImage, W) \
  PLAIN(EnqueueMapBuffer, W, W, U, W, W, W, U, W, W, W) \
  PLAIN(EnqueueMapImage, W, W, U, W, W, W, W, W, U, W, W, W) \
  PLAIN(EnqueueUnmapMemObject, W, W, W, U, W, W) \
  OWN(EnqueueNDRangeKernel) \
  PLAIN(EnqueueTask, W, W, U, W, W) \
  PLAIN(EnqueueNativeKernel, W) \
  PLAIN(EnqueueMarker, W, W) \
  PLAIN(EnqueueWaitForEvents, W, U, W) \
  PLAIN(EnqueueBarrier, W) \
  OWN(GetExtensionFunctionAddress) \
  PLAIN(CreateFromGLBuffer, W, W, U, W) \
  PLAIN(CreateFromGLTexture2D, W, W, U, U, U, W) \
  PLAIN(CreateFromGLTexture3D, W, W, U, U, U, W) \
  PLAIN(CreateFromGLRenderbuffer, W, W, U, W) \
  PLAIN(GetGLObjectInfo, W) \
  PLAIN(GetGLTextureInfo, W) \
  PLAIN(EnqueueAcquireGLObjects, W) \
  PLAIN(EnqueueReleaseGLObjects, W) \
  PLAIN(GetGLContextInfoKHR, W) \
  NONE NONE NONE NONE NONE NONE \
  PLAIN(SetEventCallback, W, U, W, W) \
  PLAIN(CreateSubBuffer, W, W, U, W, W) \
  PLAIN(SetMemObjectDestructorCallback, W, W, W) \
  PLAIN(CreateUserEvent, W, W) \
  PLAIN(SetUserEventStatus, W, U) \
  PLAIN(EnqueueReadBufferRect, W, W, U, W, W, W, W, W, W, W, W, U, W, W) \
  PLAIN(EnqueueWriteBufferRect, W, W, U, W, W, W, W, W, W, W, W, U, W, W) \
  PLAIN(EnqueueCopyBufferRect, W, W, W, W, W, W, W, W, W, W, U, W, W) \
  PLAIN(CreateSubDevicesEXT, W) \
  PLAIN(RetainDeviceEXT, W) \
  PLAIN(ReleaseDeviceEXT, W) \
  PLAIN(CreateEventFromGLsyncKHR, W, W, W) \
  PLAIN(CreateSubDevices, W) \
  PLAIN(RetainDevice, W) \
  PLAIN(ReleaseDevice, W) \
  PLAIN(CreateImage, W, W, W, W, W, W) \
  PLAIN(CreateProgramWithBuiltInKernels, W, U, W, W, W) \
  PLAIN(CompileProgram, W, U, W, W, U, W, W, W, W) \
  PLAIN(LinkProgram, W, U, W, W, U, W, W, W, W) \
  PLAIN(UnloadPlatformCompiler, W) \
  PLAIN(GetKernelArgInfo, W, U, U, W, W, W) \
  PLAIN(EnqueueFillBuffer, W, W, W, W, W, W, U, W, W) \
  PLAIN(EnqueueFillImage, W) \
  PLAIN(EnqueueMigrateMemObjects, W, U, W, W, U, W, W) \
  PLAIN(EnqueueMarkerWithWaitList, W, U, W, W) \
  PLAIN(EnqueueBarrierWithWaitList, W, U, W, W) \
  OWN(GetExtensionFunctionAddressForPlatform) \
  PLAIN(CreateFromGLTexture, W, W, U, U, U, W) \
  NONE NONE NONE NONE NONE NONE NONE NONE NONE NONE NONE NONE NONE NONE \
  /* Later versions. The loader passes these on whatever version the platform has. */ \
  PLAIN(CreateCommandQueueWithProperties, W, W, W, W) \
  PLAIN(CreatePipe, W, W, U, U, W, W) \
  PLAIN(GetPipeInfo, W) \
  PLAIN(SVMAlloc, W) \
  PLAIN(SVMFree, W) \
  PLAIN(EnqueueSVMFree, W) \
  PLAIN(EnqueueSVMMemcpy, W) \
  PLAIN(EnqueueSVMMemFill, W) \
  PLAIN(EnqueueSVMMap, W) \
  PLAIN(EnqueueSVMUnmap, W) \
  PLAIN(CreateSamplerWithProperties, W, W, W) \
  PLAIN(SetKernelArgSVMPointer, W) \
  PLAIN(SetKernelExecInfo, W) \
  PLAIN(GetKernelSubGroupInfoKHR, W) \
  PLAIN(CloneKernel, W, W) \
  PLAIN(CreateProgramWithIL, W, W, W, W) \
  PLAIN(EnqueueSVMMigrateMem, W) \
  PLAIN(GetDeviceAndHostTimer, W) \
  PLAIN(GetHostTimer, W) \
  PLAIN(GetKernelSubGroupInfo, W) \
  PLAIN(SetDefaultDeviceCommandQueue, W) \
  PLAIN(SetProgramReleaseCallback, W) \
  PLAIN(SetProgramSpecializationConstant, W) \
  PLAIN(CreateBufferWithProperties, W, W, W, W, W, W) \
  PLAIN(CreateImageWithProperties, W, W, W, W, W, W, W) \
  PLAIN(SetContextDestructorCallback, W)

#define DEFINE(name, ...) \
  static W name(EACH(PARAMETER, __VA_ARGS__)) { \
    W arguments[] = {EACH(ARGUMENT, __VA_ARGS__)}; \
    return forward(#name, arguments, COUNT(arguments), NULL, 0); \
  }
#define SKIP(name)
FUNCTIONS(DEFINE, SKIP, )

static W UnloadCompiler(void) { return forward(__func__, NULL, 0, NULL, 0); }

/* These three are called for every launch, so they save gatelens the asking. */
static W SetKernelArg(W kernel, U index, W bytes, W value) {
  W arguments[] = {kernel, index, bytes, value};
  return forward(__func__, arguments, COUNT(arguments), &(struct span){value, bytes}, 1);
}

static W WaitForEvents(U count, W events) {
  W arguments[] = {count, events};
  return forward(__func__, arguments, COUNT(arguments), &(struct span){events, count * sizeof(W)}, 1);
}

static W EnqueueNDRangeKernel(W queue, W kernel, U axes, W offset, W global, W local, U count, W events, W event) {
  W arguments[] = {queue, kernel, axes, offset, global, local, count, events, event};
  W bytes = axes <= 3 ? axes * sizeof(W) : 0;
  struct span spans[] = {{offset, bytes}, {global, bytes}, {local, bytes}, {events, count * sizeof(W)}};
  return forward(__func__, arguments, COUNT(arguments), spans, COUNT(spans));
}

static void *GetExtensionFunctionAddress(const char *name) {
  return name && !strcmp(name, "clIcdGetPlatformIDsKHR") ? (void *)GetPlatformIDs : NULL;
}

static void *GetExtensionFunctionAddressForPlatform(W platform, const char *name) {
  return platform ? GetExtensionFunctionAddress(name) : NULL;
}

#define ENTRY(name) (void *)name,
#define PLAIN_ENTRY(name, ...) ENTRY(name)
#define NO_ENTRY NULL,
static void *const dispatch[DISPATCH_ENTRIES] = {FUNCTIONS(PLAIN_ENTRY, ENTRY, NO_ENTRY)};

/* What the loader looks up by name. */

void *clGetExtensionFunctionAddress(const char *name) {
  return !strcmp(name, "clGetPlatformInfo") ? (void *)GetPlatformInfo : GetExtensionFunctionAddress(name);
}

int clIcdGetPlatformIDsKHR(U room, W platforms, W count) { return (int)GetPlatformIDs(room, platforms, count); }

int clGetPlatformInfo(W platform, U name, W room, W value, W bytes) {
  return (int)GetPlatformInfo(platform, name, room, value, bytes);
}
