//! `cowitness certify`.

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    endpoints: crate::endpoints::EndpointArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    crate::transport::Transport::new(&args.endpoints)?;
    anyhow::bail!("certifying is not built yet")
}
