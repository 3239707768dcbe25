//! The `cow-certify` command: `cowitness certify`, or with `--penalty-cap` that replay.

use crate::penalty_cap::{Replay, RuleArgs, SourceArgs};
use crate::{certify, input, output};

#[derive(clap::Parser)]
#[command(name = "cow-certify", version, infer_long_args = true, args_override_self = true)]
#[command(about = "Check that a CoW Protocol settlement did what its auction promised", long_about = None)]
pub(crate) struct CowCertify {
    #[command(flatten)]
    certify: certify::Args,
    /// Recompute this auction's penalty caps (CIP-87) instead
    #[arg(long, value_name = "AUCTION_ID", value_parser = input::auction_id, help_heading = "Penalty caps")]
    #[arg(conflicts_with_all = ["subjects", "order", "all_fills", "bundle", "fee_schedule", "best_price", "claim"])]
    penalty_cap: Option<u64>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    rules: RuleArgs,
}

pub(crate) fn run(args: CowCertify) -> anyhow::Result<u8> {
    let CowCertify { mut certify, penalty_cap, source, rules } = args;
    if penalty_cap.is_none() {
        anyhow::ensure!(
            !source.is_given() && !rules.is_given(),
            "--env, --body, --strict, --retained-lookback and --config need --penalty-cap AUCTION_ID"
        );
        return certify::run(&certify);
    }
    // The Python tool writes no page in this mode, and scripts may count on that.
    if certify.output.html.take().is_some() {
        output::note("note: --html is ignored here; `cowitness penalty-cap --html` writes a page");
    }
    let certify::Args { network, output, endpoints, .. } = &certify;
    Replay {
        auction_id: penalty_cap,
        network: *network,
        source: &source,
        rules: &rules,
        output,
        endpoints,
    }
    .run()
}
