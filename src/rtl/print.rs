//! Prints a netlist as Verilog-2005, and notes for each line what it came from.

use std::fmt::{self, Display};

use super::netlist::{Arm, Direction, Expr, Item, Memory, Module, Net, Statement};
use super::verilog::{Link, Subject, VerilogFile};
use crate::bits::Bits;
use crate::frontend::Sources;
use crate::origin::Location;

/// Comments with source lines start here, where the code leaves room.
const COMMENT_COLUMN: usize = 72;
/// A longer choice is written with and-or logic, which is shallower than a chain.
const LONGEST_CHAIN: usize = 4;
/// A longer expression goes on in the next line, as simulators limit the length of one.
const LONGEST_LINE: usize = 160;

/// Yosys's time grows with the square of the rows that one `initial` block sets, so a larger RAM is
/// set in pieces. Verilator limits the turns of a `generate` loop.
const MOST_ROWS_IN_A_BLOCK: u64 = 512;
const FEWEST_ROWS_IN_A_PIECE: usize = 64;
const MOST_PIECES: usize = 512;

struct Printer<'a> {
    sources: &'a Sources,
    text: String,
    links: Vec<Option<Link>>,
    depth: usize,
}

pub fn print(module: &Module, sources: &Sources) -> VerilogFile {
    let mut printer = Printer { sources, text: String::new(), links: Vec::new(), depth: 0 };
    module
        .heading
        .iter()
        .for_each(|sentence| printer.plain(format!("// {sentence}"), Some(module.link)));
    printer.plain(format!("module {} (", module.name), Some(module.link));
    printer.depth = 1;
    let column = module.ports.iter().map(|port| range(port.1.bits).len()).max().unwrap_or(0);
    for (index, (direction, net, link)) in module.ports.iter().enumerate() {
        let kind = match direction {
            Direction::Input => "input  wire",
            Direction::Output => "output wire",
            Direction::OutputRegister => "output reg ",
        };
        let comma = if index + 1 < module.ports.len() { "," } else { "" };
        printer
            .plain(format!("{kind} {:column$}{}{comma}", range(net.bits), net.name), Some(*link));
    }
    printer.nested(-1, |printer| printer.plain(");".into(), None));
    module.items.iter().for_each(|item| printer.item(item));
    printer.nested(-1, |printer| printer.plain("endmodule".into(), None));
    VerilogFile {
        module: module.name.clone(),
        function: None,
        text: printer.text,
        links: printer.links,
    }
}

/// Whether a multiplexer is written as a chain of `?:`.
pub fn is_chain(arms: &[Arm], may_overlap: bool) -> bool {
    may_overlap || arms.len() <= LONGEST_CHAIN
}

/// `scale.c:12`, such that no tool takes it for more than a comment.
pub fn place(sources: &Sources, location: Location) -> String {
    let place = comment(&sources.describe(location));
    let is_directive = ["verilator", "synopsys", "synthesis", "pragma", "cadence", "ambit", "/*"]
        .iter()
        .any(|word| place.trim().to_lowercase().starts_with(word));
    if is_directive { format!("at {place}") } else { place }
}

/// Users' text, kept on its line.
pub fn comment(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        "?",
    )
}

