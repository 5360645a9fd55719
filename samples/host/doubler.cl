// The host says how wide a number is: see doubler_host.c.
#if VECTOR_WIDTH == 1
typedef float floats;
#else
typedef float floats
    __attribute__((ext_vector_type(VECTOR_WIDTH)));
#endif

kernel void doubler(global const floats *in,
                    global floats *out) {
  size_t i = get_global_id(0);
  out[i] = 2 * in[i];
}
