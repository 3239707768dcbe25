//! `--claim FILE`, which `certify` and `verify` share.

use std::path::PathBuf;

use cowitness_core::certify::Certificate;

use crate::certify::Saved;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct ClaimArgs {
    /// Also write a claim in Markdown, if the best-price check finds grounds for one
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) claim: Option<PathBuf>,
}

impl ClaimArgs {
    /// Writes the claims of all these certificates into one file, or says why there is none.
    pub(crate) fn save<'a>(&self, certificates: impl Iterator<Item = &'a Certificate>) -> Saved {
        let Some(path) = &self.claim else { return Saved::All };
        let claims: Vec<_> = certificates.filter_map(Certificate::claim).collect();
        if claims.is_empty() {
            output::note("no claim was written: no trade was shown to be below the baseline pools");
        } else if let Err(error) = output::save(path, &claims.join("\n")) {
            output::error(&error);
            return Saved::NotAll;
        }
        Saved::All
    }
}
