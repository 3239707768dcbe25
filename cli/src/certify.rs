//! `cowitness certify`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::bail;
use cowitness_core::Network;
use cowitness_core::certify::{self, Bundle, Certificate, Subject, Verdict};
use futures_util::{StreamExt, future, stream};

use crate::claim::ClaimArgs;
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::fee_schedule::FeeScheduleArgs;
use crate::output;
use crate::solver_map::SolverNameArgs;
use crate::store;
use crate::transport::{Transport, block_on};

/// Each certificate has a dozen requests of its own in flight.
const AT_ONCE: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness certify https://explorer.cow.fi/base/tx/0xHASH
  cowitness certify 0xHASH --network base --html receipt.html --bundle evidence.json
  cowitness certify 0xUID --all-fills --json
  cowitness certify 0xUID --best-price --claim claim.md

Exit codes: 0 PASS, 1 VIOLATION, 2 UNCERTAIN, 3 no verdict or no API.")]
pub(crate) struct Args {
    /// A transaction hash, an order uid, or a CoW Explorer or block-explorer link
    #[arg(value_name = "SUBJECT")]
    pub(crate) subjects: Vec<String>,
    /// Certify this order's newest settlement, or, with a hash, that fill of it
    #[arg(long, value_name = "UID")]
    pub(crate) order: Option<String>,
    /// The chain, by name or id [default: from the link or the RPC, else all are asked]
    #[arg(long, value_name = "NAME")]
    pub(crate) network: Option<Network>,
    /// Certify every settlement of an order, not only the newest
    #[arg(long)]
    pub(crate) all_fills: bool,
    /// Also compare each price with the public pools of its day; needs a node with that state
    #[arg(long)]
    best_price: bool,
    #[command(flatten)]
    fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    solver_names: SolverNameArgs,
    #[command(flatten)]
    pub(crate) output: OutputArgs,
    /// Also write the certificate with every response, for `cowitness verify`
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) bundle: Option<PathBuf>,
    #[command(flatten)]
    claim: ClaimArgs,
    #[command(flatten)]
    pub(crate) endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// Print JSON, and nothing else
    #[arg(long)]
    pub(crate) json: bool,
    /// Also write the JSON to a file
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Also write a self-contained HTML page
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Add each order's prices, terms and addresses
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Print no colours
    #[arg(long)]
    pub(crate) no_color: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let subjects = args.subjects()?;
    let transport = args.fee_schedule.add_to(Transport::new(&args.endpoints)?)?;
    let is_list = subjects.len() > 1 || args.all_fills;
    let best_price = args.best_price || args.claim.claim.is_some();
    let certifying = async {
        let mut results = certify_all(&transport, subjects, best_price).await;
        let certificates = results.iter().flatten().map(Bundle::certificate);
        let others: Vec<_> = certificates.flat_map(Certificate::other_fills).collect();
        if args.all_fills {
            results.extend(certify_all(&transport, others, best_price).await);
        } else if !others.is_empty() {
            output::note(&format!(
                "the order has {} fills; --all-fills certifies each",
                others.len() + 1
            ));
        }
        results
    };
    // A certificate's JSON holds only what its evidence shows, and so no names.
    let shows_names = !args.output.json || args.output.html.is_some();
    let naming = args.solver_names.start(&transport, &args.endpoints, shows_names)?;
    let (results, names) = block_on(future::join(certifying, naming))?;

    let (mut bundles, mut codes) = (Vec::new(), Vec::new());
    for (index, result) in results.into_iter().enumerate() {
        match result {
            Ok(bundle) => bundles.push(bundle.with_names(&names)),
            Err(error) if is_list => {
                output::note(&format!("error: subject {}: {error}", index + 1));
                codes.push(OPERATIONAL);
            }
            Err(error @ certify::Error::Unfilled(_)) => {
                bail!("{error}; `cowitness order` looks into why")
            }
            Err(error) => return Err(error.into()),
        }
    }
    for gap in bundles.iter().flat_map(Bundle::gaps).collect::<BTreeSet<_>>() {
        output::note(&format!("note: {gap}"));
    }
    codes.extend(bundles.iter().map(|bundle| exit_code(bundle.certificate())));
    let saved = args.output.deliver(&bundles, is_list, args.bundle.as_deref())?;
    match (saved, args.claim.save(bundles.iter().map(Bundle::certificate))) {
        (Saved::All, Saved::All) => Ok(gravest(codes)),
        _ => Ok(OPERATIONAL),
    }
}

