// flags: --args bram
// A read of one byte must not meet the write of another in the same word of a RAM outside.
void byte_lanes(int words[6], int k) { // expect name=words space=bram
  for (int i = 0; i < 6; i++) {
    unsigned char *bytes = (unsigned char *)&words[i];
    bytes[k & 1] = i;
    bytes[2] = i;
    bytes[3] += k;
  }
}
