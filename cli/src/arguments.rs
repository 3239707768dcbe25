//! The rules that hold for the arguments of every command.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::clash;

/// What becomes of a flag that takes one value and is given several different ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    Refused,
    /// As in the Python tools that the drop-ins replace.
    LastCounts,
}

/// Refuses arguments of this process that `command` accepts, but that would lose a value or a file.
pub(crate) fn check(command: &Command, repeats: Repeats) -> anyhow::Result<()> {
    let matches = keeping_repeats(command.clone()).try_get_matches()?;
    let mut level = (command, &matches);
    while let Some((name, matches)) = level.1.subcommand()
        && let Some(command) = level.0.find_subcommand(name)
    {
        level = (command, matches);
    }
    if repeats == Repeats::Refused {
        refuse_repeats(level.0, level.1)?;
    }
    refuse_clashes(level.0, level.1)
}

fn takes_one_value(arg: &Arg) -> bool {
    !arg.is_positional() && matches!(arg.get_action(), ArgAction::Set)
}

/// The same command, in which every flag keeps all its values.
fn keeping_repeats(command: Command) -> Command {
    command
        .mut_args(|arg| if takes_one_value(&arg) { arg.action(ArgAction::Append) } else { arg })
        .mut_subcommands(keeping_repeats)
}

/// The argument as the help shows it, such as `--out` or `BUNDLE`.
fn name(arg: &Arg) -> String {
    match (arg.get_long(), arg.get_value_names()) {
        (Some(long), _) => format!("--{long}"),
        (None, Some([value, ..])) => value.to_string(),
        (None, _) => arg.get_id().to_string(),
    }
}

/// The message repeats no value, since any may hold a key.
fn refuse_repeats(command: &Command, matches: &ArgMatches) -> anyhow::Result<()> {
    for arg in command.get_arguments().filter(|arg| takes_one_value(arg)) {
        let mut values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
        let first = values.next();
        ensure!(
            values.all(|value| Some(value) == first),
            "{} takes one value, but was given different ones; keep one, or run the command for each",
            name(arg)
        );
    }
    Ok(())
}

/// The files that an argument names. A folder may serve twice, so its command looks after it.
fn files<'a>(arg: &Arg, matches: &'a ArgMatches) -> Vec<&'a Path> {
    let is_folder = arg.get_value_names().is_some_and(|names| names.iter().any(|it| it == "DIR"));
    match matches.try_get_many::<PathBuf>(arg.get_id().as_str()) {
        Ok(Some(paths)) if !is_folder => {
            let overridden = if takes_one_value(arg) { paths.len().saturating_sub(1) } else { 0 };
            paths.skip(overridden).map(PathBuf::as_path).collect()
        }
        _ => Vec::new(),
    }
}

/// No flag may name a file that another argument names. Positional files are only ever read.
fn refuse_clashes(command: &Command, matches: &ArgMatches) -> anyhow::Result<()> {
    let mut earlier: Vec<(&Arg, &Path)> = Vec::new();
    for arg in command.get_arguments() {
        for path in files(arg, matches) {
            clash::refuse_stdout((&name(arg), path))?;
            for &(other, other_path) in &earlier {
                if !(arg.is_positional() && other.is_positional()) {
                    clash::refuse((&name(other), other_path), (&name(arg), path))?;
                }
            }
            earlier.push((arg, path));
        }
    }
    Ok(())
}
