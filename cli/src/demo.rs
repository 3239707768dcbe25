//! `cowitness demo`.

use cowitness_core::certify;

use crate::output;

/// Bundles recorded on the tests' devnet. The certificates are derived from them anew.
const SETTLEMENTS: [(&str, &str); 2] = [
    ("An honest settlement", include_str!("../demo/honest.json")),
    ("A solver that paid less than it bid", include_str!("../demo/dishonest.json")),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print no colours
    #[arg(long)]
    no_color: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let terminal = output::terminal(args.no_color);
    output::print(
        "These examples come from a local test chain that runs the real CoW Protocol contracts\n\
         under Base's chain id. They are on no public chain, and nothing is fetched.\n",
    )?;
    for (title, bundle) in SETTLEMENTS {
        let text = certify::verify(bundle)?.certificate().to_text(terminal, false);
        output::print(&format!("\n=== {title} (local chain) ===\n\n{text}"))?;
    }
    output::print(&crate::backtest::demo::text(terminal)?)?;
    output::print(
        "\nTo check a real one: cowitness certify <transaction hash, order uid or link>\n",
    )?;
    Ok(0)
}
