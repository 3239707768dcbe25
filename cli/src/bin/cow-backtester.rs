//! The drop-in for the Python tool of the same name.

fn main() -> std::process::ExitCode {
    cowitness::cow_backtester()
}
