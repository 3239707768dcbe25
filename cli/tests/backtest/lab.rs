//! A devnet with a dozen auctions, and a folder in which to backtest them.

use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use alloy_primitives::B256;
use cowitness_core::backtest::MockSolver;
use cowitness_devnet::addresses::{COW, DAI, SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Devnet, OrderRequest, Transaction, units};
use serde_json::Value;
use tempfile::TempDir;

use crate::server::{Reply, Request, Server};

pub(crate) const AUCTIONS: usize = 12;
/// This auction has two winners, which settle in consecutive blocks.
pub(crate) const SHARED: usize = 5;

pub(crate) struct Past {
    pub(crate) id: u64,
    /// Each winner's transaction and its block.
    pub(crate) settlements: Vec<(B256, u64)>,
}

pub(crate) struct History {
    pub(crate) devnet: Devnet,
    pub(crate) auctions: Vec<Past>,
    pub(crate) blocks: [u64; 2],
}

pub(crate) static HISTORY: LazyLock<History> = LazyLock::new(|| play().unwrap());

fn play() -> anyhow::Result<History> {
    let devnet = Devnet::start_empty()?;
    let (trader, winner, rival) =
        (devnet.trader("ada")?, devnet.solver("otter")?, devnet.solver("heron")?);
    let markets = [
        (WETH, USDC, 18, 0.2),
        (USDC, WETH, 6, 90.0),
        (WETH, COW, 18, 1.5),
        (DAI, WETH, 18, 700.0),
    ];
    let (first, mut auctions) = (devnet.node.head()?.0 + 1, Vec::new());
    for index in 0..AUCTIONS {
        let (mut orders, mut wins, mut losses) = (Vec::new(), Vec::new(), Vec::new());
        for (sell, buy, decimals, amount) in
            markets.into_iter().cycle().skip(index).take(1 + usize::from(index == SHARED))
        {
            let amount = units(amount * (1 + index * 7 % 5) as f64, decimals);
            let order = devnet.place_order(OrderRequest::sell(&trader, amount, sell, buy))?;
            let margin = [7, 2, 12, 5, 8][index % 5];
            wins.push(devnet.bid(winner.address, &[(&order, amount)], margin)?);
            losses.push(devnet.bid(rival.address, &[(&order, amount)], margin + 3)?);
            orders.push(order);
        }
        let auction = devnet.publish_auction(orders, [wins.clone(), losses].concat())?;
        let mut settlements = Vec::new();
        for bid in &wins {
            let receipt = devnet.node.execute(
                &winner,
                &Transaction::new(SETTLEMENT, devnet.settle_call(bid, auction.id)),
            )?;
            devnet.index_trades(&receipt, &bid.fills)?;
            devnet.link_settlement(&auction, bid, receipt.transaction_hash)?;
            settlements.push((receipt.transaction_hash, receipt.block()));
        }
        auctions.push(Past { id: auction.id, settlements });
    }
    let last = devnet.node.head()?.0;
    devnet.node.mine_to(last + 40)?;
    Ok(History { devnet, auctions, blocks: [first, last] })
}

pub(crate) fn all_ids() -> Vec<u64> {
    HISTORY.auctions.iter().map(|auction| auction.id).collect()
}

pub(crate) fn through_pool(request: &Request, fee_bps: u16) -> Reply {
    Reply::Whole(200, MockSolver::Pool { fee_bps }.answer(&request.body).unwrap().into())
}

pub(crate) fn pool_solver(fee_bps: u16) -> Server {
    Server::start(move |request| through_pool(request, fee_bps))
}