impl Printer<'_> {
    fn plain(&mut self, line: String, link: Option<Link>) {
        let (mut rest, mut indent) = (line.as_str(), 4 * self.depth);
        loop {
            let cut = rest
                .get(LONGEST_LINE..)
                .and_then(|tail| tail.find(' '))
                .map(|at| at + LONGEST_LINE);
            let (now, later) = rest
                .split_at(cut.filter(|&cut| !rest[..cut + 2].contains("//")).unwrap_or(rest.len()));
            self.text.extend(
                std::iter::repeat_n(' ', if now.is_empty() { 0 } else { indent })
                    .chain(now.chars())
                    .chain(['\n']),
            );
            self.links.push(link);
            (rest, indent) = (later.trim_start(), 4 * self.depth + 8);
            if rest.is_empty() {
                return;
            }
        }
    }

    /// With the source line as a comment, if it is an operation's.
    fn line(&mut self, line: String, link: Link) {
        let column = COMMENT_COLUMN.saturating_sub(4 * self.depth);
        match link
            .origin
            .location
            .filter(|_| matches!(link.subject, Subject::Op(_) | Subject::Buffer(_)))
        {
            Some(location) => self
                .plain(format!("{line:column$} // {}", place(self.sources, location)), Some(link)),
            None => self.plain(line, Some(link)),
        }
    }

    fn nested(&mut self, by: isize, print: impl FnOnce(&mut Self)) {
        let depth = self.depth;
        self.depth = depth.saturating_add_signed(by);
        print(self);
        self.depth = depth;
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Heading(text, link) => {
                self.plain(String::new(), None);
                self.plain(format!("// {text}"), *link);
            }
            Item::Remark(text, link) => self.line(format!("// {text}"), *link),
            Item::Register(net, start, link) => {
                let start = Expr::Number { value: start.slice(0, net.bits), bits: net.bits };
                self.line(format!("reg  {net} = {start};"), *link)
            }
            // A block RAM's output has no initial value that synthesis could keep for nothing.
            Item::StartsAtZero(net) => {
                let set = format!("initial {} = {};", net.name, Expr::number(0, net.bits));
                ["`ifndef SYNTHESIS".into(), set, "`endif".into()]
                    .into_iter()
                    .for_each(|line| self.plain(line, None));
            }
            Item::Wire(net, None, link) => self.line(format!("wire {net};"), *link),
            Item::Wire(net, Some(value), link) => {
                self.line(format!("wire {net} = {value};"), *link)
            }
            Item::Assign(name, value, link) => {
                self.line(format!("assign {name} = {value};"), *link)
            }
            Item::Mux { net, arms, may_overlap } => self.mux(net, arms, *may_overlap),
            Item::Any(name, terms) => self.spread(
                name,
                terms.iter().map(|(term, link)| (Nested(term).to_string(), *link)).collect(),
                " ||",
            ),
            Item::Clocked(body) => {
                self.plain("always @(posedge ap_clk) begin".into(), None);
                self.nested(1, |printer| printer.statements(body));
                self.plain("end".into(), None);
            }
            Item::Instance { module, parameters, name, connections, link } => {
                let parameters: Vec<_> =
                    parameters.iter().map(|(name, value)| format!(".{name}({value})")).collect();
                let parameters = if parameters.is_empty() {
                    String::new()
                } else {
                    format!(" #({})", parameters.join(", "))
                };
                self.line(format!("{module}{parameters} {name} ("), *link);
                let column =
                    connections.iter().map(|connection| connection.0.len()).max().unwrap_or(0);
                for (index, (port, to)) in connections.iter().enumerate() {
                    let comma = if index + 1 < connections.len() { "," } else { "" };
                    self.nested(1, |printer| {
                        printer.plain(format!(".{port:column$} ({to}){comma}"), Some(*link))
                    });
                }
                self.plain(");".into(), Some(*link));
            }
            Item::Memory(memory) => self.memory(memory),
        }
    }

    fn mux(&mut self, net: &Net, arms: &[Arm], may_overlap: bool) {
        let is_chain = is_chain(arms, may_overlap);
        let term = |(index, Arm { when, value, link }): (usize, &Arm)| match is_chain {
            true if index + 1 == arms.len() => (Nested(value).to_string(), *link),
            true => (format!("{} ? {}", Nested(when), Nested(value)), *link),
            false => {
                (format!("({} & {})", Nested(&when.clone().copies(net.bits)), Nested(value)), *link)
            }
        };
        self.spread(
            &net.name,
            arms.iter().enumerate().map(term).collect(),
            if is_chain { " :" } else { " |" },
        );
    }

    /// An assignment with a line for each term.
    fn spread(&mut self, name: &str, terms: Vec<(String, Link)>, between: &str) {
        if let [(only, link)] = &terms[..] {
            let bare = only
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'))
                .filter(|inner| !inner.contains('('));
            return self.line(format!("assign {name} = {};", bare.unwrap_or(only)), *link);
        }
        self.plain(format!("assign {name} ="), None);
        for (index, (term, link)) in terms.iter().enumerate() {
            self.nested(1, |printer| {
                printer.line(
                    format!("{term}{}", if index + 1 < terms.len() { between } else { ";" }),
                    *link,
                )
            });
        }
    }

    fn statements(&mut self, body: &[Statement]) {
        for statement in body {
            match statement {
                Statement::Set(target, value, link) => {
                    self.line(format!("{target} <= {value};"), *link)
                }
                Statement::When(branches) => {
                    if let [(Expr::HIGH, only)] = &branches[..] {
                        self.statements(only);
                    } else if let [(condition, only)] = &branches[..]
                        && let [Statement::Set(target, value, link)] = &only[..]
                    {
                        self.line(format!("if ({condition}) {target} <= {value};"), *link);
                    } else {
                        for (index, (condition, inner)) in branches.iter().enumerate() {
                            let test = if *condition == Expr::HIGH {
                                String::new()
                            } else {
                                format!("if ({condition}) ")
                            };
                            self.plain(
                                format!("{}{test}begin", if index > 0 { "end else " } else { "" }),
                                None,
                            );
                            self.nested(1, |printer| printer.statements(inner));
                        }
                        self.plain("end".into(), None);
                    }
                }
            }
        }
    }

    fn memory(&mut self, Memory { copies, words, address_bits, style, image }: &Memory) {
        let mut lines = match *words == 1 << address_bits {
            true => vec![format!("localparam WORDS = {words};")],
            false => vec![
                "`ifdef SYNTHESIS".into(),
                format!("localparam WORDS = {words};"),
                "`else".into(),
                format!(
                    "localparam WORDS = {}; // so that an index out of bounds reads no X",
                    1_u64 << address_bits
                ),
                "`endif".into(),
            ],
        };
        lines.extend(copies.iter().map(|net| format!("(* {style} *) reg {net} [0:WORDS-1];")));
        lines.push(String::new());
        lines.extend(image.is_none().then(|| "`ifndef SYNTHESIS".into()));
        let contents = image.as_deref().unwrap_or_default();
        lines.extend(match image.is_some() && *words > MOST_ROWS_IN_A_BLOCK {
            true => contents_in_pieces(copies, 1 << address_bits, contents),
            false => contents_in_one_block(copies, contents),
        });
        lines.extend(image.is_none().then(|| "`endif".into()));
        lines.into_iter().for_each(|line| self.plain(line, self.links[0]));
    }
}

