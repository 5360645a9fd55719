//! Each reason for or against a burst.

use expect_test::{Expect, expect};

use super::printer;
use crate::testing::Kernel;

#[track_caller]
fn check(kernel: Kernel, expected: Expect) {
    let design = kernel.design();
    let printer = printer(&design);
    let mut text = String::new();
    for &(access, burst) in &printer.datapath.bursts {
        text += &format!("{}\n", printer.burst(access, burst));
    }
    expected.assert_eq(&text);
}

#[test]
fn reads_and_writes_that_walk_through_memory_are_bursts() {
    let source = "
        void f(const int *a, short *b) {
            for (int i = 0; i < 99; i++) b[i] = a[i] + 1;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 3: Sequential { stride: 4 }
            store of b at line 3: Sequential { stride: 2 }
        "#]],
    );
}

#[test]
fn neighbours_are_one_burst_although_each_has_gaps() {
    let source = "
        int f(const int *a) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[3 * i] * a[3 * i + 1] ^ a[3 * i + 2];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Sequential { stride: 12 }
            load of a at line 4: Sequential { stride: 12 }
            load of a at line 4: Sequential { stride: 12 }
        "#]],
    );
}

#[test]
fn a_read_may_skip_more_than_a_write() {
    let source = "
        void f(const long long *a, long long *b) {
            for (int i = 0; i < 99; i++) b[2 * i] = a[2 * i];
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 3: Sequential { stride: 16 }
            store of b at line 3: Scattered(Skips { stride: 16 })
        "#]],
    );
}

#[test]
fn a_volatile_access_goes_by_itself() {
    let source = "
        int f(volatile int *a) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(Volatile)
        "#]],
    );
}

#[test]
fn there_is_no_burst_outside_a_loop() {
    let source = "int f(const int *a) { return a[3]; }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 1: Scattered(NotInLoop)
        "#]],
    );
}

#[test]
fn there_is_no_burst_through_a_pointer_that_may_be_on_chip() {
    let source = "
        static const int table[99] = {1, 2, 3};
        int f(const int *a, int c) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += (c ? a : table)[i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a or table at line 5: Scattered(MayBeOnChip)
        "#]],
    );
}

#[test]
fn an_address_from_memory_is_unknown() {
    let source = "
        int f(const int *a, const int *b) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[b[i]];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of b at line 4: Sequential { stride: 4 }
            load of a at line 4: Scattered(AddressFromMemory)
        "#]],
    );
}

#[test]
fn a_square_has_no_fixed_step() {
    let source = "
        int f(const int *a) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[i * i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(NoFixedStep)
        "#]],
    );
}

#[test]
fn short_rows_of_a_wider_array_are_asked_for_ahead() {
    let source = "
        int f(const int a[40][64]) {
            int sum = 0;
            for (int i = 0; i < 40; i++)
                #pragma nounroll
                for (int j = 0; j < 9; j++) sum += a[i][j];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 6: Rows { stride: 4 }
        "#]],
    );
}

#[test]
fn an_access_between_the_loops_of_a_nest_is_a_burst_of_the_outer() {
    let source = "
        void f(const int a[40][50], int *sums) {
            for (int i = 0; i < 40; i++) {
                int sum = 0;
                for (int j = 0; j < 50; j++) sum += a[i][j];
                sums[i] = sum;
            }
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            store of sums at line 6: Sequential { stride: 4 }
            load of a at line 5: Sequential { stride: 4 }
        "#]],
    );
}

#[test]
fn an_address_that_stays_the_same_is_no_burst() {
    let source = "
        void f(const int *a, int *last) {
            for (int i = 0; i < 99; i++) if (a[i] > 0) *last = i;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 3: Sequential { stride: 4 }
            store of last at line 3: Scattered(SameAddress)
        "#]],
    );
}

#[test]
fn a_burst_only_rises() {
    let source = "
        int f(const int *a) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[98 - i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(FallingAddress)
        "#]],
    );
}

#[test]
fn an_access_must_not_overlap_the_one_before() {
    let source = "
        int f(const char *a) {
            int sum = 0, word;
            for (int i = 0; i < 99; i++) { __builtin_memcpy(&word, a + i, 4); sum += word; }
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(Overlaps)
        "#]],
    );
}

