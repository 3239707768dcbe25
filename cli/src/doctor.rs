//! `cowitness doctor`.

use cowitness_core::{Network, doctor};
use futures_util::future::join_all;

use crate::endpoints::EndpointArgs;
use crate::output;
use crate::transport::{Transport, block_on};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness doctor --network base
  cowitness doctor --rpc-url http://localhost:8545

Exit codes: 0 if all that certifying needs works, 1 if not, 3 for a usage error.")]
pub(crate) struct Args {
    /// The chain, by name or id [default: that of --rpc-url]
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let transport = Transport::new(&args.endpoints)?;
    let diagnosis = block_on(async {
        let (sources, network) =
            (&transport.sources, transport.network(args.network, &args.endpoints).await?);
        let nodes = join_all(
            doctor::try_nodes(sources, network).into_iter().map(|node| transport.run(node)),
        )
        .await;
        anyhow::Ok(transport.run(doctor::try_services(sources, network, nodes)).await)
    })??;
    output::print(&if args.json {
        output::json(&diagnosis)?
    } else {
        diagnosis.to_text(output::terminal(args.no_color))
    })?;
    Ok(u8::from(!diagnosis.is_healthy()))
}
