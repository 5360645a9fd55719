//! Machine code must leave all that the interpreter leaves: every word, every count, every cycle.

use crate::sim::Simulator;
use crate::sim::inputs::stimulus;
use crate::sim::tally::Tally;
use crate::testing::Kernel;

/// The two are compared after runs of many lengths, so that machine code begins and ends in every
/// phase.
fn check(kernel: Kernel) {
    let design = kernel.design();
    let start = || {
        let mut simulator = Simulator::new(&design);
        let mut tally = Tally::new(&design, &simulator.code);
        simulator.begin(&stimulus(&design).unwrap(), &mut tally);
        (simulator, tally)
    };
    let (mut fast, mut fast_tally) = start();
    let (mut slow, mut slow_tally) = start();
    for length in (1..40).cycle() {
        let end = fast.machine.cycle + length;
        fast.machine.run_until(&fast.code, &mut fast_tally, end);
        while slow.machine.cycle < end && slow.machine.halt.is_none() {
            slow.machine.settle(&slow.code);
            slow.machine.clock(&slow.code, &mut slow_tally);
        }
        let [ours, theirs] = [&fast.machine, &slow.machine];
        assert_eq!((ours.cycle, ours.halt), (theirs.cycle, theirs.halt));
        assert!(ours.state.values == theirs.state.values, "values at cycle {end}");
        assert!(ours.state.ram == theirs.state.ram, "RAM at cycle {end}");
        if ours.halt.is_some() {
            break;
        }
    }
    assert!(fast.machine.state.ddr.contents() == slow.machine.state.ddr.contents());
    let totals =
        |tally: &Tally| format!("{:?}{:?}", tally.totals(&design, &fast.code), tally.faults);
    assert_eq!(totals(&fast_tally), totals(&slow_tally));
    let mut compiled = fast.code.regions.iter().filter_map(|region| region.machine_code.get());
    assert_eq!(compiled.any(Option::is_some), cfg!(target_arch = "x86_64"));
}

#[test]
fn every_operator_and_wiring_is_the_interpreters() {
    check(
        Kernel::c(
            "long top(long a[64], signed char b[64], unsigned short c[64], float f[64]) {
                long sum = 0;
                for (int i = 0; i < 64; i++) {
                    long x = a[i], y = b[i];
                    sum += (x << (y & 63)) ^ (x >> (c[i] & 63)) ^ ((unsigned long)x >> (i ^ 5));
                    sum += x < y ? x * c[i] : (unsigned)x <= c[i] ? y - 3000000000 : x / (y | 1);
                    ((char *)&c[i])[i & 1] = sum >> 17;
                    f[i] *= y;
                }
                return sum + (long)((__int128)sum * a[3] >> 70);
            }",
        )
        .on_chip(),
    );
}

#[test]
fn stalls_calls_and_early_exits_fall_in_the_same_cycles() {
    check(Kernel::c(
        "__attribute__((noinline)) static int steps(unsigned n) {
            int count = 0;
            for (; n > 1 && count < 9; count++) n = n & 1 ? 3 * n + 1 : n / 2;
            return count;
        }
        void top(const unsigned in[256], const unsigned char order[256], int out[256]) {
            for (int i = 0; i < 256; i++) out[i] = in[order[i]];
            for (int i = 0; i < 40; i++) out[3 * i] += steps(in[i]);
        }",
    ));
}

#[test]
fn a_loop_with_idle_cycles_and_a_fault_is_the_same_too() {
    check(
        Kernel::c(
            "int top(const int table[20], int n) {
                int sum = 0;
                for (int i = 0; i < 24; i++) {
                #pragma HLS pipeline II=5
                    sum += table[i ^ (n & 1)];
                }
                return sum;
            }",
        )
        .on_chip(),
    );
}