#[test]
fn a_long_stride_is_no_burst() {
    let source = "
        int f(const int *a) {
            int sum = 0;
            for (int i = 0; i < 99; i++) sum += a[16 * i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(Skips { stride: 64 })
        "#]],
    );
}

#[test]
fn a_loop_that_reads_its_own_writes_has_no_bursts() {
    let source = "
        void f(int *a) {
            for (int i = 0; i < 99; i++) a[i + 40] = a[i] + 1;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 3: Scattered(MayReadOwnWrites)
            store of a at line 3: Scattered(MayBeReadBack)
        "#]],
    );
}

#[test]
fn two_writes_that_take_turns_on_one_buffer_are_no_bursts() {
    let source = "
        void f(int *a) {
            for (int i = 0; i < 99; i++) { a[i] = i; a[i + 500] = -i; }
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            store of a at line 3: Scattered(AlternatesWithWrite)
            store of a at line 3: Scattered(AlternatesWithWrite)
        "#]],
    );
}

#[test]
fn a_read_under_a_condition_is_gathered() {
    let source = "
        int f(const int *a, const int *b) {
            int sum = 0;
            for (int i = 0; i < 99; i++) if (b[i]) sum += a[i];
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of b at line 4: Sequential { stride: 4 }
            load of a at line 4: Gathered
        "#]],
    );
}

#[test]
fn a_loop_that_ends_on_its_data_needs_a_declared_length() {
    let source = "
        int f(const int *a) {
            int sum = 0;
            for (int i = 0; a[i] != 7; i++) sum++;
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
            load of a at line 4: Scattered(NotInLoop)
            load of a at line 4: Scattered(NoDeclaredLength)
        "#]],
    );
}

#[test]
fn an_unsigned_index_that_may_wrap_within_a_wide_address_is_gathered() {
    let source = "
        int f(const int *a, unsigned start) {
            int sum = 0;
            for (unsigned i = 0; i < 99; i++) sum += a[start + i];
            return sum;
        }";
    check(
        Kernel::c(source).with(|options| options.device = "xcu280".into()),
        expect![[r#"
            load of a at line 4: Gathered
        "#]],
    );
}

#[test]
fn a_declared_array_is_read_ahead_of_an_early_exit() {
    let source = "
        int f(const int a[99], int key) {
            for (int i = 0; i < 99; i++) if (a[i] == key) return i;
            return -1;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 3: OpenEnded { stride: 4 }
    "#]],
    );
}

#[test]
fn an_outer_loop_reads_and_writes_in_bursts() {
    let source = "
        void f(const unsigned *a, int *b, int n) {
            for (int i = 0; i < n; i++) {
                int steps = 0;
                for (unsigned x = a[i]; x > 1; x = x % 2 ? 3 * x + 1 : x / 2) if (++steps == 99) break;
                b[i] = steps;
            }
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 5: Sequential { stride: 4 }
        store of b at line 6: Sequential { stride: 4 }
    "#]],
    );
}

#[test]
fn a_counter_that_only_some_iterations_raise_is_gathered() {
    let source = "
        void f(const char *keep, const int *a, int *b) {
            for (int i = 0, k = 0; i < 99; i++) if (keep[i]) { b[k] = a[k]; k++; }
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of keep at line 3: Sequential { stride: 1 }
        load of a at line 3: Gathered
        store of b at line 3: Gathered
    "#]],
    );
}

#[test]
fn a_read_that_decides_the_next_is_awaited() {
    let source = "
        int f(const unsigned char *runs) {
            int sum = 0, left = 0;
            for (int i = 0; i < 99; i++) {
                if (left == 0) left = *runs++;
                sum += left--;
            }
            return sum;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of runs at line 5: Awaited(DecidesNextRead)
    "#]],
    );
}

#[test]
fn a_recent_write_is_forwarded() {
    let source = "
        void f(int *a) {
            for (int i = 0; i < 99; i++) a[i + 8] = a[i] + 1;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 3: Forwarded { distance: 8 }
        store of a at line 3: Sequential { stride: 4 }
    "#]],
    );
}

#[test]
fn a_rare_update_is_awaited() {
    let source = "
        void f(const unsigned *a, int *counts) {
            for (int i = 0; i < 99; i++) if (a[i] > 999) counts[a[i] % 16]++;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 3: Sequential { stride: 4 }
        load of counts at line 3: Awaited(AddressFromMemory)
        store of counts at line 3: Scattered(AddressFromMemory)
    "#]],
    );
}

#[test]
fn a_column_is_asked_for_ahead_of_the_loops_around_its_pipeline() {
    let source = "
        void f(const int a[40][50], int *sums, int *last) {
            for (int j = 0; j < 50; j++) {
                int sum = 0;
                for (int i = 0; i < 40; i++) sum += a[i][j];
                while (sum > 9) sum = sum / 7 + sum % 3;
                sums[j] = sum;
            }
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 5: Ahead(Skips { stride: 200 })
        store of sums at line 7: Sequential { stride: 4 }
    "#]],
    );
}

#[test]
fn rows_that_an_earlier_row_writes_are_not_read_ahead() {
    let source = "
        void f(int a[40][50]) {
            for (int i = 1; i < 40; i++)
                for (int j = 0; j < 50; j++) a[i][j] += a[i - 1][j] * j;
        }";
    check(
        Kernel::c(source),
        expect![[r#"
        load of a at line 4: Sequential { stride: 4 }
        load of a at line 4: Sequential { stride: 4 }
        store of a at line 4: Sequential { stride: 4 }
    "#]],
    );
}
