//! A Verilog test bench that makes the same calls as our simulator, and the reading of what it
//! leaves behind.
//!
//! It changes the design's inputs on falling edges and samples on rising ones, so no simulator can
//! see a race.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{bench_ports, bench_streams};
use crate::design::Design;
use crate::memory::plan::{BankId, InputId};
use crate::rtl::has_fault_port;
use crate::rtl::library::{self, axi};
use crate::rtl::verilog::{Port, StreamPort};
use crate::sim::inputs::Host;
use crate::sim::trace::{Ending, Run};
use crate::transform::ir::channels::Calling;

pub const MODULE: &str = "gatelens_bench";
pub const DDR_AFTER: &str = "ddr_after.hex";

const FRAME: &str = include_str!("bench/frame.v");
const CONTROL_TASKS: &str = include_str!("bench/control.v");

/// The design in `rtl/`, and in `bench/` the test bench with its data. It is run from `bench/`.
pub fn files(design: &Design, calls: &[(&Host, Option<&Run>)]) -> Vec<(String, String)> {
    let hosts: Vec<&Host> = calls.iter().map(|&(host, _)| host).collect();
    let (mut declarations, mut making, mut saving) = (String::new(), String::new(), String::new());
    let mut files = BTreeMap::new();
    for (index, &(host, run)) in calls.iter().enumerate() {
        let bench = Bench::of_call(design, &hosts, host, run, index == 0);
        let with_own_files = |text: &str| text.replace(".hex", &format!("{}.hex", suffix(index)));
        let (before, after) = (&bench.before, &bench.after);
        making +=
            &with_own_files(&format!("{before}wait (bench_saved);\n@(negedge ap_clk);\n{after}"));
        saving +=
            &with_own_files(&format!("bench_await_end;\n{}bench_saved = 1'b1;\n", bench.saving));
        files.extend(bench.files.into_iter().map(|(name, text)| (with_own_files(&name), text)));
        declarations = bench.declarations;
    }

    let returns = u8::from(design.program.dataflow.calling != Calling::Endless);
    let text = FRAME.split_inclusive('\n').map(|line| match line.trim() {
        "// DECLARATIONS" => indented(&declarations, 1),
        "// MAKE THE CALLS" => indented(&making, 2),
        "// SAVE THE MEMORIES" => indented(&saving, 2),
        "// RETURNS" => format!("    localparam BENCH_RETURNS = {returns};\n"),
        _ => line.to_owned(),
    });
    files.insert(format!("{MODULE}.v"), text.collect());
    let rtl =
        design.verilog().iter().map(|file| (format!("rtl/{}.v", file.module), file.text.clone()));
    rtl.chain(files.into_iter().map(|(name, text)| (format!("bench/{name}"), text))).collect()
}

/// What the names of a call's files have before their `.hex`.
pub fn suffix(index: usize) -> String {
    if index == 0 { String::new() } else { format!("_call{}", index + 1) }
}

pub fn ram_after(name: &str) -> String {
    format!("{name}_ram_after.hex")
}

/// The part of one call. All calls have the same declarations.
struct Bench<'a> {
    design: &'a Design,
    hosts: &'a [&'a Host],
    host: &'a Host,
    declarations: String,
    before: String,
    saving: String,
    after: String,
    files: Vec<(String, String)>,
}

/// Appends a line.
macro_rules! say {
    ($text:expr, $($words:tt)*) => {{
        writeln!($text, $($words)*).ok();
    }};
}
pub(super) use say;

