//! Takes over the terminal, and gives it back: on leaving, on a panic, for an editor and for
//! Ctrl-Z.

use std::io::{self, BufWriter, Stdout};
use std::path::Path;
use std::process::Command;

use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{self, BeginSynchronizedUpdate, EndSynchronizedUpdate};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

/// Large enough for a whole frame to leave in one write.
const FRAME_BYTES: usize = 1 << 18;

pub struct Terminal(ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Terminal {
    pub fn take() -> io::Result<Self> {
        let (owner, report) = (std::thread::current().id(), std::panic::take_hook());
        // A worker's panic is caught and shown as a failed build, so it must print nothing here.
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                leave();
                report(panic);
            }
        }));
        let terminal = Self(blank_screen()?);
        enter()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(|frame| paint(frame.buffer_mut()))?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)
    }

    /// Lends the terminal out for as long as `borrower` runs.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        leave();
        let result = borrower();
        self.0 = blank_screen()?;
        enter()?;
        Ok(result)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // After a panic the hook has done it, and a second time would move the cursor back over the
        // message.
        if !std::thread::panicking() {
            leave();
        }
    }
}

fn blank_screen() -> io::Result<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>> {
    ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
        FRAME_BYTES,
        io::stdout(),
    )))
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        terminal::EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All),
        EnableMouseCapture
    )
}

/// These fail only when the terminal has gone, and then there is nothing to restore.
fn leave() {
    execute!(
        io::stdout(),
        EndSynchronizedUpdate,
        DisableMouseCapture,
        terminal::LeaveAlternateScreen,
        cursor::Show
    )
    .ok();
    terminal::disable_raw_mode().ok();
}

/// Runs the user's editor on a line of a file, and waits for it.
pub fn edit(path: &Path, line: u32) -> Result<(), String> {
    let setting = ["VISUAL", "EDITOR"]
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|set| !set.is_empty());
    let setting = setting.unwrap_or_else(|| "vi".into());
    let failed = |why: String| {
        format!("cannot run the editor `{setting}`: {why}. Set EDITOR to one that you have")
    };
    let path = std::path::absolute(path).map_err(|error| failed(error.to_string()))?;
    let mut command = editor_command(&setting, &path, line)
        .ok_or_else(|| failed("its quotes do not match".into()))?;
    command.status().map(drop).map_err(|error| failed(error.to_string()))
}

fn editor_command(setting: &str, path: &Path, line: u32) -> Option<Command> {
    let words = shlex::split(setting)?;
    let (program, flags) = words.split_first()?;
    let mut command = Command::new(program);
    let mut place = path.as_os_str().to_owned();
    place.push(format!(":{line}"));
    match Path::new(program).file_name()?.to_str()? {
        "code" | "codium" => command.args(flags).arg("--goto").arg(place),
        "subl" | "zed" | "hx" => command.args(flags).arg(place),
        _ => command.args(flags).arg(format!("+{line}")).arg(path),
    };
    Some(command)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// A panic's hook belongs to the whole process, so the test starts itself again for that part,
    /// in a pseudo-terminal.
    #[test]
    fn a_panic_gives_the_terminal_back_before_its_message() {
        const INSIDE: &str = "GATELENS_TEST_IS_IN_A_TERMINAL";
        if std::env::var_os(INSIDE).is_some() {
            let mut terminal = Terminal::take().unwrap();
            terminal.draw(|screen| _ = screen[(0, 0)].set_symbol("§")).unwrap();
            terminal.draw(|_| panic!("the planted fault")).unwrap();
        }
        let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let modes = pair.master.get_termios().unwrap();
        let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_gives_the_terminal_back", "--nocapture"]);
        command.env(INSIDE, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        pair.master.try_clone_reader().unwrap().read_to_end(&mut output).ok();
        assert!(!child.wait().unwrap().success());

        let mut parser = vt100::Parser::new(50.try_into().unwrap(), 80.try_into().unwrap(), 0);
        parser.process(&output);
        let screen = parser.screen();
        assert!(String::from_utf8_lossy(&output).contains('§'), "it never drew");
        assert!(screen.contents().contains("the planted fault"), "{}", screen.contents());
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(pair.master.get_termios().unwrap(), modes);
    }

    #[test]
    fn each_editor_is_told_the_line_in_its_own_way() {
        let arguments = |setting| {
            let command = editor_command(setting, Path::new("/my lab/a.c"), 7).unwrap();
            command.get_args().map(|word| word.to_str().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(arguments("vim"), ["+7", "/my lab/a.c"]);
        assert_eq!(arguments("'/opt/VS Code/code' -w"), ["-w", "--goto", "/my lab/a.c:7"]);
    }
}
