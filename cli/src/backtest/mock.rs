//! `cowitness mock-solver`.

use std::io::Read;
use std::net::Ipv4Addr;

use anyhow::anyhow;
use cowitness_core::backtest::MockSolver;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::output;

const MAX_REQUEST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// No solutions
    Empty,
    /// The first sell order at its signed limit, with no route
    Limit,
    /// The same at 1.5 times the limit
    Better,
    /// As `better`, with numbers in hex
    Hex,
    /// The same at 1,000 times the limit
    Garbage,
    /// The same at half the limit
    Invalid,
    /// Every sell order that one of the auction's constant-product pools can fill
    Pool,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(default_value_t = 8899)]
    port: u16,
    /// How to answer [default: the MODE environment variable, or else limit]
    #[arg(long, ignore_case = true)]
    mode: Option<Mode>,
    /// What the pool mode keeps of each amount sold
    #[arg(long, value_name = "BPS", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..10_000))]
    fee_bps: u16,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    // MODE is a common name, so a value that means nothing here is no error.
    let of_environment = || clap::ValueEnum::from_str(&std::env::var("MODE").ok()?, true).ok();
    let solver = match args.mode.or_else(of_environment).unwrap_or(Mode::Limit) {
        Mode::Empty => MockSolver::Empty,
        Mode::Limit => MockSolver::Limit,
        Mode::Better => MockSolver::Better,
        Mode::Hex => MockSolver::Hex,
        Mode::Garbage => MockSolver::Garbage,
        Mode::Invalid => MockSolver::Invalid,
        Mode::Pool => MockSolver::Pool { fee_bps: args.fee_bps },
    };
    let server = Server::http((Ipv4Addr::LOCALHOST, args.port)).map_err(|error| {
        anyhow!("cannot listen on port {} ({error}); choose another", args.port)
    })?;
    output::print(&format!(
        "mock solver listening; use --solver-url http://{}\n",
        server.server_addr()
    ))?;
    for mut request in server.incoming_requests() {
        let (status, json) = answer(solver, &mut request);
        let mut response = Response::from_data(json).with_status_code(status);
        "Content-Type: application/json"
            .parse::<Header>()
            .into_iter()
            .for_each(|it| response.add_header(it));
        // A client that has hung up needs no answer.
        let _ = request.respond(response);
    }
    Ok(0)
}

fn answer(solver: MockSolver, request: &mut Request) -> (u16, String) {
    if *request.method() != Method::Post || !request.url().ends_with("solve") {
        return (404, r#"{"error":"POST to /solve"}"#.to_owned());
    }
    let mut body = Vec::new();
    let read = request.as_reader().take(MAX_REQUEST_BYTES).read_to_end(&mut body);
    match read.ok().and_then(|_| solver.answer(&body)) {
        Some(json) => (200, json),
        None => (400, r#"{"error":"not a /solve request"}"#.to_owned()),
    }
}
