//! What the address bar can say.

use cowitness_core::audit::Scope;
use cowitness_core::certify::Subject;
use cowitness_core::{Env, Network};
use cowitness_host::{Failure, Link};
use serde::{Deserialize, Serialize};
use web_sys::UrlSearchParams;

/// One of the page's forms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    /// For a trade or a wallet.
    Trade,
    /// For an auction's competition or its penalty caps.
    Auction,
    /// For a solver team's files.
    Solver,
}

impl Tab {
    /// Its name in the page's HTML.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trade => "trade",
            Self::Auction => "auction",
            Self::Solver => "solver",
        }
    }
}

/// A bundle that comes with the page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Example {
    /// A settlement that passes.
    Honest,
    /// A settlement that pays less than its bid.
    Dishonest,
}

impl Example {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Honest => "honest",
            Self::Dishonest => "dishonest",
        }
    }
}

/// What to ask of an auction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Whether its scores and winners follow the rules.
    Competition,
    /// Whether its penalty caps do.
    Caps,
}

/// Where an auction ran.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deployment {
    /// The chain.
    pub network: Network,
    /// Production or staging.
    pub env: Env,
}

/// One auction.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Auction {
    /// Each deployment numbers its auctions by itself.
    pub deployment: Deployment,
    /// Its number.
    pub id: u64,
}

/// A wallet, and which of its settlements to certify.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wallet {
    /// `None` searches every chain.
    pub(crate) network: Option<Network>,
    pub(crate) owner: Scope,
    /// How many of the newest.
    pub(crate) limit: usize,
}

impl Wallet {
    /// How many settlements are added at a time: as many as the public API serves within a minute.
    pub(crate) const STEP: usize = 20;
    pub(crate) const MOST: usize = 200;

    /// Its address, in lower case.
    pub fn address(self) -> String {
        match self.owner {
            Scope::Owner(address) => format!("{address:#x}"),
            _ => String::new(),
        }
    }
}

/// What the page shows.
#[derive(Clone, PartialEq, Eq)]
pub enum Route {
    /// A form, alone or with a result that has no address.
    Blank(Tab),
    /// A certificate.
    Trade(Subject),
    /// A wallet's settlements.
    Wallet(Wallet),
    /// An example's certificate.
    Example(Example),
    /// A report on an auction.
    Auction(Auction, Question),
}

impl Route {
    /// What was pasted into the box.
    pub fn pasted(text: &str, network: Option<Network>) -> Result<Self, Failure> {
        let linked = text.split_once("/address/").and_then(|(_, rest)| rest.get(..42));
        match Scope::owner(linked.unwrap_or(text)) {
            Ok(owner) => Ok(Self::Wallet(Wallet { network, owner, limit: Wallet::STEP })),
            Err(_) => Ok(Self::Trade(text.parse::<Subject>()?.on(network)?)),
        }
    }

    /// Reads an address's query. One that cannot be followed fails on the tab that it was meant for.
    pub fn parse(query: &str) -> Result<Self, (Tab, Failure)> {
        let parameters = UrlSearchParams::new_with_str(query).ok();
        let get = |name: &str| parameters.as_ref()?.get(name).filter(|value| !value.is_empty());
        // `auto`, like any unknown name, leaves the chain to be found.
        let network = get("net").and_then(|name| name.parse().ok());
        if let Some(text) = get("tx").or_else(|| get("order")) {
            let subject = text.parse().and_then(|subject: Subject| subject.on(network));
            let subject = subject.map_err(|error| (Tab::Trade, error.into()))?;
            let fill = get("order").and_then(|uid| subject.with_order(uid.parse().ok()?).ok());
            return Ok(Self::Trade(fill.unwrap_or(subject)));
        }
        if let Some(address) = get("wallet") {
            let owner = Scope::owner(&address)
                .map_err(|error| (Tab::Trade, Failure::new("bad_subject", error.to_string())))?;
            let limit = get("limit").and_then(|limit| limit.parse().ok()).unwrap_or(Wallet::STEP);
            return Ok(Self::Wallet(Wallet {
                network,
                owner,
                limit: limit.clamp(1, Wallet::MOST),
            }));
        }
        let view = get("view");
        if let Some(id) = get("auction") {
            let auction = || {
                let env = get("env").map(|env| env.parse()).transpose()?.unwrap_or_default();
                let deployment = Deployment { network: network.ok_or_else(no_network)?, env };
                Ok(Auction { deployment, id: auction_id(&id)? })
            };
            let question = match view.as_deref() {
                Some("caps") => Question::Caps,
                _ => Question::Competition,
            };
            return Ok(Self::Auction(auction().map_err(|why| (Tab::Auction, why))?, question));
        }
        Ok(match (get("example").as_deref(), view.as_deref()) {
            (Some("dishonest"), _) => Self::Example(Example::Dishonest),
            (Some(_), _) => Self::Example(Example::Honest),
            (_, Some("auction" | "caps")) => Self::Blank(Tab::Auction),
            (_, Some("solver")) => Self::Blank(Tab::Solver),
            _ => Self::Blank(Tab::Trade),
        })
    }

    /// The query of its address: empty, or starting with `?`.
    pub fn query(&self) -> String {
        match *self {
            Self::Blank(Tab::Trade) => String::new(),
            Self::Blank(Tab::Auction) => "?view=auction".to_owned(),
            Self::Blank(Tab::Solver) => "?view=solver".to_owned(),
            Self::Example(example) => format!("?example={}", example.name()),
            Self::Trade(subject) => {
                let mut query = format!("?net={}", subject.network().map_or("auto", Network::name));
                query.extend(subject.tx_hash().map(|tx| format!("&tx={tx}")));
                query.extend(subject.order().map(|uid| format!("&order={uid}")));
                query
            }
            Self::Wallet(wallet @ Wallet { network, limit, .. }) => {
                let network = network.map_or("auto", Network::name);
                let mut query = format!("?net={network}&wallet={}", wallet.address());
                query.extend((limit != Wallet::STEP).then(|| format!("&limit={limit}")));
                query
            }
            Self::Auction(Auction { deployment: Deployment { network, env }, id }, question) => {
                let env = if env == Env::Staging { "&env=staging" } else { "" };
                let view = if question == Question::Caps { "&view=caps" } else { "" };
                format!("?net={network}&auction={id}{env}{view}")
            }
        }
    }

    pub(crate) fn link(&self, label: impl Into<String>) -> Link {
        Link { label: label.into(), query: self.query() }
    }

    /// The chain, if it names just one.
    pub fn network(&self) -> Option<Network> {
        match self {
            Self::Blank(_) | Self::Example(_) => None,
            Self::Trade(subject) => subject.network(),
            Self::Wallet(wallet) => wallet.network,
            Self::Auction(auction, _) => Some(auction.deployment.network),
        }
    }

    /// The form that stands above it.
    pub fn tab(&self) -> Tab {
        match *self {
            Self::Blank(tab) => tab,
            Self::Trade(_) | Self::Wallet(_) | Self::Example(_) => Tab::Trade,
            Self::Auction(..) => Tab::Auction,
        }
    }
}

/// The failure of an auction that is given without its chain.
pub fn no_network() -> Failure {
    Failure::new("no_network", "choose the network that the auction ran on")
}

/// Reads an auction's id as it was typed.
pub fn auction_id(text: &str) -> Result<u64, Failure> {
    let hint = "give the auction's id as a whole number, such as 28538777, or choose a file";
    text.trim().parse().map_err(|_| Failure::new("bad_options", hint))
}