fn contents_in_one_block(copies: &[Net], image: &[Bits]) -> Vec<String> {
    let zeros = format!(
        "    for (row = 0; row < WORDS; row = row + 1) {}",
        set_row(copies, "row", &Bits::ZERO)
    );
    let given = image.iter().enumerate().filter(|(_, word)| !word.is_zero());
    let given = given.map(|(row, word)| format!("    {}", set_row(copies, row, word)));
    ["integer row;".into(), "initial begin".into(), zeros]
        .into_iter()
        .chain(given)
        .chain(["end".into()])
        .collect()
}

/// `initial` blocks run in no fixed order, so no two of them set the same row.
fn contents_in_pieces(copies: &[Net], rows: usize, image: &[Bits]) -> Vec<String> {
    let step = (rows / MOST_PIECES).max(FEWEST_ROWS_IN_A_PIECE);
    let (mut lines, mut zeros_from) = (Vec::new(), 0);
    let zeros = |from: usize, to: &str| {
        [
            format!(
                "generate for (first = {from}; first < {to}; first = first + {step}) begin : zeros_from_{from}"
            ),
            "    integer row;".into(),
            format!(
                "    initial for (row = first; row < first + {step} && row < {to}; row = row + 1)"
            ),
            format!("        {}", set_row(copies, "row", &Bits::ZERO)),
            "end endgenerate".into(),
        ]
    };
    lines.push("genvar first;".into());
    for (first, piece) in (0..).step_by(step).zip(image.chunks(step)) {
        if piece.iter().any(|word| !word.is_zero()) {
            lines.extend(
                (zeros_from < first)
                    .then(|| zeros(zeros_from, &first.to_string()))
                    .into_iter()
                    .flatten(),
            );
            lines.push("initial begin".into());
            lines.extend(
                (first..)
                    .zip(piece)
                    .map(|(row, word)| format!("    {}", set_row(copies, row, word))),
            );
            lines.push("end".into());
            zeros_from = first + piece.len();
        }
    }
    lines.extend((zeros_from < rows).then(|| zeros(zeros_from, "WORDS")).into_iter().flatten());
    lines
}

fn set_row(copies: &[Net], row: impl Display, word: &Bits) -> String {
    let number = |net: &Net| Expr::Number { value: word.clone(), bits: net.bits };
    let set = |net: &Net| format!("{}[{row}] = {};", net.name, number(net));
    match copies {
        [only] => set(only),
        _ => format!("begin {} end", Vec::from_iter(copies.iter().map(set)).join(" ")),
    }
}

fn range(bits: u32) -> String {
    if bits == 1 { String::new() } else { format!("[{}:0] ", bits - 1) }
}

impl Display for Net {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:7}{}", range(self.bits), self.name)
    }
}

/// In parentheses, unless it binds tighter than any operator.
struct Nested<'a>(&'a Expr);

impl Display for Nested<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if matches!(self.0, Expr::Chain(..) | Expr::Choice(_)) {
            write!(out, "({})", self.0)
        } else {
            self.0.fmt(out)
        }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number { value, bits: 1 } => write!(out, "1'b{value}"),
            Self::Number { value, bits } if matches!(value.narrow(), Some(..10_000)) => {
                write!(out, "{bits}'d{value}")
            }
            Self::Number { value, bits } => write!(out, "{bits}'h{value:x}"),
            Self::Name(name) => out.write_str(name),
            Self::Slice { name, low, bits: 1 } => write!(out, "{name}[{low}]"),
            Self::Slice { name, low, bits } => write!(out, "{name}[{}:{low}]", low + bits - 1),
            Self::Join(parts) => {
                write!(
                    out,
                    "{{{}}}",
                    parts.iter().rev().map(Self::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Copies(count, part) => write!(out, "{{{count}{{{part}}}}}"),
            Self::Unary(operator, operand) => write!(out, "{operator}{}", Nested(operand)),
            Self::Chain(operator, terms) => out.write_str(
                &terms
                    .iter()
                    .map(|term| Nested(term).to_string())
                    .collect::<Vec<_>>()
                    .join(&format!(" {operator} ")),
            ),
            Self::Signed(operand) => write!(out, "$signed({operand})"),
            Self::Choice(parts) => {
                write!(out, "{} ? {} : {}", Nested(&parts[0]), Nested(&parts[1]), Nested(&parts[2]))
            }
        }
    }
}
