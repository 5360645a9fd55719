//! The one table of commands. The key map, the `?` help, the hint line and the table in
//! `docs/explorer.md` all read it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::layout::PaneId;
use crate::views::document::{Document, Line, Role};
use crate::views::text::fitted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Back,
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Row(Direction),
    Sideways(Direction),
    Page(Direction),
    End(Direction),
    Match(Direction),
    Search,
    GoTo,
    Follow,
    ComeBack,
    Focus(PaneId),
    NextPane(Direction),
    Zoom,
    Hide,
    Pair,
    ResetLayout,
    DatapathMode,
    Unfold,
    CallSite,
    Unoptimised,
    Pass(Direction),
    Fate,
    Why,
    Explain,
    Memory,
    Area,
    LoopTables,
    Output,
    BuildLog,
    Cycle(Direction),
    Iteration(Direction),
    Stall,
    GoToCycle,
    Play,
    TimeZoom(Direction),
    Contents,
    Bench,
    Call(Direction),
    Width(Direction),
    LoopWidth(Direction),
    Sweep,
    Vary,
    Tune,
    Top,
    Device,
    Clock,
    Arguments,
    Flags,
    Revert,
    History,
    Baseline,
    Compare,
    Preview,
    Write,
    Undo,
    Edit,
    Theme,
    Lessons,
    Lesson(Direction),
    LessonText,
    ExportSvg,
    ExportHtml,
    Help,
    Cancel,
    Suspend,
    Quit,
}

/// One command, or several that read as one: each with its keys, separated by spaces.
pub struct Entry {
    pub bindings: &'static [(&'static str, Command)],
    /// For the hint line.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn entry(
    bindings: &'static [(&'static str, Command)],
    hint: &'static str,
    help: &'static str,
) -> Entry {
    Entry { bindings, hint, help }
}

