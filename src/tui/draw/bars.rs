//! What surrounds the panes: the header with the design's figures, the tabs, the lesson, the status
//! line and the hints.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Piece, cells, frame, styled, write, write_right};
use crate::explain::bench::verdict;
use crate::explain::inputs::in_brief;
use crate::explain::progress::so_far;
use crate::explain::targets::standings;
use crate::sim::trace::{Ending, Progress};
use crate::tui::command::{self, Command, Direction};
use crate::tui::explorer::{Activity, Explorer};
use crate::tui::pane::FRAME_WIDTH;
use crate::tui::theme::{Element, Theme};
use crate::views::document::{Line, Role, Span, width_of};
use crate::views::history::{Record, change};
use crate::views::targets;
use crate::views::text::{grouped, harmless, nanoseconds};

pub(super) fn paint(explorer: &Explorer, screen: &mut Buffer) {
    paint_header(explorer, screen);
    paint_tabs(explorer, screen);
    paint_lesson(explorer, screen);
    paint_status(explorer, screen);
}

/// Such as `scale.c › scale`.
pub fn subject(explorer: &Explorer) -> Line {
    let file = explorer.options.files.first().and_then(|path| path.file_name()).unwrap_or_default();
    let line = Line::new(file.to_string_lossy(), Role::Plain);
    match explorer.design() {
        Some(design) => {
            line.with(" › ", Role::Muted).with(&design.translation.top_name, Role::Strong)
        }
        None => line,
    }
}

/// Such as `xc7z020 · 10 ns · width 1`, with whatever is being tried from inside.
pub fn target(explorer: &Explorer) -> Line {
    let (options, settled) = (&explorer.options, &explorer.settings.options);
    let device =
        std::path::Path::new(&options.device).file_stem().unwrap_or_default().to_string_lossy();
    let role = |is_changed| if is_changed { Role::Key } else { Role::Muted };
    let own_widths: String =
        options.loop_widths.iter().map(|(name, width)| format!(", {name}: {width}")).collect();
    let rest = crate::options::Options {
        device: settled.device.clone(),
        clock_ps: settled.clock_ps,
        width: settled.width,
        runs_bench: settled.runs_bench,
        loop_widths: settled.loop_widths.clone(),
        ..options.clone()
    };
    // The worker has chosen them by the time that there is a run.
    let simulated =
        explorer.design().filter(|_| explorer.builds.run.is_some() && !options.runs_bench);
    let inputs = simulated.map(|design| in_brief(&design)).unwrap_or_default();
    Line::new(device, role(options.device != settled.device))
        .with(" · ", Role::Muted)
        .with(nanoseconds(options.clock_ps), role(options.clock_ps != settled.clock_ps))
        .with(" · ", Role::Muted)
        .with(
            format!("width {}{own_widths}", options.width),
            role(options.width != settled.width || !own_widths.is_empty()),
        )
        .with(if inputs.is_empty() { inputs } else { format!(" · {inputs}") }, Role::Muted)
        .with(if rest == *settled { "" } else { " · trial (R reverts)" }, Role::Key)
}

