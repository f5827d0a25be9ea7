//! Starts a copy of the program for each errand, and keeps account of the server's total.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard};

use serde_json::json;

use super::errand::Wish;
use super::trusted::TrustedFiles;
use super::{Amount, Errand, Terms};

/// A run may pass a tiny cap by one call, so many small runs at once could pass the total.
const MOST_AT_ONCE: usize = 3;

pub struct Launcher {
    terms: Terms,
    command: &'static str,
    trusted: TrustedFiles,
    /// Held from a launch until its run has made its claim.
    turn: Mutex<()>,
    account: Mutex<Account>,
}

struct Account {
    /// The total, less what ended runs have used.
    unspent: Amount,
    running: Vec<Claim>,
}

/// What a run has said that it holds. One that dies keeps all of its claim.
struct Claim {
    line: UnixStream,
    said: Vec<u8>,
}

impl Launcher {
    /// `command` is the program's own that takes an errand.
    pub fn new(terms: Terms, command: &'static str) -> Self {
        let account = Mutex::new(Account { unspent: terms.total(), running: Vec::new() });
        let trusted = TrustedFiles::read(&terms.agents);
        Self { terms, command, trusted, turn: Mutex::default(), account }
    }

    /// What no run has used or claimed.
    pub fn room(&self) -> Amount {
        let account = self.account();
        account.running.iter().map(Claim::held).fold(account.unspent, Amount::less)
    }

    /// Returns what the copy printed, once it has ended or gone to the background.
    pub fn launch(&self, wish: Wish) -> Result<String, String> {
        let is_run = !matches!(wish, Wish::Preview(_));
        let _turn = is_run.then(|| lock(&self.turn));
        if is_run && self.account().running.len() >= MOST_AT_ONCE {
            return Err(format!("{MOST_AT_ONCE} runs are at work; wait for one, or stop it"));
        }
        if is_run {
            self.trusted.require_unchanged()?;
        }
        let errand = Errand { terms: self.terms.clone(), room: self.room(), wish };
        let Output { status, stdout, stderr } =
            self.hand_over(&errand, is_run).map_err(|cause| format!("cannot start: {cause}"))?;
        let said = String::from_utf8_lossy(&[stderr, stdout].concat()).into_owned();
        if status.success() { Ok(said) } else { Err(said) }
    }

    /// Not under a keeper, whose job would be to end the detached run.
    fn hand_over(&self, errand: &Errand, is_run: bool) -> io::Result<Output> {
        let (mut line, theirs) = UnixStream::pair()?;
        let child = Command::new(std::env::current_exe()?)
            .arg(self.command)
            .args(is_run.then_some("--detach"))
            .env_remove("CLICOLOR_FORCE")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        line.write_all(format!("{}\n", json!(errand)).as_bytes())?;
        line.set_nonblocking(true)?;
        self.account().running.extend(is_run.then_some(Claim { line, said: Vec::new() }));
        child.wait_with_output()
    }

    /// The account, with what the runs have said since.
    fn account(&self) -> MutexGuard<'_, Account> {
        let mut account = lock(&self.account);
        let Account { unspent, running } = &mut *account;
        // Reading fails for as long as the other end is open and silent.
        let has_ended = |claim: &mut Claim| claim.line.read_to_end(&mut claim.said).is_ok();
        running.extract_if(.., has_ended).for_each(|claim| *unspent = unspent.less(claim.held()));
        account
    }
}

impl Claim {
    fn held(&self) -> Amount {
        let amounts = serde_json::Deserializer::from_slice(&self.said).into_iter();
        amounts.map_while(Result::ok).last().unwrap_or(Amount::NOTHING)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
