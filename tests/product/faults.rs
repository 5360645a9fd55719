//! What the hardware does when its host or its user errs, and what the world outside sees during a
//! call.

use crate::support::Lab;

const FOLLOW: &str = "void follow(const unsigned *from, unsigned *to, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}";

/// Runs the emitted test bench, after `change` has edited it. Gives what it printed.
fn run_bench(lab: &Lab, flags: &str, change: impl Fn(String) -> String) -> String {
    lab.succeeds(&format!("emit k.c -o out --force {flags}"));
    lab.write("out/bench/gatelens_bench.v", change(lab.read("out/bench/gatelens_bench.v")));
    let script =
        "cd out/bench && iverilog -g2005 -s gatelens_bench -o bench *.v ../rtl/*.v && vvp bench";
    let said = lab.finish(lab.program("sh").args(["-c", script]));
    assert!(said.out.contains("cycles"), "{said:#?}");
    said.out
}

fn with_address(bench: String, port: &str, address: u64) -> String {
    let start = bench.find(&format!(" {port} = 64'h")).unwrap();
    let end = start + bench[start..].find(';').unwrap();
    format!("{} {port} = 64'h{address:x}{}", &bench[..start], &bench[end..])
}

fn with_statement(bench: String, statement: &str) -> String {
    bench.replace("endmodule", &format!("{statement}\nendmodule"))
}

fn fault(printed: &str) -> &str {
    printed.lines().find_map(|line| line.strip_prefix("fault ")).unwrap_or("0000")
}

/// The first array lies at 0x1000.
fn fault_with_second_array_at(source: &str, flags: &str, address: u64) -> String {
    let printed =
        run_bench(&Lab::with("k.c", source), flags, |bench| with_address(bench, "to", address));
    fault(&printed).to_owned()
}

#[test]
fn arrays_that_overlap_are_a_fault_and_neighbours_are_none() {
    assert_eq!(fault_with_second_array_at(FOLLOW, "--arg n=33", 0x1080), "0001");
    assert_eq!(fault_with_second_array_at(FOLLOW, "--arg n=33", 0x0f80), "0001");
    assert_eq!(fault_with_second_array_at(FOLLOW, "--arg n=1", 0x1000), "0001");
    assert_eq!(fault_with_second_array_at(FOLLOW, "--arg n=32", 0x1080), "0000");
    assert_eq!(fault_with_second_array_at(FOLLOW, "--arg n=32", 0x0f80), "0000");
}

#[test]
fn the_gap_at_the_end_of_a_burst_is_no_overlap() {
    let odd = FOLLOW.replace("from[i]", "from[2 * i + 1]");
    assert_eq!(fault_with_second_array_at(&odd, "--arg n=16", 0x1080), "0000");
    assert_eq!(fault_with_second_array_at(&odd, "--arg n=17", 0x1080), "0001");
}

#[test]
fn scattered_reads_in_a_callee_are_guarded() {
    let source = "static void copy(const int *a, int *b, int n) { for (int i = 0; i < n; i++) b[i] = a[i * i]; }
                  void top(const int *from, int *to, int n) { copy(from, to, n); }";
    assert_eq!(fault_with_second_array_at(source, "--arg n=6", 0x1080), "0000");
    assert_eq!(fault_with_second_array_at(source, "--arg n=7", 0x1080), "0001");
}

#[test]
fn restrict_removes_the_guard_and_its_area() {
    let luts = |source: &str| {
        let lab = Lab::with("k.c", source);
        lab.succeeds("emit k.c -o out --no-simulation");
        let has_guard = lab.names_in("out/rtl").contains(&"gatelens_overlap.v".to_owned());
        (has_guard, lab.json("report k.c --json --no-simulation")["area"]["lut"].as_u64().unwrap())
    };
    let (guarded, free) = (luts(FOLLOW), luts(&FOLLOW.replace("*to", "*restrict to")));
    assert!(guarded.0 && !free.0 && free.1 < guarded.1, "{guarded:?} {free:?}");
}

#[test]
fn a_misaligned_address_ends_the_call_before_it_writes() {
    let printed =
        run_bench(&Lab::with("k.c", FOLLOW), "", |bench| with_address(bench, "to", 0x11004));
    assert_eq!(fault(&printed), "0010");
    assert!(printed.contains("cycles 1\n"), "{printed}");
}

#[test]
fn an_error_from_axi_is_a_fault() {
    for response in ["m_axi_gmem0_RRESP", "m_axi_gmem1_BRESP"] {
        let erring = |bench| with_statement(bench, &format!("initial force {response} = 2'b10;"));
        assert_eq!(fault(&run_bench(&Lab::with("k.c", FOLLOW), "", erring)), "0100", "{response}");
    }
}

#[test]
fn an_array_past_its_cap_ends_the_call() {
    let source = "static int last(int n) { int v[n]; for (int i = 0; i < 4; i++) v[i] = i; return v[n & 3]; }
                  int top(int n, int *out) { int found = last(n); *out = 1; return found + 1; }";
    let lab = Lab::with("k.c", source);
    let printed = run_bench(&lab, "--arg n=262145", |bench| bench);
    assert!(fault(&printed) == "1000" && printed.contains("\nas the timeline has it"), "{printed}");
    assert_eq!(fault(&run_bench(&lab, "--arg n=262144", |bench| bench)), "0000");
    lab.run("verify k.c --arg n=262145").fails_with("ap_fault");
}