#[rustfmt::skip]
pub const TABLE: [(&str, &[Entry]); 6] = {
    use Command::*;
    use Direction::*;
    use PaneId::*;
    [
        ("Getting about", &[
            entry(&[("j Down", Row(Forward)), ("k Up", Row(Back))], "move", "Move down, up"),
            entry(&[("h Left", Sideways(Back)), ("l Right", Sideways(Forward))], "scroll", "Scroll left, right"),
            entry(&[("PgDn ^d", Page(Forward)), ("PgUp ^u", Page(Back))], "page", "Move a page down, up"),
            entry(&[("g Home", End(Back)), ("G End", End(Forward))], "ends", "Go to the first line, the last"),
            entry(&[("n", Match(Forward)), ("N", Match(Back))], "next", "Step through links, hits or choices"),
            entry(&[("/", Search)], "search", "Search this pane"),
            entry(&[("f", GoTo)], "find", "Find a function, loop, buffer or file"),
            entry(&[("Enter", Follow)], "follow", "Follow a call, or take a choice"),
            entry(&[("Backspace ^o", ComeBack)], "back", "Come back"),
        ]),
        ("Panes", &[
            entry(
                &[("1", Focus(Source)), ("2", Focus(Ir)), ("3", Focus(Datapath)), ("4", Focus(Verilog)), ("5", Focus(Timeline))],
                "panes", "Go to a pane",
            ),
            entry(&[("Tab", NextPane(Forward)), ("BackTab", NextPane(Back))], "pane", "Go to the next pane, the one before"),
            entry(&[("z", Zoom)], "zoom", "Give this pane the whole screen"),
            entry(&[("x", Hide)], "hide", "Hide this pane"),
            entry(&[("p", Pair)], "pair", "Put another pane beside this one"),
            entry(&[("0", ResetLayout)], "all panes", "Show all panes again"),
            entry(&[("v", DatapathMode)], "graph", "Datapath as bars, graph or states"),
            entry(&[("o", Unfold)], "unfold", "Open or fold copies, lanes and control"),
            entry(&[("c", CallSite)], "call site", "Pick the call that the IR follows"),
            entry(&[("I", Unoptimised)], "before LLVM", "Show the IR before optimisation"),
            entry(&[("P", Pass(Forward)), ("^p", Pass(Back))], "passes", "Step the IR through the passes, or back"),
        ]),
        ("Asking", &[
            entry(&[("w", Why)], "why", "Why this memory space, or this II?"),
            entry(&[("W", Fate)], "which pass", "Which pass removed or unrolled this?"),
            entry(&[("i", Explain)], "what is this", "What is this?"),
            entry(&[("m", Memory)], "memory", "All buffers, and the part's RAM"),
            entry(&[("a", Area)], "area", "Area and the critical path"),
            entry(&[("t", LoopTables)], "tables", "A loop's summary, waits and pressure"),
            entry(&[("O", Output)], "output", "What printf or the test bench printed"),
            entry(&[("C", BuildLog)], "log", "The clang commands and the build log"),
            entry(&[("H", History)], "history", "The builds so far"),
            entry(&[("B", Baseline)], "baseline", "Pin this build or sweep row as baseline"),
            entry(&[("|", Compare)], "side by side", "Show the baseline beside this build"),
        ]),
        ("Time", &[
            entry(&[(".", Cycle(Forward)), (",", Cycle(Back))], "step", "Step a cycle forward, back"),
            entry(&[("]", Iteration(Forward)), ("[", Iteration(Back))], "iteration", "Go to the next iteration, or back"),
            entry(&[("s", Stall)], "stall", "Go to the next stall"),
            entry(&[("@", GoToCycle)], "cycle", "Go to a cycle by its number"),
            entry(&[("Space", Play)], "play", "Play or pause"),
            entry(&[("<", TimeZoom(Back)), (">", TimeZoom(Forward))], "zoom time", "Zoom the timeline out, in"),
            entry(&[("b", Contents)], "buffers", "What the on-chip buffers hold now"),
            entry(&[("r", Bench)], "bench", "Test bench on or off; run a host again"),
            entry(&[("M", Call(Forward)), ("Y", Call(Back))], "call", "Next call or launch, the one before"),
        ]),
        ("Trying things", &[
            entry(&[("+ =", Width(Forward)), ("-", Width(Back))], "width", "Double, halve the vector width"),
            entry(&[("}", LoopWidth(Forward)), ("{", LoopWidth(Back))], "loop width", "The same for this loop alone"),
            entry(&[("S", Sweep)], "sweep", "Sweep the widths"),
            entry(&[("V", Vary)], "vary", "Sweep a macro, the clock or the device"),
            entry(&[("*", Tune)], "tune", "Search for the fastest design that fits"),
            entry(&[("F", Top)], "top", "Pick the top function"),
            entry(&[("D", Device)], "device", "Pick the device"),
            entry(&[("K", Clock)], "clock", "Set the clock"),
            entry(&[("A", Arguments)], "argument", "Set an argument's value"),
            entry(&[(":", Flags)], "flags", "Set any flags of the command line"),
            entry(&[("R", Revert)], "revert", "Drop what was set in here, and rebuild"),
            entry(&[("d", Preview)], "diff", "Show a remedy as a diff of the file"),
            entry(&[("y", Write)], "write", "Write that diff into the file"),
            entry(&[("U", Undo)], "undo", "Take back what was written"),
            entry(&[("e", Edit)], "edit", "Open $EDITOR at this line"),
        ]),
        ("The explorer", &[
            entry(&[("L", Lessons)], "lessons", "List the tour's lessons"),
            entry(&[(")", Lesson(Forward)), ("(", Lesson(Back))], "lesson", "Open the next lesson, the one before"),
            entry(&[("u", LessonText)], "text", "Hide or show the lesson's text"),
            entry(&[("T", Theme)], "theme", "Switch to the next theme"),
            entry(&[("E", ExportSvg)], "SVG", "Save the screen as SVG"),
            entry(&[("X", ExportHtml)], "HTML", "Save the design as a linked HTML page"),
            entry(&[("?", Help)], "keys", "List the keys"),
            entry(&[("Esc", Cancel)], "close", "Close a panel, leave a mode, or cancel"),
            entry(&[("^z", Suspend)], "suspend", "Suspend"),
            entry(&[("q ^c", Quit)], "quit", "Quit"),
        ]),
    ]
};

/// What the panes' marks and short words mean.
const MARKS: [(&str, &str); 12] = [
    ("█ ▌", "The cursor, and a row that matches it"),
    ("↓5 more", "Matches out of view"),
    ("+", "A line that the last save changed"),
    ("▶", "At work in the cycle you stepped to"),
    ("⇉", "A DDR access that is part of a burst"),
    ("!", "On the path that limits the clock"),
    ("↻", "On the recurrence that sets the II"),
    ("II 2", "An iteration starts every 2 cycles"),
    ("256 cy", "What the loop took in the simulation"),
    ("×4", "Four lanes, or four copies by unrolling"),
    ("[3,1]", "Iteration 3, operation 1"),
    ("stale", "The design before the save that failed"),
];

const NAMED_KEYS: [(&str, KeyCode); 14] = [
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("Enter", KeyCode::Enter),
    ("Backspace", KeyCode::Backspace),
    ("Tab", KeyCode::Tab),
    ("BackTab", KeyCode::BackTab),
    ("Esc", KeyCode::Esc),
    ("Space", KeyCode::Char(' ')),
];

const KEYS_WIDTH: usize = 17;
const HELP_WIDTH: usize = 40;

impl Direction {
    pub fn step(self, from: usize, by: usize) -> usize {
        match self {
            Self::Back => from.saturating_sub(by),
            Self::Forward => from.saturating_add(by),
        }
    }

    /// The next of `count` places that stand in a ring.
    pub fn around(self, from: usize, count: usize) -> usize {
        (from + if self == Self::Forward { 1 } else { count - 1 }) % count
    }
}

