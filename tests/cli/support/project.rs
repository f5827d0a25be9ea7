use std::collections::BTreeSet;
use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::{NamedTempFile, TempDir};

use super::{Outcome, is_alive, until};

pub const SPEC: &str = "# Note\n\nA short note about tomorrow's weather.\n\n**File name**: `note_[iteration_number].txt`\n";

/// Holds `spec.md` and `agent.sh`. Runs publish to `out`, and agents leave traces in `log`.
pub struct Project {
    root: TempDir,
}

/// A command that has been started. It is killed if the test ends first.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// The names that `SPEC` gives to these numbers.
pub fn notes(numbers: RangeInclusive<u64>) -> BTreeSet<String> {
    numbers.map(|number| format!("note_{number}.txt")).collect()
}

impl Project {
    pub fn new() -> Self {
        let project = Self { root: TempDir::new().unwrap() };
        project.write("spec.md", SPEC);
        project.write("agent.sh", include_str!("agent.sh"));
        project.write("log/calls", "");
        fs::create_dir(project.home()).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join("project").join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// What `out` holds, apart from the state folder.
    pub fn variants(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.path("out")).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".infinite").collect()
    }

    /// `NUMBER.ATTEMPT`, or `ROLE.ATTEMPT`, for each call so far.
    pub fn calls(&self) -> Vec<String> {
        self.read("log/calls").lines().map(str::to_owned).collect()
    }

    pub fn brief(&self, call: &str) -> String {
        self.read(&format!("log/{call}.brief"))
    }

    /// Waits until this many agents have called `hang`.
    pub fn await_hanging(&self, agents: usize) {
        until("the agents hang", || self.hung_pids().len() >= 2 * agents);
    }

    pub fn assert_nothing_survives(&self) {
        let pids = self.hung_pids();
        assert!(!pids.is_empty(), "no agent hung");
        until("every agent and child is gone", || !pids.iter().any(|pid| is_alive(pid)));
    }

    pub fn hung_pids(&self) -> Vec<String> {
        fs::read_to_string(self.path("log/pids"))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// Any program, run here with nothing of the caller's environment.
    pub fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.home())
            .env("LANG", "C.UTF-8");
        command.current_dir(self.path("")).stdin(Stdio::null()).process_group(0);
        // Under `nohup`, or in a shell's background, these are ignored, and every child inherits that.
        let heed_signals = || {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                // SAFETY: the default action runs none of our code.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: `signal` is async-signal-safe, and the closure allocates nothing.
        unsafe { command.pre_exec(heed_signals) };
        command
    }

    /// The binary with these arguments. Agents that the machine has installed are not on its PATH.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_infinite"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Running::start(&mut self.command(args)).wait()
    }

    /// `infinite spec.md out COUNT --json`, with an agent that runs `script` after `agent.sh`.
    /// `options` is split at spaces; the planner is off unless it holds `+planner`.
    pub fn generating(&self, count: &str, script: &str, options: &str) -> Command {
        self.set_agent(script);
        let mut command =
            self.command(&["spec.md", "out", count, "--json", "--agent-cmd", "sh run-agent.sh"]);
        command.args(options.split_whitespace().filter(|option| *option != "+planner"));
        command.args((!options.contains("+planner")).then_some("--no-planner"));
        command
    }

    pub fn generate(&self, count: &str, script: &str, options: &str) -> Outcome {
        self.launch(count, script, options).wait()
    }

    pub fn launch(&self, count: &str, script: &str, options: &str) -> Running {
        Running::start(&mut self.generating(count, script, options))
    }

    /// Changes what the agent does from its next call on.
    pub fn set_agent(&self, script: &str) {
        self.write("run-agent.new", format!(". ./agent.sh\n{script}\n"));
        fs::rename(self.path("run-agent.new"), self.path("run-agent.sh")).unwrap();
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let writer = |file: &NamedTempFile| File::create(file.path()).unwrap();
        let child = command.stdout(writer(&stdout)).stderr(writer(&stderr)).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Signals its whole process group, as a terminal does.
    pub fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn stdout_so_far(&self) -> String {
        fs::read_to_string(self.stdout.path()).unwrap()
    }

    pub fn await_stderr(&self, text: &str) {
        until(text, || {
            fs::read_to_string(self.stderr.path()).is_ok_and(|said| said.contains(text))
        });
    }

    pub fn await_stdout(&self, text: &str) {
        until(text, || fs::read_to_string(self.stdout.path()).is_ok_and(|it| it.contains(text)));
    }

    pub fn wait(mut self) -> Outcome {
        until("the command ends", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] =
            [&self.stdout, &self.stderr].map(|file| fs::read_to_string(file.path()).unwrap());
        Outcome { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
