//! What the address bar can say.

use cowitness_core::audit::Scope;
use cowitness_core::certify::Subject;
use cowitness_core::{Env, Network};
use cowitness_host::Failure;
use web_sys::UrlSearchParams;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Trade,
    Auction,
    Solver,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Example {
    Honest,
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
pub(crate) enum Question {
    Competition,
    Caps,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Auction {
    pub(crate) network: Network,
    pub(crate) env: Env,
    pub(crate) id: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Wallet {
    pub(crate) network: Option<Network>,
    pub(crate) owner: Scope,
    /// How many of its newest settlements to certify.
    pub(crate) limit: usize,
}

impl Wallet {
    /// As many as the public API serves within a minute.
    pub(crate) const STEP: usize = 20;
    pub(crate) const MOST: usize = 200;

    pub(crate) fn address(self) -> String {
        match self.owner {
            Scope::Owner(address) => format!("{address:#x}"),
            _ => String::new(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Blank(Tab),
    Trade(Subject),
    Wallet(Wallet),
    Example(Example),
    Auction(Auction, Question),
}

impl Route {
    /// What was pasted into the box.
    pub(crate) fn pasted(text: &str, network: Option<Network>) -> Result<Self, Failure> {
        let linked = text.split_once("/address/").and_then(|(_, rest)| rest.get(..42));
        match Scope::owner(linked.unwrap_or(text)) {
            Ok(owner) => Ok(Self::Wallet(Wallet { network, owner, limit: Wallet::STEP })),
            Err(_) => Ok(Self::Trade(text.parse::<Subject>()?.on(network)?)),
        }
    }

    /// A link that cannot be followed fails on the tab that it was meant for.
    pub(crate) fn parse(query: &str) -> Result<Self, (Tab, Failure)> {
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
                Ok(Auction { network: network.ok_or_else(no_network)?, env, id: auction_id(&id)? })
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

    /// Empty, or starting with `?`.
    pub(crate) fn query(self) -> String {
        match self {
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
            Self::Auction(Auction { network, env, id }, question) => {
                let env = if env == Env::Staging { "&env=staging" } else { "" };
                let view = if question == Question::Caps { "&view=caps" } else { "" };
                format!("?net={network}&auction={id}{env}{view}")
            }
        }
    }

    pub(crate) fn tab(self) -> Tab {
        match self {
            Self::Blank(tab) => tab,
            Self::Trade(_) | Self::Wallet(_) | Self::Example(_) => Tab::Trade,
            Self::Auction(..) => Tab::Auction,
        }
    }
}

pub(crate) fn no_network() -> Failure {
    Failure::new("no_network", "choose the network that the auction ran on")
}

pub(crate) fn auction_id(text: &str) -> Result<u64, Failure> {
    let hint = "give the auction's id as a whole number, such as 28538777, or choose a file";
    text.trim().parse().map_err(|_| Failure::new("bad_options", hint))
}
