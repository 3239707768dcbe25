//! `cowitness verify`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use cowitness_core::certify::{self, Bundle, MAX_BUNDLE_BYTES, Recheck};
use cowitness_core::fetch::{Endpoints, Sources};
use cowitness_core::runs::Key;
use cowitness_core::runs::audit::{FolderError, News, Verification, verify_folder};

use crate::certify::{OutputArgs, Saved, exit_code};
use crate::claim::ClaimArgs;
use crate::driver::{Ended, Host, drive};
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::pacing::{Bar, PaceArgs};
use crate::rpc_map::{self, RpcMapArgs};
use crate::transport::{Transport, block_on};
use crate::{audit, clash, input, output};

const MAX_FILE_MIB: u64 = (MAX_BUNDLE_BYTES >> 20) as u64;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness verify evidence.json --html receipt.html
  cowitness verify q3
  cowitness verify q3 --online --rpc-url https://base.example --rpc-url https://gnosis.example

A bundle from another version of cowitness is judged by this version's checks, and the differences
are listed.

Exit codes: those of certify or audit, or 3 if the evidence was altered, or with --online if the node
disagrees, shows a trade that was left out, or does not answer.")]
pub(crate) struct Args {
    /// A file written by `certify --bundle` or by the page, or a folder written by `audit --bundles`
    #[arg(value_name = "BUNDLE")]
    file: PathBuf,
    /// Also ask your own node whether it agrees, and whether a folder leaves a trade out
    #[arg(long)]
    online: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    claim: ClaimArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    rpc_map: RpcMapArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let manifest_of = args.file.parent().filter(|_| args.file.ends_with("manifest.json"));
    match manifest_of.filter(|folder| folder.join("bundles").is_dir()) {
        _ if args.file.is_dir() => block_on(folder(args, &args.file))?,
        Some(path) => block_on(folder(args, &Path::new(".").join(path)))?,
        None => bundle(args),
    }
}

impl Args {
    /// With `--online`, each node under the chain that it serves. Without it, nothing to contact.
    async fn transport(&self) -> anyhow::Result<(Transport, Endpoints)> {
        let mut endpoints = Endpoints::default();
        if self.online {
            endpoints = self.rpc_map.endpoints(&self.endpoints)?;
            let has_own = !endpoints.rpc_urls.is_empty() || !endpoints.network_rpc_urls.is_empty();
            rpc_map::sort_by_chain(&mut endpoints, &self.endpoints).await?;
            ensure!(
                !has_own || !endpoints.network_rpc_urls.is_empty(),
                "no node answered, so nothing was verified; check --rpc-url, or leave out --online"
            );
            let own: Vec<_> = endpoints.network_rpc_urls.keys().map(|it| it.title()).collect();
            if endpoints.public {
                let others = if own.is_empty() {
                    "every chain".to_owned()
                } else {
                    format!("any chain but {}", own.join(", "))
                };
                output::note(&format!(
                    "note: for {others}, public nodes stand in for your own; give --rpc-url"
                ));
            }
        }
        Ok((Transport::over(Sources::new(&endpoints)?, &self.endpoints)?, endpoints))
    }
}

fn bundle(args: &Args) -> anyhow::Result<u8> {
    let bundle = certify::verify(&input::text(&args.file, MAX_FILE_MIB)?)?;
    let code = exit_code(bundle.certificate());
    let version_notes = bundle.version_notes().join("\n  ");
    let recheck = args.online.then(|| block_on(recheck(args, &bundle))?).transpose()?;
    let saved = args.output.deliver(std::slice::from_ref(&bundle), false, None)?;
    let claimed = args.claim.save([bundle.certificate()].into_iter());
    if !version_notes.is_empty() {
        output::note(&version_notes);
    }
    match recheck {
        None => output::note(
            "verified offline: this certificate follows from the bundle's responses. \
             That does not prove the responses authentic; to test them, add --online or certify again.",
        ),
        Some(Recheck::Agrees) => output::note(
            "verified online: this certificate follows from the bundle's responses, and your node \
             agrees with them. What CoW's API said was not asked again.",
        ),
        Some(Recheck::Differs(how)) => {
            bail!("your node disagrees with the bundle: {how}; certify again")
        }
        Some(Recheck::Unanswered(cause)) => {
            bail!("your node could not confirm the bundle ({cause}); check --rpc-url")
        }
        Some(_) => bail!("your node did not confirm the bundle"),
    }
    Ok(if matches!((saved, claimed), (Saved::All, Saved::All)) { code } else { OPERATIONAL })
}

async fn recheck(args: &Args, bundle: &Bundle) -> anyhow::Result<Recheck> {
    let (transport, _) = args.transport().await?;
    Ok(transport.run(bundle.recheck(&transport.sources)).await)
}

async fn folder(args: &Args, path: &Path) -> anyhow::Result<u8> {
    for (flag, file) in [("--out", &args.output.out), ("--html", &args.output.html)] {
        file.as_deref().map_or(Ok(()), |file| refuse_within((flag, file), path))?;
    }
    let (transport, endpoints) = args.transport().await?;
    let access = transport.access(args.pace.pace(&endpoints));
    let run = verify_folder(args.online.then_some(&access));
    let verification =
        match drive(run, &transport, &mut Folder { path, bar: Bar::default() }).await? {
            Ended { result: Err(FolderError::Stopped), signal: Some(code) } => return Ok(code),
            ended => ended.result?,
        };
    args.output.emit(&verification, Verification::to_text, Verification::to_html)?;
    let is_refuted = verification.online.as_ref().is_some_and(|online| !online.confirms());
    Ok(if is_refuted { OPERATIONAL } else { audit::exit_code(&verification.statement) })
}

/// Refuses an output that would replace a file of the evidence.
fn refuse_within(output: (&str, &Path), folder: &Path) -> anyhow::Result<()> {
    let entries = [folder, &folder.join("bundles")].map(fs::read_dir);
    let files = entries.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|_| output.1.exists()) {
        clash::refuse(output, ("a file of the evidence", &file))?;
    }
    Ok(())
}

/// An evidence folder, which is only ever read.
struct Folder<'a> {
    path: &'a Path,
    bar: Bar,
}

impl Host<News> for Folder<'_> {
    fn emit(&mut self, news: News) -> anyhow::Result<()> {
        if let News::Progress(progress) = news {
            self.bar.show(progress);
        }
        Ok(())
    }

    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        let path = self.path.join(&key.path);
        path.is_file().then(|| input::bytes(&path, MAX_FILE_MIB).map(Bytes::from)).transpose()
    }

    fn store(&mut self, key: &Key, _: Bytes) -> anyhow::Result<()> {
        bail!("verifying does not write {}", key.path)
    }

    fn list(&mut self, folder: &Key) -> anyhow::Result<Vec<String>> {
        let path = self.path.join(&folder.path);
        let names = match fs::read_dir(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(|entries| {
                entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
            }),
        };
        names.with_context(|| format!("cannot read {}", path.display()))
    }
}
