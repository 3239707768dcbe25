//! `cowitness doctor`.

use std::time::Duration;

use cowitness_core::Network;
use cowitness_core::doctor::{self, Allowed, BrowserRequest, Diagnosis};
use futures_util::future::join_all;
use reqwest::{Client, Method, RequestBuilder, header};

use crate::endpoints::EndpointArgs;
use crate::output;
use crate::transport::{Transport, block_on};

const BROWSER_TIMEOUT: Duration = Duration::from_secs(6);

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
    let diagnosis = block_on(diagnose(args, &transport))??;
    output::print(&if args.json {
        output::json(&diagnosis)?
    } else {
        diagnosis.to_text(output::terminal(args.no_color))
    })?;
    Ok(u8::from(!diagnosis.is_healthy()))
}

async fn diagnose(args: &Args, transport: &Transport) -> anyhow::Result<Diagnosis> {
    let sources = &transport.sources;
    let network = transport.network(args.network, &args.endpoints).await?;
    let nodes = doctor::try_nodes(sources, network).into_iter().map(|node| transport.run(node));
    let nodes = join_all(nodes).await;
    let requests = doctor::browser_requests(sources, network);
    let as_browser = requests.iter().map(|request| send_as_browser(&transport.client, request));
    let (mut diagnosis, answers) = tokio::join!(
        transport.run(doctor::try_services(sources, network, nodes)),
        join_all(as_browser)
    );
    for (request, (preflight, response)) in requests.iter().zip(answers) {
        diagnosis.add_browser_trial(request, preflight.as_ref(), response.as_ref());
    }
    Ok(diagnosis)
}

/// What the preflight allows, if the request needs one, and what its response does.
async fn send_as_browser(
    client: &Client,
    request: &BrowserRequest,
) -> (Option<Allowed>, Option<Allowed>) {
    let Some(json) = request.body.clone() else {
        return (None, allowed(client.get(&request.url)).await);
    };
    let preflight = client
        .request(Method::OPTIONS, &request.url)
        .header(header::ACCESS_CONTROL_REQUEST_METHOD, "POST")
        .header(header::ACCESS_CONTROL_REQUEST_HEADERS, "content-type");
    let post = client.post(&request.url).header(header::CONTENT_TYPE, "application/json");
    tokio::join!(allowed(preflight), allowed(post.body(json)))
}

/// `None` if there is no response. The other trials of that endpoint say why.
async fn allowed(request: RequestBuilder) -> Option<Allowed> {
    let request = request.header(header::ORIGIN, BrowserRequest::ORIGIN).timeout(BROWSER_TIMEOUT);
    let response = request.send().await.ok()?;
    let text = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let mut allowed = Allowed::default();
    allowed.is_success = response.status().is_success();
    allowed.origin = text(header::ACCESS_CONTROL_ALLOW_ORIGIN);
    allowed.headers = text(header::ACCESS_CONTROL_ALLOW_HEADERS);
    Some(allowed)
}