impl<'a> Bench<'a> {
    fn of_call(
        design: &'a Design,
        hosts: &'a [&'a Host],
        host: &'a Host,
        run: Option<&Run>,
        is_first: bool,
    ) -> Self {
        let [declarations, before, saving, after] = Default::default();
        let mut bench =
            Self { design, hosts, host, declarations, before, saving, after, files: Vec::new() };
        let returns = design.program.dataflow.calling != Calling::Endless;
        let limit = match run {
            Some(Run { ending: Ending::Returned(_), cycles, .. }) if returns => 2 * cycles + 1000,
            Some(Run { ending: Ending::Returned(_) | Ending::Deadlock(_), cycles, .. }) => *cycles,
            _ => design.options.cycle_limit,
        };
        if !is_first {
            say!(bench.before, "{{bench_calls, bench_clears}} = 2'b01;\n@(negedge ap_clk);");
        }
        say!(bench.before, "bench_limit = 64'd{limit};");
        bench.connect_design();
        bench.add_ddr();
        for (bank, name) in &design.netlist.interface.ram_ports {
            bench.add_ram(*bank, name);
        }
        let streams = bench_streams::parts(design, host, run, hosts);
        bench.before += &streams.loading;
        let ports = bench_ports::parts(design, run);
        bench.declarations += &ports.declarations;
        bench.saving.insert_str(0, &ports.saving);
        bench.start_call(is_first, &ports.loading);
        bench.report(run);
        bench.after += &ports.after;
        bench.declarations += &streams.declarations;
        bench.saving += &streams.saving;
        bench.after += &streams.after;
        bench.files.extend(streams.files);
        bench
    }

    fn connect_design(&mut self) {
        let interface = &self.design.netlist.interface;
        let mut connections = Vec::new();
        for Port { name, is_output, bits } in &interface.ports {
            if name == "ap_rst" {
                connections.push((name.clone(), "!ap_rst_n".into()));
                continue;
            }
            let input = interface.inputs.iter().find(|(_, own)| *own == name);
            connections.push((name.clone(), name.clone()));
            if let Some((id, _)) = input {
                say!(self.declarations, "reg  [{}:0] {name} = 0;", bits - 1);
                say!(self.before, "{name} = {};", self.literal(id));
            }
            if input.is_some() || ["ap_clk", "ap_rst_n", "ap_start"].contains(&name.as_str()) {
                continue;
            }
            let is_bus = |prefix: &String| {
                name.strip_prefix(prefix).is_some_and(|signal| signal.starts_with('_'))
            };
            let is_of_stream = |port: &StreamPort| {
                let mut names =
                    port.signals.iter().map(|(own, _)| own).chain([&port.valid, &port.ready]);
                names.any(|own| own == name)
            };
            let is_driven = interface.bundles.values().any(is_bus)
                || interface.streams.iter().any(is_of_stream)
                || bench_ports::drives(interface, name);
            match *is_output || is_driven {
                true => say!(self.declarations, "wire [{}:0] {name};", bits - 1),
                false => say!(self.declarations, "reg  [{}:0] {name} = 0;", bits - 1),
            }
        }
        self.instantiate(&interface.module, "bench_design", &connections);
    }

    fn add_ddr(&mut self) {
        let prefixes: Vec<_> = self.design.netlist.interface.bundles.values().cloned().collect();
        let Some(ddr) = self.design.device.ddr.filter(|_| !prefixes.is_empty()) else { return };
        let contents = &self.host.stimulus.ddr;
        let most = self.hosts.iter().map(|host| host.stimulus.ddr.len()).max().unwrap_or(0);
        let model = axi::model(&ddr, self.design.ddr_timing(), most, &prefixes, "bench_clears");
        let parameters =
            model.block.parameters.iter().map(|(name, value)| format!(".{name}({value})"));
        let module = format!("{} #({})", model.block.module, Vec::from_iter(parameters).join(", "));
        self.instantiate(&module, "bench_ddr", &model.connections);

        let is_in_rtl = |module| self.design.verilog().iter().any(|file| file.module == module);
        let blocks = library::files([model.block.module])
            .into_iter()
            .filter(|&(module, _)| !is_in_rtl(module));
        self.files.extend(blocks.map(|(module, text)| (format!("{module}.v"), text.to_owned())));
        let mut image = String::new();
        for (row, bytes) in contents.chunks(32).enumerate() {
            if row == 0 || bytes.iter().any(|&byte| byte != 0) {
                say!(
                    image,
                    "@{:x} {}",
                    32 * row,
                    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ")
                );
            }
        }
        self.files.push(("ddr.hex".into(), image));
        say!(
            self.before,
            "for (bench_at = 0; bench_at < {}; bench_at = bench_at + 1)",
            contents.len()
        );
        say!(self.before, "    bench_ddr.memory[bench_at] = 8'd0;");
        say!(self.before, "$readmemh(\"ddr.hex\", bench_ddr.memory);");
        say!(
            self.saving,
            "$writememh(\"{DDR_AFTER}\", bench_ddr.memory, 0, {});",
            self.host.end - 1
        );
    }

    /// A block RAM at its least helpful: a port gives no known word while either port writes that
    /// address.
    fn add_ram(&mut self, id: BankId, name: &str) {
        let bank = &self.design.memory.banks[id];
        let (rows, ram) = (1_usize << bank.address_bits(), format!("bench_{name}_ram"));
        let bits_of = |port: String| {
            self.design
                .netlist
                .interface
                .ports
                .iter()
                .find(|own| own.name == port)
                .map(|own| own.bits)
        };
        say!(
            self.declarations,
            "\nreg [{}:0] {ram} [0:{}];\nalways @(posedge ap_clk) begin",
            bank.word_bits - 1,
            rows - 1
        );
        for side in 0..2 {
            let (word, enable) =
                (format!("{ram}[{name}_address{side}]"), format!("{name}_ce{side}"));
            if bits_of(format!("{name}_q{side}")).is_some() {
                say!(self.declarations, "    if ({enable}) {name}_q{side} <= {word};");
                for writer in (0..2).filter(|it| bits_of(format!("{name}_we{it}")).is_some()) {
                    let writes = format!("{name}_ce{writer} && |{name}_we{writer}");
                    let collides = format!(
                        "{enable} && {writes} && {name}_address{writer} == {name}_address{side}"
                    );
                    say!(
                        self.declarations,
                        "    if ({collides}) {name}_q{side} <= {}'bx;",
                        bank.word_bits
                    );
                }
            }
            let lanes = bits_of(format!("{name}_we{side}")).unwrap_or(0);
            for lane in 0..lanes {
                let slice =
                    format!("[{} +: {}]", lane * bank.word_bits / lanes, bank.word_bits / lanes);
                say!(
                    self.declarations,
                    "    if ({enable} && {name}_we{side}[{lane}]) {word}{slice} <= {name}_d{side}{slice};"
                );
            }
        }
        say!(self.declarations, "end");

        let given = self.host.stimulus.ram_ports.iter().find(|(bank, _)| *bank == id);
        let words =
            given.iter().flat_map(|(_, limbs)| limbs.chunks(bank.word_bits.div_ceil(64) as usize));
        let words = words.map(|limbs| {
            hexadecimal(
                &Vec::from_iter(limbs.iter().flat_map(|limb| limb.to_le_bytes())),
                bank.word_bits,
            )
        });
        let image =
            words.chain(std::iter::repeat("0".into())).take(rows).map(|word| word + "\n").collect();
        self.files.push((format!("{name}_ram.hex"), image));
        say!(self.before, "$readmemh(\"{name}_ram.hex\", {ram});");
        say!(self.saving, "$writememh(\"{}\", {ram});", ram_after(name));
    }

    fn start_call(&mut self, is_first: bool, loading: &str) {
        let control = self.design.netlist.interface.control.as_ref();
        let runs_freely = self.design.program.dataflow.runs_freely;
        if runs_freely && is_first {
            say!(self.before, "// The design would start itself before its registers are written.");
            say!(self.before, "force bench_design.ap_start = 1'b0;");
        }
        if is_first {
            say!(
                self.before,
                "repeat (4) @(negedge ap_clk);\nap_rst_n = 1'b1;\n@(negedge ap_clk);"
            );
        } else {
            say!(self.before, "{{bench_clears, bench_saved}} = 2'b00;");
        }
        if let Some(control) = control {
            let tasks = CONTROL_TASKS.replace("s_axi_control", &control.prefix);
            say!(self.declarations, "\n{}", tasks.trim_end());
            self.before += loading;
            for &(id, offset) in &control.inputs {
                let bytes = self.host.stimulus.inputs[id]
                    .chunks(4)
                    .take(self.design.memory.inputs[id].bits.div_ceil(32) as usize);
                for (offset, word) in (offset..).step_by(4).zip(bytes) {
                    say!(self.before, "bench_write('h{offset:x}, 32'h{});", hexadecimal(word, 32));
                }
            }
        }
        match control {
            _ if runs_freely => say!(self.before, "force bench_design.ap_start = 1'b1;"),
            Some(control) if control.handshake => say!(self.before, "bench_write(0, 1);"),
            _ => say!(self.before, "bench_calls = 1'b1;"),
        }
    }

    fn report(&mut self, run: Option<&Run>) {
        let interface = &self.design.netlist.interface;
        if has_fault_port(&self.design.memory) {
            say!(self.after, "if (ap_fault !== 4'd0) $display(\"fault %b\", ap_fault);");
        }
        if let Some(&bits) = self.design.program.functions[self.design.program.top].results.first()
        {
            say!(self.declarations, "\nreg [{}:0] bench_result;", bits.next_multiple_of(32) - 1);
            match interface.control.as_ref().and_then(|control| control.result) {
                Some(offset) => {
                    for word in 0..bits.div_ceil(32) {
                        say!(
                            self.after,
                            "bench_read('h{:x}, bench_result[{} +: 32]);",
                            offset + 4 * word,
                            32 * word
                        );
                    }
                }
                None => say!(
                    self.declarations,
                    "always @(posedge ap_clk) if (bench_design.ap_done) bench_result <= bench_design.ap_return;"
                ),
            }
            say!(self.after, "if (bench_done) $display(\"return %h\", bench_result);");
        }
        if let Some(Run { cycles, ending: Ending::Returned(result), .. }) = run {
            let result = result.as_ref().map_or(String::new(), |bits| {
                format!(" && bench_result === {}'h{bits:x}", bits.length().max(128))
            });
            say!(
                self.after,
                "if (bench_cycles == 64'd{cycles}{result}) $display(\"as the timeline has it\");"
            );
            say!(self.after, "else $display(\"NOT as the timeline has it\");");
        }
    }

    fn literal(&self, id: InputId) -> String {
        let bits = self.design.memory.inputs[id].bits;
        format!("{bits}'h{}", hexadecimal(&self.host.stimulus.inputs[id], bits))
    }

    fn instantiate(&mut self, module: &str, name: &str, connections: &[(String, String)]) {
        let connections: Vec<_> =
            connections.iter().map(|(port, wire)| format!("    .{port}({wire})")).collect();
        say!(self.declarations, "\n{module} {name} (\n{}\n);", connections.join(",\n"));
    }
}

/// The low `bits` bits of a little-endian number.
fn hexadecimal(bytes: &[u8], bits: u32) -> String {
    let bit = |at: u32| {
        u32::from(
            at < bits && bytes.get(at as usize / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1),
        )
    };
    let digit = |place: u32| char::from_digit((0..4).map(|at| bit(4 * place + at) << at).sum(), 16);
    (0..bits.div_ceil(4)).rev().filter_map(digit).collect()
}

fn indented(text: &str, levels: usize) -> String {
    text.lines()
        .map(|line| format!("{}{line}", "    ".repeat(levels)).trim_end().to_owned() + "\n")
        .collect()
}
