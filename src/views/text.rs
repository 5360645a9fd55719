//! Text as the views need it: harmless, wrapped, aligned in tables, with figures written one way.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::document::{Line, Role, Span, width_of};
use crate::directive::Space;
pub use crate::figures::grouped;

const TAB_STOP: usize = 4;

/// Expands tabs and shows control characters as their pictures (`␛`), so that no text can command a
/// terminal.
pub fn harmless(text: String) -> String {
    // The bidirectional overrides would reorder the rest of a terminal's row.
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // XML forbids U+FFFE and U+FFFF, and HTML all of Unicode's noncharacters.
    let is_noncharacter =
        |c: char| matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe;
    let commands = |c: char| c.is_control() || reorders(c) || is_noncharacter(c);
    if !text.contains(commands) {
        return text;
    }
    let mut clean = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => clean.push_str(&" ".repeat(TAB_STOP - clean.width() % TAB_STOP)),
            '\0'..' ' => clean.extend(char::from_u32(0x2400 + u32::from(c))),
            _ if commands(c) => clean.push(char::REPLACEMENT_CHARACTER),
            _ => clean.push(c),
        }
    }
    clean
}

/// Prose in which `code` stands between backticks, and a [key] in square brackets.
pub fn marked_up(text: &str) -> Line {
    let mut line = Line { is_prose: true, ..Line::default() };
    for (index, piece) in text.split('`').enumerate() {
        if index % 2 == 1 {
            line = line.with(piece, Role::Strong);
            continue;
        }
        let mut rest = piece;
        // A key is at least one character, so that `[]]` is the key `]`.
        while let Some((before, after)) = rest.split_once('[')
            && let Some((end, _)) = after.char_indices().skip(1).find(|&(_, letter)| letter == ']')
        {
            line = line.with(before, Role::Plain).with(&after[..end], Role::Key);
            rest = &after[end + 1..];
        }
        line = line.with(rest, Role::Plain);
    }
    line
}

/// Breaks at spaces. A word longer than `width` keeps a row to itself.
pub fn wrap(spans: &[Span], width: usize) -> Vec<Vec<Span>> {
    let mut rows = Vec::new();
    let (mut row, mut word) = (Vec::new(), Vec::new());
    let mut place = |word: &mut Vec<Span>| {
        let spaces = usize::from(word.last().is_some_and(|span| span.text().ends_with(' ')));
        if !row.is_empty() && width_of(&row) + width_of(word) - spaces > width {
            rows.push(std::mem::take(&mut row));
        }
        row.append(word);
    };
    for span in spans {
        for piece in span.text().split_inclusive(' ') {
            word.push(Span::new(piece, span.role));
            if piece.ends_with(' ') {
                place(&mut word);
            }
        }
    }
    place(&mut word);
    rows.push(row);
    rows
}

/// `text` in exactly `width` cells: padded, or cut with an ellipsis.
pub fn fitted(text: &str, width: usize) -> String {
    let mut kept = text.to_owned();
    if text.width() > width {
        let mut used = 0;
        kept.retain(|c| {
            used += c.width().unwrap_or(0);
            used < width
        });
        kept.extend((width > 0).then_some('…'));
    }
    let padding = " ".repeat(width.saturating_sub(kept.width()));
    kept + &padding
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// Lines up rows whose every span is one cell, under a line of headings, which comes first. Rows
/// keep their links.
pub fn table(columns: &[(&str, Align)], rows: Vec<Line>) -> Vec<Line> {
    let headings = Line::from(
        columns.iter().map(|&(name, _)| Span::new(name, Role::Heading)).collect::<Vec<_>>(),
    );
    let mut lines: Vec<Line> = [headings].into_iter().chain(rows).collect();
    for (index, &(_, align)) in columns.iter().enumerate() {
        let width = lines
            .iter()
            .filter_map(|line| line.spans.get(index))
            .map(Span::width)
            .max()
            .unwrap_or(0);
        for cell in lines.iter_mut().filter_map(|line| line.spans.get_mut(index)) {
            let (text, padding) = (cell.text(), " ".repeat(width - cell.width()));
            let text = if align == Align::Left {
                format!("{text}{padding}  ")
            } else {
                format!("{padding}{text}  ")
            };
            *cell = Span::new(text, cell.role);
        }
    }
    for line in &mut lines {
        line.is_table_row = true;
    }
    lines
}

/// `1 cycle`, `1,024 cycles`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `2.6 ns`, `10 ns`.
pub fn nanoseconds(ps: u32) -> String {
    format!("{} ns", (f64::from(ps) / 10.0).round() / 100.0)
}

/// A bar of `cells` cells at most, to the nearest eighth of a cell, and never invisible unless
/// `share` is 0.
pub fn bar(share: f64, cells: usize) -> String {
    let eighths = ((share.clamp(0.0, 1.0) * (cells * 8) as f64).round() as usize)
        .max(usize::from(share > 0.0));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// A space's name, in the space's colour.
pub fn space_tag(space: Space) -> Span {
    let name = match space {
        Space::Register => "REG",
        Space::Lutram => "LUTRAM",
        Space::Bram => "BRAM",
        Space::Uram => "URAM",
        Space::Rom => "ROM",
        Space::Ddr => "DDR",
        Space::Fifo => "FIFO",
        Space::Removed => "removed",
    };
    Span::new(name, Role::Space(space))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible_text() {
        assert_eq!(harmless("倍\tx\x1b[2J\u{9b}\u{202e}".into()), "倍  x␛[2J\u{fffd}\u{fffd}");
    }

    #[test]
    fn prose_wraps_under_its_margin_and_keeps_words_whole() {
        let line = Line::prose("the buffer ", Role::Plain)
            .with("stage", Role::Strong)
            .with(", again", Role::Plain);
        let rows: Vec<_> =
            line.with_margin("1 ", Role::Muted).wrapped(18).iter().map(Line::to_string).collect();
        assert_eq!(rows, ["1 the buffer", "  stage, again"]);
    }

    #[test]
    fn text_is_fitted_by_display_width() {
        assert_eq!([fitted("倍率倍", 4), fitted("ab", 3), fitted("ab", 0)], ["倍… ", "ab ", ""]);
    }
}