pub(crate) fn forward(devnet_origin: &str, request: &Request) -> Reply {
    let agent: ureq::Agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let url = format!("{devnet_origin}{}", request.path);
    let response = if request.body.is_empty() {
        agent.get(url).call()
    } else {
        agent.post(url).send(&request.body)
    };
    let mut response = response.unwrap();
    Reply::Whole(response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
}

pub(crate) fn origin(devnet: &Devnet) -> String {
    devnet.rpc_url.trim_end_matches("/rpc").to_owned()
}

pub(crate) struct Lab {
    folder: TempDir,
    /// The node, API and bucket.
    pub(crate) front: Server,
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self::with(|_| None)
    }

    /// `meddle` may answer in the devnet's place.
    pub(crate) fn with(meddle: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        Self::on(&HISTORY.devnet, meddle)
    }

    pub(crate) fn on(
        devnet: &Devnet,
        meddle: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let origin = origin(devnet);
        let front = Server::start(move |request| {
            meddle(request).unwrap_or_else(|| forward(&origin, request))
        });
        Self { folder: tempfile::tempdir().unwrap(), front }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A program that runs in the folder and can reach nothing but what its flags name.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("COWITNESS_NO_PUBLIC_ENDPOINTS", "1")
            .current_dir(self.folder.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn cowitness(&self, words: &str) -> Ran {
        Ran::of(
            self.program(env!("CARGO_BIN_EXE_cowitness"))
                .args(words.split_whitespace())
                .output()
                .unwrap(),
        )
    }

    pub(crate) fn flags(&self, more: &str) -> String {
        let url = &self.front.url;
        format!(
            "--chain base --no-public-endpoints --rpc-url {url}/rpc --api-url {url}/cow --staging-api-url {url}/barn \
             --bucket-url {url}/bucket --json-out rows.jsonl {more}"
        )
    }

    /// `cow-backtester` with no window.
    pub(crate) fn command(&self, flags: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cow-backtester"));
        command.args(self.flags(flags).split_whitespace());
        command
    }

    /// Over all the auctions, unless the flags name other blocks.
    pub(crate) fn start(&self, flags: &str) -> Child {
        self.command(&format!("{} {flags}", window())).spawn().unwrap()
    }

    pub(crate) fn run(&self, flags: &str) -> Ran {
        finish(self.start(flags))
    }

    pub(crate) fn saved(&self) -> Saved {
        let text = std::fs::read_to_string(self.path("rows.jsonl")).unwrap_or_default();
        let lines = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let (metas, rows): (Vec<_>, Vec<_>) = lines.partition(|line| line.get("_meta").is_some());
        Saved { rows, metas: metas.into_iter().map(|mut line| line["_meta"].take()).collect() }
    }

    /// The lines of a run that must exit with 0.
    pub(crate) fn backtest(&self, flags: &str) -> Saved {
        self.run(flags).expect(0);
        self.saved()
    }

    pub(crate) fn wait_until(&self, condition: impl Fn(&Saved) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !condition(&self.saved()) {
            assert!(Instant::now() < deadline, "gave up waiting, with {:?}", self.saved().ids());
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

pub(crate) fn window() -> String {
    format!("--from-block {} --to-block {}", HISTORY.blocks[0], HISTORY.blocks[1])
}

pub(crate) fn finish(child: Child) -> Ran {
    Ran::of(child.wait_with_output().unwrap())
}

pub(crate) fn stop(child: Child, signal: &str) -> Ran {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    finish(child)
}

pub(crate) struct Ran {
    code: Option<i32>,
    /// Standard output, then standard error.
    pub(crate) text: String,
}

impl Ran {
    fn of(output: Output) -> Self {
        Self {
            code: output.status.code(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    #[track_caller]
    pub(crate) fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }
}

pub(crate) struct Saved {
    pub(crate) rows: Vec<Value>,
    pub(crate) metas: Vec<Value>,
}

impl Saved {
    pub(crate) fn ids(&self) -> Vec<u64> {
        self.rows.iter().map(|row| row["auction_id"].as_u64().unwrap()).collect()
    }

    pub(crate) fn meta(&self) -> &Value {
        self.metas.last().unwrap()
    }

    /// The value at a JSON pointer, in each row.
    pub(crate) fn each(&self, pointer: &str) -> Vec<Value> {
        self.rows.iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
    }
}