/// The design's figures, each with its change, the most telling first.
pub fn figures(explorer: &Explorer) -> Vec<Line> {
    let Some(now) = explorer.builds.history.last() else { return Vec::new() };
    let before = explorer.builds.compared_with();
    let figure = |name: &str, of: fn(&Record) -> Option<u64>| {
        let value = of(now)?;
        let mut line = match name {
            "cycles" => Line::new(grouped(value), Role::Strong).with(" cycles", Role::Muted),
            _ => Line::new(format!("{name} "), Role::Muted).with(grouped(value), Role::Strong),
        };
        line.spans.extend(before.and_then(of).and_then(|before| change(before, value)));
        Some(line)
    };
    let endless = explorer.builds.run.as_ref().filter(|run| run.ending == Ending::Limit);
    let stuck = explorer.builds.run.as_ref().filter(|run| run.deadlock().is_some());
    let bench = explorer.builds.run.as_ref().and_then(|run| run.bench.as_ref());
    let verdict = bench.map(|(series, call)| {
        let role = if series.outcome.failure.is_none() { Role::Good } else { Role::Error };
        Line::new(verdict(series), role)
            .with(format!(" call {} of {}", call.number, grouped(series.calls)), Role::Muted)
    });
    let standings = explorer.design().map(|it| standings(&it, explorer.builds.run.as_deref()));
    let figures = [
        verdict.or(explorer.builds.bench_is_broken.then(|| Line::new("FAIL", Role::Error))),
        explorer.host.place().map(|place| Line::new(place, Role::Muted)),
        endless.map(|run| Line::new(format!("over {} cycles", grouped(run.cycles)), Role::Warning)),
        stuck.map(|run| {
            Line::new(format!("deadlock after {} cycles", grouped(run.cycles)), Role::Error)
        }),
        figure("cycles", |record| record.cycles),
        targets::in_brief(&standings.unwrap_or_default()),
        figure("interval", |record| record.interval),
        figure("II", |record| record.ii.map(u64::from)),
        figure("LUT", |record| Some(record.area.lut.into())),
        figure("FF", |record| Some(record.area.ff.into())),
        figure("DSP", |record| Some(record.area.dsp.into())),
        figure("BRAM", |record| Some(record.area.bram18.into())),
        figure("URAM", |record| Some(record.area.uram.into())).filter(|_| now.area.uram > 0),
        explorer.builds.baseline_name().map(|name| Line::new(format!("against {name}"), Role::Key)),
    ];
    figures.into_iter().flatten().collect()
}

fn paint_header(explorer: &Explorer, screen: &mut Buffer) {
    let (area, theme) = (explorer.frame.header, &explorer.theme);
    screen.set_style(area, theme.style(Element::Bar));
    let gap = |cells: usize| Span::new(" ".repeat(cells), Role::Plain);
    let mut left = [vec![gap(1)], subject(explorer).spans].concat();
    let mut target = [vec![gap(3)], target(explorer).spans].concat();
    let mut figures: Vec<_> =
        figures(explorer).into_iter().map(|line| [vec![gap(2)], line.spans].concat()).collect();
    let badge = [(" gatelens ".into(), theme.style(Element::Badge))];
    let spare = |target: &[Span], figures: &[Vec<Span>]| {
        usize::from(area.width)
            .checked_sub(width_of(&left) + width_of(target) + width_of(&figures.concat()) + 1)
    };
    let has_badge = spare(&target, &figures).is_some_and(|spare| spare >= cells(&badge).into());
    // When room is short, what has changed stays longest, and the first figure always.
    let is_news = |spans: &[Span]| {
        spans.iter().any(|span| {
            span.width() > 0 && matches!(span.role, Role::Good | Role::Error | Role::Key)
        })
    };
    while spare(&target, &figures).is_none() && figures.len() > 1 {
        match (1..figures.len()).rfind(|&index| !is_news(&figures[index])) {
            Some(index) => drop(figures.remove(index)),
            None if !target.is_empty() && !is_news(&target) => target.clear(),
            None => drop(figures.pop()),
        }
    }
    left.extend(target);
    let rest = if has_badge { write(screen, area, &badge, 0) } else { area };
    let rest =
        write_right(screen, rest, &styled(theme, &[figures.concat(), vec![gap(1)]].concat()));
    write(screen, rest, &styled(theme, &left), 0);
}

fn paint_tabs(explorer: &Explorer, screen: &mut Buffer) {
    for (id, text, area) in explorer.frame.tabs() {
        let element = match explorer.frame.panes.contains(&id) {
            true if id == explorer.arrangement.current() => Element::Badge,
            true => Element::Match,
            false => Element::Muted,
        };
        let pieces = match explorer.pane(id).matches.len() {
            matches @ 1.. if element == Element::Muted => {
                let count = if matches > 99 { "·99+".into() } else { format!("·{matches}") };
                vec![
                    (text.trim_end().into(), explorer.theme.style(element)),
                    (count, explorer.theme.style(Element::Strong)),
                ]
            }
            _ => vec![(text, explorer.theme.style(element))],
        };
        write(screen, Rect { width: cells(&pieces), ..area }, &pieces, 0);
    }
}