impl Entry {
    /// Each command's keys in turn.
    pub fn keys(&self) -> Vec<&'static str> {
        self.bindings.iter().flat_map(|(keys, _)| keys.split(' ')).collect()
    }
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    TABLE.iter().flat_map(|(_, entries)| *entries)
}

/// A character, a name such as `Enter`, or `^` and a letter for that letter with Ctrl.
fn key_named(name: &str) -> Option<KeyEvent> {
    match name.chars().collect::<Vec<_>>()[..] {
        [only] => Some(KeyCode::Char(only).into()),
        ['^', letter] => Some(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL)),
        _ => NAMED_KEYS.iter().find(|(known, _)| *known == name).map(|&(_, code)| code.into()),
    }
}

/// Keys as a script writes them: characters, and names in angle brackets, as in `/sum<Enter>w`.
pub fn parse_keys(mut script: &str) -> Vec<KeyEvent> {
    let mut keys = Vec::new();
    while let Some(first) = script.chars().next() {
        let bracketed = script.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        let named = bracketed
            .filter(|(name, _)| name.len() > 1)
            .and_then(|(name, rest)| Some((key_named(name)?, rest)));
        let (key, rest) =
            named.unwrap_or((KeyCode::Char(first).into(), &script[first.len_utf8()..]));
        keys.push(key);
        script = rest;
    }
    keys
}

pub fn bound_to(key: KeyEvent) -> Option<Command> {
    let control = |key: KeyEvent| key.modifiers.contains(KeyModifiers::CONTROL);
    let is_it = |name| {
        key_named(name)
            .is_some_and(|known| known.code == key.code && control(known) == control(key))
    };
    let mut bindings = entries().flat_map(|entry| entry.bindings);
    bindings.find(|(keys, _)| keys.split(' ').any(is_it)).map(|&(_, command)| command)
}

/// The keys and the word that the hint line shows for a command.
pub fn hint(command: Command) -> (String, &'static str) {
    let entry = entries().find(|entry| entry.bindings.iter().any(|&(_, bound)| bound == command));
    let firsts = entry
        .iter()
        .flat_map(|entry| entry.bindings)
        .filter_map(|(keys, _)| keys.split(' ').next());
    let keys = match firsts.collect::<Vec<_>>()[..] {
        [first, _, .., last] => format!("{first}-{last}"),
        ref few => few.join(" "),
    };
    (keys, entry.map_or("", |entry| entry.hint))
}

fn keys_column(keys: &str) -> String {
    format!("{keys:>width$}  ", width = KEYS_WIDTH - 2)
}

/// The table in as many columns as fit `width`.
pub fn help(width: usize) -> Document {
    let columns = ((width + 1) / (KEYS_WIDTH + HELP_WIDTH)).clamp(1, 3);
    let mut lines = Vec::new();
    for groups in TABLE.chunks(columns) {
        let heading = |line: Line, (name, _): &(&str, _)| {
            line.with(keys_column("") + &fitted(name, HELP_WIDTH), Role::Heading)
        };
        lines.push(groups.iter().fold(Line::default(), heading));
        for row in 0..=groups.iter().map(|(_, entries)| entries.len()).max().unwrap_or(0) {
            lines.push(groups.iter().fold(Line::default(), |line, (_, entries)| {
                let (keys, help) = entries
                    .get(row)
                    .map(|entry| (entry.keys().join(" "), entry.help))
                    .unwrap_or_default();
                line.with(keys_column(&keys), Role::Key).with(fitted(help, HELP_WIDTH), Role::Plain)
            }));
        }
    }
    lines.push(Line::new(keys_column("") + "Marks", Role::Heading));
    for marks in MARKS.chunks(columns) {
        lines.push(marks.iter().fold(Line::default(), |line, (mark, meaning)| {
            line.with(keys_column(mark), Role::Strong)
                .with(fitted(meaning, HELP_WIDTH), Role::Plain)
        }));
    }
    Document::new("^ is Ctrl · a click moves the cursor, and the wheel scrolls", lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_reaches_its_own_command() {
        for &(keys, command) in entries().flat_map(|entry| entry.bindings) {
            for name in keys.split(' ') {
                assert_eq!(bound_to(key_named(name).unwrap()), Some(command), "{name}");
            }
        }
    }

    #[test]
    fn the_manual_has_the_table() {
        let mut table = String::from("| | Keys | |\n|---|---|---|\n");
        for (group, entries) in TABLE {
            for (index, entry) in entries.iter().enumerate() {
                let group = if index == 0 { format!("**{group}** ") } else { String::new() };
                table += &format!(
                    "| {group}| `{}` | {} |\n",
                    entry.keys().join("` `").replace('|', "\\|"),
                    entry.help
                );
            }
        }
        let marks = MARKS.map(|(mark, meaning)| format!("| `{mark}` | {meaning} |\n")).concat();
        for table in [table, marks] {
            assert!(
                include_str!("../../docs/explorer.md").contains(&table),
                "docs/explorer.md should have:\n{table}"
            );
        }
    }
}