async fn certify_all(
    transport: &Transport,
    subjects: Vec<Subject>,
    best_price: bool,
) -> Vec<Result<Bundle, certify::Error>> {
    let start = if best_price { certify::certify_best_price } else { certify::certify };
    let runs = subjects.into_iter().map(|subject| async move {
        let result = transport.run(start(&transport.sources, subject)).await;
        if let (Ok(bundle), Ok(_)) = (&result, subject.as_order()) {
            output::note(&format!(
                "the order's newest settlement is {}",
                bundle.certificate().tx_hash()
            ));
        }
        result
    });
    stream::iter(runs).buffered(AT_ONCE).collect().await
}

impl Args {
    fn subjects(&self) -> anyhow::Result<Vec<Subject>> {
        let order =
            self.order.as_deref().map(|uid| uid.parse::<Subject>()?.as_order()).transpose()?;
        let given =
            self.subjects.iter().map(|text| text.parse()).collect::<Result<Vec<Subject>, _>>()?;
        let subjects = match (given.as_slice(), order) {
            ([], None) => bail!(
                "nothing to certify; give a transaction hash, an order uid or an explorer link"
            ),
            ([], Some(order)) => vec![order],
            ([tx], Some(order)) => vec![tx.with_order(order)?],
            (_, Some(_)) => {
                bail!("--order goes with one transaction at most; give more orders as subjects")
            }
            (_, None) => given,
        };
        let mut subjects: Vec<_> =
            subjects.iter().map(|subject| subject.on(self.network)).collect::<Result<_, _>>()?;
        let mut seen = BTreeSet::new();
        subjects.retain(|subject| seen.insert(*subject));
        Ok(subjects)
    }
}

pub(crate) fn exit_code(certificate: &Certificate) -> u8 {
    match certificate.overall() {
        Verdict::Violation => 1,
        _ if certificate.api_error().is_some() => OPERATIONAL,
        Verdict::Pass => 0,
        _ => 2,
    }
}

/// A violation outranks a failure, and a failure outranks doubt.
fn gravest(codes: Vec<u8>) -> u8 {
    if codes.contains(&1) { 1 } else { codes.into_iter().max().unwrap_or(OPERATIONAL) }
}

pub(crate) enum Saved {
    All,
    NotAll,
}

impl OutputArgs {
    /// Prints first, and then writes every file that it can, so that one bad path loses nothing.
    pub(crate) fn deliver(
        &self,
        bundles: &[Bundle],
        is_list: bool,
        bundle_path: Option<&Path>,
    ) -> anyhow::Result<Saved> {
        let certificates: Vec<_> = bundles.iter().map(Bundle::certificate).collect();
        let json = match certificates.as_slice() {
            [] => return Ok(Saved::All),
            [only] if !is_list => output::json(only)?,
            all => output::json(&all)?,
        };
        let terminal = output::terminal(self.no_color);
        let text = || {
            certificates
                .iter()
                .map(|one| one.to_text(terminal, self.verbose))
                .collect::<Vec<_>>()
                .join("\n")
        };
        output::print(&if self.json { json.clone() } else { text() })?;
        if let Some(cause) = certificates.iter().find_map(|certificate| certificate.api_error()) {
            output::note(&format!(
                "error: the CoW API gave no usable answer ({cause}); try again for the checks against the auction"
            ));
        }

        let mut saved = Saved::All;
        let mut save = |path: &Path, content: &str| {
            if let Err(error) = output::save(path, content) {
                output::error(&error);
                saved = Saved::NotAll;
            }
        };
        self.out.iter().for_each(|path| save(path, &json));
        for (bundle, mark) in bundles.iter().zip(marks(&certificates)) {
            let own = |path: &Path| if is_list { marked(path, &mark) } else { path.to_owned() };
            self.html.iter().for_each(|path| save(&own(path), &bundle.certificate().to_html()));
            if let Some(path) = bundle_path {
                save(&own(path), &output::json(bundle)?);
            }
        }
        Ok(saved)
    }
}

/// What sets each certificate's files apart: the start of its hash, and for a further certificate
/// of the same transaction, about another order, a number too.
fn marks(certificates: &[&Certificate]) -> Vec<String> {
    let mut seen = BTreeMap::new();
    let mark = |certificate: &&Certificate| {
        let hash = format!("{:.14}", certificate.tx_hash());
        match *seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => hash,
            count => format!("{hash}-{count}"),
        }
    };
    certificates.iter().map(mark).collect()
}

/// `report.html` becomes `report-0x859d015d472a.html`.
fn marked(path: &Path, mark: &str) -> PathBuf {
    if store::is_stream(path) {
        return path.to_owned();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{mark}"));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