fn paint_lesson(explorer: &Explorer, screen: &mut Buffer) {
    let (area, theme) = (explorer.frame.lesson, &explorer.theme);
    let Some(lesson) = explorer.banner().filter(|_| !area.is_empty()) else { return };
    let title = [(format!(" {} ", lesson.title), theme.style(Element::Strong))];
    let commands = match explorer.compared() {
        Some(_) => [Command::Baseline, Command::ExportHtml, Command::Cancel],
        None => [Command::Lesson(Direction::Forward), Command::Lessons, Command::LessonText],
    };
    let inside = frame(
        screen,
        area,
        theme.style(Element::Border),
        &title,
        &hints(theme, &commands, area.width),
    );
    let lines = lesson
        .lines
        .iter()
        .flat_map(|line| line.wrapped(area.width.saturating_sub(FRAME_WIDTH).into()));
    for (line, row) in lines.zip(inside.rows()) {
        write(
            screen,
            row,
            &styled(theme, &[vec![Span::new(" ", Role::Plain)], line.margin, line.spans].concat()),
            0,
        );
    }
}

/// As many as fit.
fn hints(theme: &Theme, commands: &[Command], room: u16) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for &command in commands {
        let (keys, word) = command::hint(command);
        let hint = [
            (format!(" {keys}"), theme.style(Element::Key)),
            (format!(" {word} "), theme.style(Element::Muted)),
        ];
        if cells(&pieces) + cells(&hint) <= room {
            pieces.extend(hint);
        }
    }
    pieces
}

fn paint_status(explorer: &Explorer, screen: &mut Buffer) {
    let (area, theme) = (explorer.frame.status, &explorer.theme);
    screen.set_style(area, theme.style(Element::Bar));
    let mut rest = write_right(screen, area, &styled(theme, &progress(explorer).spans));
    if let Some(prompt) = &explorer.prompt {
        let (label, example) = prompt.labels();
        rest = write(
            screen,
            rest,
            &[(format!(" {label} "), theme.style(Element::Badge)), (" ".into(), Style::new())],
            0,
        );
        let typed = [
            (harmless(prompt.text.clone()), Style::new()),
            ("█".into(), theme.style(Element::Focus)),
        ];
        rest = write(screen, rest, &typed, cells(&typed).saturating_sub(rest.width).into());
        write(
            screen,
            rest,
            &[(
                if prompt.text.is_empty() { example } else { "" }.into(),
                theme.style(Element::Muted),
            )],
            0,
        );
        return;
    }
    let moment = || explorer.clock.moment.as_ref().map(|moment| moment.summary.clone());
    let text = explorer
        .message
        .clone()
        .or_else(|| explorer.error())
        .or_else(moment)
        .or_else(|| explorer.describe_selection());
    let text = text
        .map(|line| [vec![Span::new(" ", Role::Plain)], line.unquoted().spans].concat())
        .unwrap_or_default();
    rest = write(screen, rest, &styled(theme, &text), 0);
    if explorer.frame.hints.is_empty() {
        write_right(screen, rest, &hints(theme, &explorer.hints(), rest.width));
    } else {
        let own: Rect = explorer.frame.hints;
        write(screen, own, &hints(theme, &explorer.hints(), own.width), 0);
    }
}

fn progress(explorer: &Explorer) -> Line {
    let builds = &explorer.builds;
    let work = match (builds.activity, explorer.trial_progress()) {
        (Activity::RunningHost, _) => " the host program runs… Esc stops it ".into(),
        (Activity::Compiling, _) => " compiling… ".into(),
        (Activity::Simulating(Progress { cycles: 0, .. }), _) => " simulating… ".into(),
        (Activity::Simulating(now), _) => format!(" {}… Esc cancels ", so_far(now)),
        (Activity::Idle, Some((done, all))) => format!(" trying {} of {all}… ", done + 1),
        _ if explorer.is_tuning() => " tuning… Esc stops ".into(),
        _ if explorer.passes.are_awaited() => " replaying the passes… ".into(),
        (Activity::Idle, None) => String::new(),
    };
    let line = Line::new(work, Role::Warning);
    match (builds.number, explorer.failure()) {
        (0, _) => line,
        (number, Some(_)) => line.with(format!(" build {number} failed "), Role::Error),
        (number, None) => {
            line.with(format!(" build {number} · {} ms ", builds.took.as_millis()), Role::Muted)
        }
    }
}