#[test]
fn under_auto_restart_only_the_last_call_is_done_and_its_faults_are_kept() {
    let source = "void tick(int *count) {
#pragma HLS interface s_axilite port=return
  ++*count;
}";
    let host = "force m_axi_gmem0_BRESP = 2'b11;
        bench_write(0, 32'h81);
        repeat (400) @(negedge ap_clk);
        release m_axi_gmem0_BRESP;
        bench_read(0, status);
        $display(\"running %b\", status[1]);
        bench_write(0, 0);
        while (!status[1]) bench_read(0, status);
        $display(\"done, idle %b, faults %b\", status[2], status[19:16]);";
    let as_host = |bench: String| {
        bench
            .replace("bench_write(0, 1);", host)
            .replace("integer bench_at;", "integer bench_at; reg [31:0] status;")
    };
    let printed = run_bench(&Lab::with("k.c", source), "", as_host);
    assert!(
        printed.contains("running 0") && printed.contains("done, idle 1, faults 0100"),
        "{printed}"
    );
}

/// The first bundle's, then the second's, as `bundle:data`.
fn writes_on_the_bus(source: &str, bundles: usize) -> Vec<String> {
    let watch = |bundle| {
        let bus = format!("m_axi_gmem{bundle}");
        format!(
            "always @(posedge ap_clk) if ({bus}_WVALID && {bus}_WREADY) $display(\"write {bundle}:%0d\", {bus}_WDATA[7:0]);"
        )
    };
    let watching = |bench| with_statement(bench, &(0..bundles).map(watch).collect::<String>());
    let printed = run_bench(&Lab::with("k.c", source), "--cycle-limit 1000", watching);
    printed.lines().filter_map(|line| line.strip_prefix("write ")).map(str::to_owned).collect()
}

#[test]
fn volatile_writes_reach_the_bus_one_by_one_and_in_order() {
    let source = "void send(volatile char *data, volatile char *flag) {
      for (int i = 1; i < 3; i++) { *data = i; *data = 10 * i; *flag = i; }
    }";
    assert_eq!(writes_on_the_bus(source, 2), ["0:1", "0:10", "1:1", "0:2", "0:20", "1:2"]);
}

#[test]
fn a_loop_that_never_ends_still_writes() {
    for lamp in ["char *lamp", "volatile char *lamp"] {
        let source = format!(
            "void blink({lamp}) {{ for (unsigned i = 1;; i++) if (i % 256 == 0) *lamp = i / 256; }}"
        );
        assert_eq!(writes_on_the_bus(&source, 1), ["0:1", "0:2", "0:3"], "{lamp}");
    }
    let fixed = "void blink(void) { for (unsigned i = 1;; i++) if (i % 256 == 0) *(volatile char *)0x41200000 = i / 256; }";
    assert_eq!(writes_on_the_bus(fixed, 1), ["0:1", "0:2", "0:3"]);
}

#[test]
fn the_bus_asks_for_bufferable_memory() {
    let showing = |bench| {
        let signals =
            "m_axi_gmem0_ARCACHE, m_axi_gmem0_ARPROT, m_axi_gmem1_AWCACHE, m_axi_gmem1_AWPROT";
        with_statement(bench, &format!("initial #20 $display(\"%b %b %b %b\", {signals});"))
    };
    assert!(run_bench(&Lab::with("k.c", FOLLOW), "", showing).contains("0011 000 0011 000"));
}

#[test]
fn a_broken_promise_is_named_at_its_line() {
    let source = "void count(const unsigned char keys[8], int bins[16]) {
#pragma HLS dependence variable=bins inter PROMISE
  for (int i = 0; i < 8; i++) bins[keys[i]] += 1;
}";
    let warned = |promise: &str, keys: &str| {
        let lab = Lab::with("k.c", source.replace("PROMISE", promise));
        let report = lab.json(&format!("report k.c --json --args bram --arg keys={keys}"));
        assert_eq!(report["pragmas"][0]["status"], "applied");
        report["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|warning| warning["line"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(warned("false", "0,1,2,3,4,5,6,7"), [0; 0]);
    assert_eq!(warned("false", "0,1,2,3,4,5,6,0"), [2]);
    assert_eq!(warned("distance=3 true", "0,1,2,0,1,2,0,1"), [0; 0]);
    assert_eq!(warned("distance=3 true", "0,1,2,3,4,5,4,6"), [2]);
}

#[test]
fn a_promise_on_a_parameter_is_none_on_the_callers_array_of_that_name() {
    let source = "static void tally(int *a, int *b, const int *keys) {
#pragma HLS inline
  for (int i = 0; i < 8; i++) {
#pragma HLS dependence variable=a inter false
    a[i + keys[0]] += 1;
    b[keys[i] & 1] += i;
  }
}
void top(int a[32], int b[32], const int keys[8]) { tally(b, a, keys); }";
    let said = Lab::with("k.c", source).run("verify k.c --args bram");
    assert!(said.status == Some(0) && !said.errors.contains("promise"), "{said:#?}");
}

#[test]
fn with_main_as_the_top_no_global_has_a_port() {
    let lab =
        Lab::with("k.c", "int in[4], out[4];\nint main(void) { out[1] = in[2] + 1; return 0; }");
    assert_eq!(lab.json("report k.c --json")["interface"]["args"], serde_json::json!([]));
}

#[test]
fn the_hosts_globals_are_set_by_name_and_compared() {
    let source = "static int weights[2];\nchar *image;\nint total;
void add(void) { total = weights[1] * image[2] + SLIP; }
int main(void) { weights[0] = 1, image = 0; add(); return total; }";
    let lab = Lab::with(
        "k.c",
        format!("#ifdef __SYNTHESIS__\n#define SLIP 1\n#else\n#define SLIP 0\n#endif\n{source}"),
    );
    lab.run("verify k.c --arg weights=0,7 --arg image=1,2,3")
        .fails_with("`total` is 22 in the hardware, but 21");
}
