//! The `infinite` command.

fn main() -> std::process::ExitCode {
    infinite::process::become_keeper_if_asked();
    infinite::cli::main()
}
