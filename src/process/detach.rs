//! Going on in the background, once the run is known to have started well.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::path::Path;

use rustix::process::{Pid, WaitOptions, setsid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

/// What [`detach`] returns in each of its two processes.
pub enum Side {
    /// The process that the user started. It should exit with this code.
    Foreground(u8),
    /// Its copy, which does the work and still has the user's terminal.
    Background(Tether),
}

/// Keeps the foreground process waiting.
pub struct Tether(PipeWriter);

/// Splits the program in two. The foreground half returns once the background half has let go, or
/// has exited, so the user sees every early error and its exit code.
///
/// # Safety
///
/// No other thread may have been started.
pub unsafe fn detach() -> io::Result<Side> {
    let (mut news, tether) = io::pipe()?;
    // SAFETY: with one thread, the child's copy of memory holds no lock.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    let Some(child) = Pid::from_raw(child) else { return Ok(Side::Background(Tether(tether))) };
    drop(tether);
    if news.read_exact(&mut [0]).is_ok() {
        return Ok(Side::Foreground(0));
    }
    let code =
        waitpid(Some(child), WaitOptions::empty())?.and_then(|(_, status)| status.exit_status());
    Ok(Side::Foreground(code.map_or(1, |code| code as u8)))
}

impl Tether {
    /// Leaves the terminal and its session, appends all further output to `log`, and lets the
    /// foreground process exit.
    pub fn let_go(mut self, log: &Path) -> io::Result<()> {
        let log = File::options().create(true).append(true).open(log)?;
        setsid()?;
        dup2_stdin(File::open("/dev/null")?)?;
        dup2_stdout(&log)?;
        dup2_stderr(&log)?;
        self.0.write_all(&[0])
    }
}
