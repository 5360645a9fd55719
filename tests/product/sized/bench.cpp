// What test benches do with the types. It must print the same with our headers and with Xilinx's.
#include <ap_fixed.h>
#include <ap_shift_reg.h>
#include <algorithm>
#include <complex>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <vector>

#define SHOW(...) std::cout << #__VA_ARGS__ ": " << (__VA_ARGS__) << '\n'

// No file defines it, so nothing may take its address.
struct Config { static const unsigned size = 5; };

int main() {
  ap_int<12> negative = -300;
  ap_uint<100> wide("0x123456789abcdef0123456789");
  ap_fixed<12, 4> fixed = -1.375;
  ap_ufixed<20, 3, AP_RND> pi = 3.14159265;
  SHOW(negative);
  SHOW(wide);
  SHOW(wide.range(71, 60));
  SHOW(wide[3]);
  SHOW(fixed);
  SHOW(pi);
  SHOW(fixed * pi);
  SHOW(fixed * Config::size);
  SHOW(Config::size > negative);
  SHOW(ap_uint<4>(Config::size));
  SHOW(ap_int<8>(65));
  std::cout << std::setw(8) << negative << '\n';
  std::cout << std::setprecision(10) << pi << '\n';
  std::cout << std::hex << negative << ' ' << ap_uint<8>(171) << '\n';
  std::cout << std::oct << ap_uint<8>(171) << std::dec << '\n';
  SHOW(wide.to_string(10));
  SHOW(fixed.to_string(10));
  SHOW(pi.to_string(10));
  SHOW(pi.to_string(2));
  for (int radix : {2, 8, 10, 16}) {
    SHOW(negative.to_string(radix));
    SHOW(negative.to_string(radix, false));
    SHOW(negative.to_string(radix, true));
  }

  std::istringstream("-77 2.5") >> negative >> fixed;
  SHOW(negative);
  SHOW(fixed);

  std::vector<ap_fixed<12, 4>> sorted = {3, -2.5, 0.25};
  std::sort(sorted.begin(), sorted.end());
  ap_uint<2> index = 1;
  SHOW(sorted[index]);
  SHOW(std::max(sorted[0], fixed));
  SHOW(std::abs(negative.to_int()));
  SHOW(std::sqrt(double(pi)));
  switch (index) {
  case 1: SHOW("one"); break;
  default: SHOW("another");
  }

  int sum = 5;
  sum += negative;
  sum <<= 1;
  SHOW(sum);
  float scaled = fixed;
  SHOW(scaled);
  SHOW(negative += fixed);
  SHOW(negative *= -fixed);
  SHOW(negative /= pi);
  ap_uint<20> dividend = 0xabcde;
  SHOW(dividend %= ap_int<6>(-5));
  fixed.range(3, 0) = pi.range(19, 16);
  SHOW(fixed);
  SHOW(fixed.range(11, 4) + 1);
  SHOW(fixed.range(11, 0) << 9);
  SHOW(dividend[1] << 3 | dividend[2] << 4 | !dividend[0] << 5);
  SHOW(((dividend, index) - 0x7fffffff) >> 40);
  SHOW(1 << index);
  SHOW(negative.concat(index));
  SHOW(negative.length() + decltype(pi)::iwidth);

  std::complex<ap_fixed<12, 4>> a(1.5, -0.25), b(0.75, 2);
  SHOW(a + b);
  SHOW(a * b);
  SHOW(std::conj(a));
  a *= b;
  SHOW(a.real());
  SHOW(a == b);
  SHOW(ap_uint<4>(15) < (ap_fixed<63, 5>(-3)));
  SHOW((ap_fixed<63, 5>(-3)) > ap_uint<4>(15));
  SHOW((ap_fixed<30, 30>(-3)) < (ap_ufixed<40, 30>(1)));
  std::complex<ap_int<8>> c(3, -4);
  SHOW(c * c);

  ap_shift_reg<ap_int<12>, 3> line;
  for (int i = 1; i <= 3; i++) line.shift(10 * i);
  SHOW(line.shift(40));
  SHOW(line.shift(50, 0, false));
  SHOW(line.read(1));
  std::cout << std::fixed << ap_fixed<8, 4>(1.25) << " " << 1.25 << "\n";
}
