//! Evidence that was saved earlier, verified offline.

use std::collections::BTreeMap;

use cowitness_core::certify::{self, Bundle};
use cowitness_core::runs::audit::{Verification, verify_files};
use cowitness_host::Failure;

use crate::route::Route;
use crate::shown::{Download, Shown};
use crate::trade;

fn verified(file: &[u8]) -> Result<Bundle, Failure> {
    let text = str::from_utf8(file).map_err(|_| {
        Failure::new("bad_bundle", "this is no cowitness bundle: it is not text; unpack it first")
    })?;
    Ok(certify::verify(text)?)
}

pub(super) fn bundle([file]: [Vec<u8>; 1]) -> Result<Shown, Failure> {
    let bundle = verified(&file)?;
    let again = Route::Trade(trade::transaction(bundle.certificate())?);
    let notice = "Verified offline: this certificate follows from the bundle's responses. That \
                  does not prove the responses authentic; to test them, check the trade again.";
    let notes = bundle.version_notes().iter();
    let notice = notes.fold(notice.to_owned(), |notice, note| notice + " " + note);
    Ok(Shown {
        notice: Some(notice),
        related: vec![again.link("Check it again")],
        ..trade::shown(bundle)
    })
}

pub(super) fn example([file]: [Vec<u8>; 1]) -> Result<Shown, Failure> {
    let notice = "An example from a local test chain that runs the real CoW Protocol contracts \
                  under Base's chain id. It is on no public chain.";
    Ok(Shown { notice: Some(notice.to_owned()), ..trade::shown(verified(&file)?) })
}

pub(super) fn evidence(paths: Vec<String>, files: Vec<Vec<u8>>) -> Result<Shown, Failure> {
    let folder: BTreeMap<_, _> = paths.into_iter().zip(files.into_iter().map(Into::into)).collect();
    let verification = verify_files(&folder)?;
    Ok(Shown {
        title: "An audit's evidence, verified".to_owned(),
        html: verification.to_html_fragment(),
        downloads: Download::json_and_html(verification, "verification", Verification::to_html),
        ..Shown::default()
    })
}
