use expect_test::expect;

use super::{answers, why};
use crate::design::Design;
use crate::testing::Kernel;

/// Six look-ups an iteration, in a table of so many words.
fn look_ups(words: u32, pragma: &str) -> Kernel {
    Kernel::c(&format!(
        "static const int t[{words}] = {{5, 9, 2, 6, [{words} - 1] = 1}};
         int f(unsigned long x) {{
           int sum = 0;
           for (int i = 0; i < 99; i++) {{
             {pragma}
             #pragma unroll
             for (int k = 0; k < 6; k++) sum += t[((x + i) >> k) % {words}];
           }}
           return sum;
         }}"
    ))
}

fn ii(design: &Design) -> Option<u32> {
    design.loops.iter().find_map(|report| report.ii)
}

#[test]
fn a_rom_gets_a_copy_for_each_two_reads() {
    let design = look_ups(256, "").design();
    assert_eq!(ii(&design), Some(1));
    expect![[r#"
        `t` is a global array of 1 KiB.
        Nothing writes to it, so it is a ROM.
        One pass through this code reads it 6 times, and a ROM has two ports, so there are 3 copies of it.
        As 3 copies of 256 words of 32 bits, it takes 3 BRAM18, without the bits that never change or that nothing reads.
    "#]].assert_eq(&why(&design, "t"));
}

#[test]
fn a_longer_ii_or_a_type_of_two_ports_needs_none() {
    for pragma in ["#pragma HLS pipeline II=3", "#pragma HLS bind_storage variable=t type=rom_2p"] {
        let design = look_ups(256, pragma).design();
        assert_eq!(ii(&design), Some(3));
        assert!(design.memory.banks.values().all(|bank| bank.copies == 1));
    }
}

#[test]
fn rom_np_is_met_as_far_as_there_is_room() {
    let pragma = "#pragma HLS bind_storage variable=t type=rom_np";
    let roomy = look_ups(256, pragma).design();
    let tight = look_ups(1 << 16, pragma).design();
    assert_eq!((ii(&roomy), ii(&tight)), (Some(1), Some(2)));
    expect![[r#"
        Applied: `t` is in ROM
        Applied: the loop is unrolled completely
        Relaxed: `t` is not of that type, as there is no room for all the copies that its reads need
        Applied: the loop is unrolled completely
        `t` is a global array of 256 KiB.
        This pragma asks for ROM.
        One pass through this code reads it 6 times. That would take 3 copies of two ports each, but there is room for only 2.
        As 2 copies of 65536 words of 32 bits, it takes 30 BRAM18, without the bits that never change or that nothing reads.
    "#]].assert_eq(&(answers(&roomy) + &answers(&tight) + &why(&tight, "t")));
}
