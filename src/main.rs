//! The `infinite` command.

fn main() {
    infinite::process::become_keeper_if_asked();
}
