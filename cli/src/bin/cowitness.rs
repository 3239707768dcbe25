//! The `cowitness` command.

fn main() -> std::process::ExitCode {
    cowitness::cowitness()
}
