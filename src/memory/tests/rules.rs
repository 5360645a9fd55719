//! Each rule, and each request that is granted or refused.

use expect_test::{Expect, expect};

use super::{answers, printer, refusal, why};
use crate::directive::Space;
use crate::testing::Kernel;

/// The buffers, the evidence for the one called `t`, and the answers to pragmas and flags.
#[track_caller]
fn check(kernel: Kernel, expected: Expect) {
    let design = kernel.design();
    expected.assert_eq(&[printer(&design).buffers(), why(&design, "t"), answers(&design)].concat());
}

/// `t` is written and read at indices that are not constants.
fn scratch(declaration: &str) -> Kernel {
    Kernel::c(&format!("int f(int i, int j) {{\n{declaration}\n t[i] = j; return t[j]; }}"))
}

#[test]
fn a_small_array_is_lut_ram_and_a_larger_one_block_ram() {
    check(
        scratch("static int t[32];"),
        expect![[r#"
            buffers
              t: 128 B in lutram (Fits), at 0x100000000
                [32] as 1 bank of 32 x 32 bits, Lut
            `t` is a static array of 128 B in `f`.
            It fits on chip, and is too small to be worth a block RAM.
            As 32 words of 32 bits, it takes 16 LUTs.
        "#]],
    );
    check(
        scratch("static int t[33];"),
        expect![[r#"
        buffers
          t: 132 B in bram (Fits), at 0x100000000
            [33] as 1 bank of 33 x 32 bits, Block
        `t` is a static array of 132 B in `f`.
        Only the design uses it and it fits on chip, so it is a block RAM.
        As 33 words of 32 bits, it takes 1 BRAM18.
    "#]],
    );
}

#[test]
fn a_table_that_nothing_writes_is_a_rom() {
    let source = "const short t[5] = {2, 3, 5, 7, 11};
                  int f(int i) { return t[i]; }";
    check(
        Kernel::c(source),
        expect![[r#"
            buffers
              t: 10 B in rom (ReadOnly), at 0x100000000
                [5] as 1 bank of 5 x 16 bits, Lut, initialised
            `t` is a global array of 10 B.
            Nothing writes to it, so it is a ROM.
            As 5 words of 16 bits, it takes 4 LUTs, without the bits that never change or that nothing reads.
        "#]],
    );
}

#[test]
fn one_word_is_a_register() {
    check(
        Kernel::c("int f(void) { static int t; return t++; }"),
        expect![[r#"
        buffers
          t: 4 B in register (Scalar), at 0x100000000
            [1] as 1 bank of 1 x 32 bits, Register
        `t` is a static variable of 4 B in `f`.
        It is a single word, so it is a register.
    "#]],
    );
}

#[test]
fn an_array_with_constant_indices_needs_no_ram() {
    let source = "int f(int x, int y) {
                    int t[2] = {x, y};
                    return t[0] * t[1];
                  }";
    check(
        Kernel::c(source),
        expect![[r#"
        buffers
          t: 8 B in register (Scalar)
        `t` is a local array of 8 B in `f`.
        Every index is a constant, so LLVM turned its elements into plain values: wires and registers.
    "#]],
    );
}

#[test]
fn an_argument_is_in_ddr() {
    check(
        Kernel::c("int f(int *t) { return t[3]; }"),
        expect![[r#"
        buffers
          t: any size in ddr (TopArgument), on gmem0
        `t` is an argument of the top function, `f`.
        So the host owns it, and the host's memory is DDR.
    "#]],
    );
}

#[test]
fn a_global_that_nothing_sets_is_the_host_s() {
    check(
        Kernel::c("int t[8]; int f(int i) { return t[i]; }"),
        expect![[r#"
        buffers
          t: 32 B in ddr (External), on gmem0
        `t` is a global array of 32 B.
        The design reads it, but nothing gives it a value: the host must.
        So the host owns it, and the host's memory is DDR.
    "#]],
    );
}

#[test]
fn an_address_escapes_through_a_chain_of_buffers() {
    let source = "void f(int ***result, int i) {
                    static int t[8], *rows[4];
                    rows[i] = t;
                    *result = rows;
                  }";
    check(
        Kernel::c(source),
        expect![[r#"
        buffers
          result: any size in ddr (TopArgument), on gmem0
          rows: 32 B in ddr (Escapes), on gmem1, at workspace + 0x0
          t: 32 B in ddr (Escapes), on gmem2, at workspace + 0x80
          the workspace: 256 B
        `t` is a static array of 32 B in `f`.
        The address of `t` is stored in `rows`.
        The address of `rows` is stored in `result`, which the host can read.
        The host can follow an address only into DDR, so `t` is there.
    "#]],
    );
}

#[test]
fn a_variable_length_array_is_in_ddr() {
    check(
        scratch("int t[i + 9];"),
        expect![[r#"
        buffers
          t: 1 MiB in ddr (DynamicSize), on gmem0, at workspace + 0x0
          the workspace: 1 MiB
        `t` is an array whose size is known only at run time.
        A RAM needs a fixed size, so it is in DDR, with a cap of 1 MiB.
    "#]],
    );
}

#[test]
fn an_array_larger_than_the_part_spills() {
    check(
        scratch("static int t[200000];"),
        expect![[r#"
        buffers
          t: 781 KiB in ddr (TooLarge), on gmem0, at workspace + 0x0
          the workspace: 781 KiB
        `t` is a static array of 781 KiB in `f`.
        It would take 392 BRAM18 by itself, and xc7z020 has 280.
        So it spills to DDR. Spilling is gatelens's own policy: other tools report that the design does not fit.
    "#]],
    );
}

#[test]
fn ultra_ram_is_only_for_what_starts_as_zeros() {
    check(
        scratch("static long t[16384];").placed_on("xcu280"),
        expect![[r#"
        buffers
          t: 128 KiB in uram (Fits), at 0x1000000000000
            [16384] as 1 bank of 16384 x 64 bits, Ultra
        `t` is a static array of 128 KiB in `f`.
        It fits on chip, and is large enough for UltraRAM.
        As 16384 words of 64 bits, it takes 4 URAM.
    "#]],
    );
    check(
        scratch("static long t[16384] = {1};").placed_on("xcu280"),
        expect![[r#"
            buffers
              t: 128 KiB in bram (Fits), at 0x1000000000000
                [16384] as 1 bank of 16384 x 64 bits, Block, initialised
            `t` is a static array of 128 KiB in `f`.
            Only the design uses it and it fits on chip, so it is a block RAM.
            URAM would suit its size, but its first contents are not all zero, and UltraRAM always starts as zeros.
            As 16384 words of 64 bits, it takes 32 BRAM18, without the bits that never change or that nothing reads.
        "#]],
    );
}

#[test]
fn local_memory_is_on_chip() {
    let source = "__kernel void f(__global int *a) {
                    __local int t[64];
                    t[get_local_id(0)] = a[0];
                    barrier(CLK_LOCAL_MEM_FENCE);
                    a[1] = t[a[2]];
                  }";
    check(
        Kernel::named("kernel.cl", source),
        expect![[r#"
        buffers
          a: any size in ddr (TopArgument), on gmem0
          t: 256 B in bram (AddressSpace), at 0x100000000
            [64] as 1 bank of 64 x 32 bits, Block
        `t` is a local array of 256 B in `f`.
        It is `__local`, and OpenCL's local memory is on chip.
        As 64 words of 32 bits, it takes 1 BRAM18.
    "#]],
    );
}

#[test]
fn a_flag_overrides_a_pragma() {
    let kernel = scratch("static int t[8];\n#pragma HLS bind_storage variable=t impl=bram");
    check(
        kernel.placing("f.t", Space::Register),
        expect![[r#"
        buffers
          t: 32 B in register (Requested), at 0x100000000
            [8 complete] as 8 banks of 1 x 32 bits, Register
        `t` is a static array of 32 B in `f`.
        `--place f.t=register` asks for register.
        Ignored: `--place f.t=register` overrides it
    "#]],
    );
}

#[test]
fn a_refused_pragma_leaves_the_buffer_to_the_other_rules() {
    check(
        scratch("static int t[8];\n#pragma HLS bind_storage variable=t type=rom_1p"),
        expect![[r#"
            buffers
              t: 32 B in lutram (Fits), at 0x100000000
                [8] as 1 bank of 8 x 32 bits, Lut
            `t` is a static array of 32 B in `f`.
            This pragma asks for ROM, but the program writes to it.
            It fits on chip, and is too small to be worth a block RAM.
            As 8 words of 32 bits, it takes 16 LUTs.
            Ignored: `t` cannot be in ROM: the program writes to it
        "#]],
    );
}

#[test]
fn only_an_argument_with_a_size_becomes_a_ram_port() {
    check(
        Kernel::c("int f(int *t, int a[8]) { return t[3] + a[1]; }").on_chip(),
        expect![[r#"
        buffers
          t: any size in ddr (TopArgument), on gmem0
          a: 32 B in bram (Requested), at 0x100000000
            [8] as 1 bank of 8 x 32 bits, Port
        `t` is an argument of the top function, `f`.
        `--args bram` asks for BRAM, but a RAM needs a size; declare it with one, as in `t[256]`.
        So the host owns it, and the host's memory is DDR.
        warning: `--args bram` asks for BRAM, but `t` cannot be there: a RAM needs a size; declare it with one, as in `t[256]`
    "#]],
    );
}

#[test]
fn a_flag_must_name_a_buffer() {
    let kernel = scratch("static int t[8];").placing("g.t", Space::Bram);
    assert_eq!(refusal(kernel), "`--place` names `g.t`, but there is no such buffer");
}
