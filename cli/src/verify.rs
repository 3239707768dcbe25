//! `cowitness verify`.

use std::path::PathBuf;

use cowitness_core::certify::{self, MAX_BUNDLE_BYTES};

use crate::certify::{OutputArgs, Saved, exit_code};
use crate::claim::ClaimArgs;
use crate::entry::OPERATIONAL;
use crate::{input, output};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  cowitness verify evidence.json --html receipt.html

A bundle from another version of cowitness is judged by this version's checks, and the differences
are listed.

Exit codes: those of certify, or 3 if the bundle was altered.")]
pub(crate) struct Args {
    /// A file written by `certify --bundle`, or downloaded from the page
    #[arg(value_name = "BUNDLE")]
    file: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    claim: ClaimArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let bundle = certify::verify(&input::text(&args.file, (MAX_BUNDLE_BYTES >> 20) as u64)?)?;
    let code = exit_code(bundle.certificate());
    let version_notes = bundle.version_notes().join("\n  ");
    let saved = args.output.deliver(std::slice::from_ref(&bundle), false, None)?;
    let claimed = args.claim.save([bundle.certificate()].into_iter());
    if !version_notes.is_empty() {
        output::note(&version_notes);
    }
    output::note(
        "verified offline: this certificate follows from the bundle's responses. \
         That does not prove the responses authentic; to test them, certify again.",
    );
    Ok(if matches!((saved, claimed), (Saved::All, Saved::All)) { code } else { OPERATIONAL })
}
