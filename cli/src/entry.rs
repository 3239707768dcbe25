//! From arguments to an exit code.

use std::panic;
use std::process::{self, ExitCode};

use clap::Parser;

use crate::arguments::{self, Repeats};
use crate::output;

/// No verdict could be reached. Usage errors end this way too, since 1 and 2 are verdicts.
pub(crate) const OPERATIONAL: u8 = 3;

/// The exit codes of a command that gives no result.
#[derive(Clone, Copy)]
pub(crate) struct Failures {
    pub(crate) usage: u8,
    pub(crate) other: u8,
}

impl Failures {
    pub(crate) const CERTIFYING: Self = Self { usage: OPERATIONAL, other: OPERATIONAL };
    pub(crate) const BACKTESTING: Self = Self { usage: 2, other: 1 };

    /// Those of the subcommand on this process's command line, which may not parse.
    pub(crate) fn of_subcommand() -> Self {
        match std::env::args_os().nth(1).as_ref().and_then(|name| name.to_str()) {
            Some("backtest" | "report" | "compare" | "losses" | "mock-solver") => Self::BACKTESTING,
            _ => Self::CERTIFYING,
        }
    }
}

pub(crate) fn run<A: Parser>(
    failures: Failures,
    repeats: Repeats,
    command: impl FnOnce(A) -> anyhow::Result<u8>,
) -> ExitCode {
    let args = match A::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() => {
            output::note(without_urls(&error.to_string()).trim_end());
            return failures.usage.into();
        }
        Err(help) => {
            return if help.print().is_ok() { ExitCode::SUCCESS } else { failures.other.into() };
        }
    };
    if let Err(error) = arguments::check(&A::command(), repeats) {
        output::error(&error);
        return failures.usage.into();
    }
    exit_on_panic(failures.other);
    command(args).map_or_else(
        |error| {
            output::error(&error);
            failures.other.into()
        },
        ExitCode::from,
    )
}

/// Ends the process with `code` if any thread panics, so that a script never takes that for a verdict.
fn exit_on_panic(code: u8) {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        output::note("error: this is a fault in cowitness, not a finding; please report it");
        process::exit(code.into());
    }));
}

/// A usage error quotes the argument at fault, which may be a misplaced URL with a key in it.
fn without_urls(message: &str) -> String {
    let arguments = std::env::args_os().skip(1).filter_map(|argument| argument.into_string().ok());
    arguments.fold(message.to_owned(), |message, argument| {
        let value = argument
            .strip_prefix("--")
            .and_then(|flag| flag.split_once('='))
            .map_or(&*argument, |(_, value)| value);
        if value.contains("://") { message.replace(value, "<URL>") } else { message }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test runs itself in a second process, which is the one that panics.
    #[test]
    fn a_panic_is_called_a_fault_and_ends_without_a_verdict() {
        const IS_CHILD: &str = "COWITNESS_TEST_PANICS";
        if std::env::var_os(IS_CHILD).is_some() {
            exit_on_panic(OPERATIONAL);
            panic!("on purpose");
        }
        let mut child = process::Command::new(std::env::current_exe().unwrap());
        let ended = child.args(["a_panic_is_called", "--nocapture"]).env(IS_CHILD, "1").output();
        let ended = ended.unwrap();
        assert_eq!(ended.status.code(), Some(3));
        assert!(String::from_utf8_lossy(&ended.stderr).contains("not a finding"));
    }
}
