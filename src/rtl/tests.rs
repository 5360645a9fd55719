//! A few lines of C, and the part of their Verilog that each piece of the netlist makes.

use expect_test::{Expect, expect};

use crate::device::Area;
use crate::testing::Kernel;

/// The top module's lines under each heading that has these words, without their comments.
#[track_caller]
fn check(kernel: Kernel, words: &str, expected: Expect) {
    let design = kernel.design();
    let mut text = String::new();
    for section in design.verilog()[0].text.split("\n\n") {
        let Some((heading, body)) = section.split_once('\n') else { continue };
        if heading.contains(words) {
            for line in body.lines().filter(|line| *line != "endmodule") {
                let code = line.split("//").next().unwrap().trim_end();
                text += &format!("{}\n", code.strip_prefix("    ").unwrap_or(code));
            }
        }
    }
    assert!(!text.is_empty(), "no heading has `{words}`");
    expected.assert_eq(&text.replace("\n\n", "\n"));
}

const COPY: &str = "void f(int a[8], const int b[8]) { for (int i = 0; i < 8; i++) a[i] = b[i]; }";
const CALL: &str = "__attribute__((noinline)) static int twice(int x) { return x + x; }
                    int f(int a) { return twice(a) ^ 1; }";

#[test]
fn an_operation_is_a_wire() {
    let kernel = Kernel::c("int f(int a, int b) { return (a + b) >> (b & 7); }");
    check(
        kernel,
        "Stage start_stage0",
        expect![[r#"
        wire [31:0] a_plus_b = a + b;
        wire [31:0] a_plus_b_shifted_by_b_and_7 = $signed(a_plus_b) >>> b[2:0];
    "#]],
    );
}

#[test]
fn a_result_that_a_later_stage_reads_gets_a_register() {
    let kernel = Kernel::c("int f(int a, int b) { return ((a + b) ^ a) - b; }");
    check(
        kernel.with(|options| options.clock_ps = 4000),
        "Stage start",
        expect![[r#"
            wire [31:0] a_plus_b = a + b;
            wire [31:0] a_plus_b_xor_a = a_plus_b ^ a;
            always @(posedge ap_clk) begin
                if (start_stage0) a_plus_b_xor_a_kept <= a_plus_b_xor_a;
            end
            wire [31:0] a_plus_b_xor_a_minus_b = a_plus_b_xor_a_kept - b;
        "#]],
    );
}

#[test]
fn a_pipeline_has_a_bit_for_each_stage_and_starts_itself() {
    check(
        Kernel::c(COPY).on_chip(),
        "Which stages run next",
        expect![[r#"
            assign ap_done = ap_finished;
            assign ap_ready = ap_finished;
            assign ap_idle = !ap_running && !ap_start;
            always @(posedge ap_clk) begin
                if (!ap_rst_n) begin
                    ap_running <= 1'b0;
                    ap_finished <= 1'b0;
                    start_stage0 <= 1'b0;
                    loop_line1_stage0 <= 1'b0;
                    loop_line1_stage1 <= 1'b0;
                    finish_stage0 <= 1'b0;
                end else begin
                    ap_running <= (ap_start || ap_running) && !ap_finished;
                    ap_finished <= finish_stage0;
                    start_stage0 <= ap_start && !ap_running;
                    loop_line1_stage0 <= start_stage0 || (loop_line1_stage0 && condition);
                    loop_line1_stage1 <= loop_line1_stage0;
                    finish_stage0 <= loop_line1_stage1 && i_vs_8_stage1;
                end
            end
        "#]],
    );
}

#[test]
fn a_counter_is_filled_on_the_way_in_and_round() {
    check(
        Kernel::c(COPY).on_chip(),
        "Values that pass",
        expect![[r#"
            always @(posedge ap_clk) begin
                if (start_stage0) i <= 3'd0;
                if (loop_line1_stage0) i <= i_1[2:0];
            end
        "#]],
    );
}

#[test]
fn a_value_that_waits_long_goes_through_a_delay_line() {
    let kernel = Kernel::c("void f(float a[8]) { for (int i = 0; i < 8; i++) a[i] = 1 / a[i]; }");
    let design = kernel.on_chip().design();
    let modules: Vec<_> = design.verilog().iter().map(|file| file.module.as_str()).collect();
    assert!(modules.contains(&"gatelens_delay"), "{modules:?}");
}

#[test]
fn loads_reach_a_port_through_a_multiplexer() {
    let kernel = Kernel::c("int f(const int a[8]) { return a[1] ^ a[3] ^ a[6]; }");
    check(
        kernel.on_chip(),
        "Commands to a.",
        expect![[r#"
            assign a_ce0 =
                start_stage0 ||
                start_stage1;
            assign a_address0 =
                start_stage0 ? 3'd1 :
                3'd6;
            assign a_ce1 = start_stage0;
            assign a_address1 = 3'd3;
            assign a_we0 = 1'b0;
            assign a_d0 = 32'd0;
            assign a_we1 = 1'b0;
            assign a_d1 = 32'd0;
        "#]],
    );
}

#[test]
fn a_static_is_a_register_with_its_first_value() {
    let kernel = Kernel::c("int f(int x) { static int sum = 5; return sum += x; }");
    check(
        kernel,
        "buffers",
        expect![[r#"
        wire        sum_we;
        wire [31:0] sum_d;
        reg  [31:0] sum = 32'd5;
        reg  [31:0] returned = 32'd0;
        always @(posedge ap_clk) begin
            if (sum_we) sum <= sum_d;
        end
    "#]],
    );
}

#[test]
fn operations_share_a_unit_through_multiplexers() {
    let kernel = Kernel::c("float f(float a, float b, float c) { return a * b * c; }");
    check(
        kernel,
        "operations that take turns on",
        expect![[r#"
            assign float_unit_a =
                start_stage0 ? a :
                product_kept;
            assign float_unit_b =
                start_stage0 ? b :
                c;
            gatelens_float_multiply #(.EXPONENT(8), .FRACTION(23), .A_TILE(24), .B_TILE(17), .CUTS(32'b100010000)) float_unit (
                .clk (ap_clk),
                .ce  (1'b1),
                .a   (float_unit_a),
                .b   (float_unit_b),
                .y   (float_unit_y)
            );
        "#]],
    );
}

#[test]
fn a_callee_is_an_instance() {
    check(
        Kernel::c(CALL),
        "The callee",
        expect![[r#"
        twice twice_unit (
            .ap_clk    (ap_clk),
            .ap_rst_n  (ap_rst_n),
            .ap_start  (twice_start),
            .ap_arg_x  (twice_arg0),
            .ap_done   (twice_done),
            .ap_return (twice_return)
        );
    "#]],
    );
}

#[test]
fn a_caller_stalls_until_its_callee_is_done() {
    check(
        Kernel::c(CALL),
        "Which stages run next",
        expect![[r#"
            assign ap_done = ap_finished;
            assign ap_ready = ap_finished;
            assign ap_idle = !ap_running && !ap_start;
            assign stall = awaits_twice;
            always @(posedge ap_clk) begin
                if (!ap_rst_n) begin
                    awaits_twice <= 1'b0;
                    ap_running <= 1'b0;
                    ap_finished <= 1'b0;
                    start_stage0 <= 1'b0;
                    start_stage1 <= 1'b0;
                end else begin
                    awaits_twice <= start_stage0_go || (awaits_twice && !twice_done);
                    ap_running <= (ap_start || ap_running) && !ap_finished;
                    ap_finished <= start_stage1_go;
                    if (!stall) begin
                        start_stage0 <= ap_start && !ap_running;
                        start_stage1 <= start_stage0;
                    end
                end
            end
        "#]],
    );
}

#[test]
fn pointers_that_are_only_read_need_no_guard_against_overlap() {
    let kernel = Kernel::c("int f(const int *a, const int *b) { return *a + *b; }");
    check(
        kernel,
        "Faults",
        expect![[r#"
        assign ap_misaligned =
            |a[6:0] ||
            |b[6:0];
        wire        ap_bus_error;
        assign ap_bus_error =
            (m_axi_gmem0_RVALID && m_axi_gmem0_RRESP[1]) ||
            (m_axi_gmem1_RVALID && m_axi_gmem1_RRESP[1]);
        reg  [3:0]  ap_faults = 4'd0;
        always @(posedge ap_clk) begin
            if (!ap_rst_n) begin
                ap_faults <= 4'd0;
            end else if (ap_start && !ap_running) begin
                ap_faults <= {2'd0, ap_misaligned, 1'b0};
            end else begin
                ap_faults <= ap_faults | {1'b0, ap_bus_error, 1'b0, 1'b0};
            end
        end
        assign ap_fault = ap_faults;
    "#]],
    );
}

#[test]
fn each_register_is_counted() {
    let design = Kernel::c("short f(short a, short b) { return a ^ b; }").design();
    // The result's sixteen, the one stage's bit, and the handshake's two.
    assert_eq!(design.area.total.ff, 16 + 1 + 2);
    assert_eq!(design.area.total, design.area.items.iter().map(|item| item.area).sum::<Area>());
}
