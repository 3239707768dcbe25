//! From arguments to an exit code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;

use crate::output;

/// No verdict could be reached. Usage errors end this way too, since 1 and 2 are verdicts.
pub(crate) const OPERATIONAL: u8 = 3;

pub(crate) fn run<A: Parser>(command: impl FnOnce(A) -> anyhow::Result<u8>) -> ExitCode {
    let args = match A::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() => {
            output::note(without_urls(&error.to_string()).trim_end());
            return OPERATIONAL.into();
        }
        Err(help) => {
            return if help.print().is_ok() { ExitCode::SUCCESS } else { OPERATIONAL.into() };
        }
    };
    match catch_unwind(AssertUnwindSafe(|| command(args))) {
        Ok(Ok(code)) => return code.into(),
        Ok(Err(error)) => output::error(&error),
        Err(_) => {
            output::note("error: this is a fault in cowitness, not a finding; please report it")
        }
    }
    OPERATIONAL.into()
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
