//! What the address bar can say.

use cowitness_core::audit::{self, WalletError};
use cowitness_core::certify::Subject;
use cowitness_core::{Env, Network};
use cowitness_host::{Failure, Link};
use js_sys::encode_uri_component;
use serde::{Deserialize, Serialize};
use web_sys::UrlSearchParams;

/// One of the page's forms.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tab {
    /// For a trade or a wallet.
    Trade,
    /// For wallets over chains and dates.
    Wallets,
    /// For an auction's competition or its penalty caps.
    Auction,
    /// For a solver team's files.
    Solver,
}

/// What to ask of an auction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Question {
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
#[derive(Clone, Serialize, Deserialize)]
pub struct Wallet {
    /// `None` searches every chain.
    pub(crate) network: Option<Network>,
    /// The other chains on which it is known to have traded.
    pub(crate) also: Vec<Network>,
    /// In lower case.
    pub(crate) address: String,
    /// How many of the newest.
    pub(crate) limit: usize,
}

impl Wallet {
    /// How many settlements are added at a time: as many as the public API serves within a minute.
    pub(crate) const STEP: usize = 20;
    pub(crate) const MOST: usize = 200;

    /// The chain that a link or a prefix names goes before the one that was chosen.
    fn new(pasted: &audit::Wallet, chosen: Option<Network>) -> Self {
        let address = format!("{:#x}", pasted.address());
        Self { network: pasted.network().or(chosen), also: Vec::new(), address, limit: Self::STEP }
    }
}

/// Some wallets, over chains and dates.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wallets {
    /// Each as `LABEL=chain:0x…`, where the label and the chain may be left out.
    pub(crate) wallets: Vec<String>,
    pub(crate) networks: Vec<Network>,
    pub(crate) since: Option<String>,
    pub(crate) until: Option<String>,
}

/// A wallet in the form that [`Wallets`] holds. Of a pasted link, only its address and chain remain.
fn tidied(pasted: &str) -> Result<String, Failure> {
    let wallet: audit::Wallet = pasted.parse().map_err(bad_wallet)?;
    let mut text = String::from_iter(wallet.label().map(|label| format!("{label}=")));
    text.extend(wallet.network().map(|network| format!("{network}:")));
    Ok(format!("{text}{:#x}", wallet.address()))
}

fn bad_wallet(error: WalletError) -> Failure {
    let code = if matches!(error, WalletError::Name) { "ens_name" } else { "bad_subject" };
    Failure::new(code, error.to_string())
}

/// What the page shows.
#[derive(Clone)]
pub(crate) enum Route {
    /// A form, alone or with a result that has no address.
    Blank(Tab),
    /// A certificate.
    Trade(Subject),
    /// A whole order or TWAP.
    Order(Subject),
    /// A wallet's newest settlements.
    Wallet(Wallet),
    /// A statement of several wallets.
    Wallets(Wallets),
    /// The certificate of the bundle of this name, which comes with the page.
    Example(&'static str),
    /// A report on an auction.
    Auction(Auction, Question),
}

impl Route {
    /// What was pasted into the box.
    pub(crate) fn pasted(text: &str, network: Option<Network>) -> Result<Self, Failure> {
        match (text.parse::<Subject>(), text.parse::<audit::Wallet>()) {
            // The chain of a link goes before one that was left chosen in the form.
            (Ok(subject), _) => Ok(Self::Trade(subject.on(subject.network().or(network))?)),
            (_, Ok(wallet)) => Ok(Self::Wallet(Wallet::new(&wallet, network))),
            (Err(error), Err(WalletError::NoAddress)) => Err(error.into()),
            (_, Err(error)) => Err(bad_wallet(error)),
        }
    }

    /// Reads an address's query. One that cannot be followed fails on the tab that it was meant for.
    pub(crate) fn parse(query: &str) -> Result<Self, (Tab, Failure)> {
        let query = Query(UrlSearchParams::new_with_str(query).ok());
        let view = query.get("view");
        let view = view.as_deref();
        if view == Some("wallets") {
            query.wallets().map_err(|why| (Tab::Wallets, why))
        } else if let Some(text) = query.get("tx").or_else(|| query.get("order")) {
            let subject = query.subject(&text).map_err(|why| (Tab::Trade, why))?;
            Ok(if view == Some("order") { Self::Order(subject) } else { Self::Trade(subject) })
        } else if let Some(text) = query.get("wallet") {
            query.wallet(&text).map(Self::Wallet).map_err(|why| (Tab::Trade, why))
        } else if let Some(id) = query.get("auction") {
            let question =
                if view == Some("caps") { Question::Caps } else { Question::Competition };
            Ok(Self::Auction(query.auction(&id).map_err(|why| (Tab::Auction, why))?, question))
        } else {
            Ok(match (query.get("example").as_deref(), view) {
                (Some("dishonest"), _) => Self::Example("dishonest"),
                (Some(_), _) => Self::Example("honest"),
                (_, Some("auction" | "caps")) => Self::Blank(Tab::Auction),
                (_, Some("solver")) => Self::Blank(Tab::Solver),
                _ => Self::Blank(Tab::Trade),
            })
        }
    }

    /// The query of its address: empty, or starting with `?`.
    pub(crate) fn query(&self) -> String {
        let net =
            |network: Option<Network>| format!("?net={}", network.map_or("auto", Network::name));
        match self {
            Self::Blank(Tab::Trade) => String::new(),
            Self::Blank(Tab::Wallets) => "?view=wallets".to_owned(),
            Self::Blank(Tab::Auction) => "?view=auction".to_owned(),
            Self::Blank(Tab::Solver) => "?view=solver".to_owned(),
            Self::Example(name) => format!("?example={name}"),
            Self::Trade(subject) => {
                let mut query = net(subject.network());
                query.extend(subject.tx_hash().map(|tx| format!("&tx={tx}")));
                query.extend(subject.order().map(|uid| format!("&order={uid}")));
                query
            }
            Self::Order(subject) => Self::Trade(*subject).query() + "&view=order",
            Self::Wallet(Wallet { network, also, address, limit }) => {
                let mut query = format!("{}&wallet={address}", net(*network));
                query.extend((*limit != Wallet::STEP).then(|| format!("&limit={limit}")));
                query.extend(also.iter().map(|other| format!("&also={other}")));
                query
            }
            Self::Wallets(Wallets { wallets, networks, since, until }) => {
                let pair =
                    |name, value: &String| format!("&{name}={}", encode_uri_component(value));
                let mut query = "?view=wallets".to_owned();
                query.extend(wallets.iter().map(|wallet| pair("wallet", wallet)));
                query.extend(networks.iter().map(|network| format!("&net={network}")));
                query.extend(since.iter().map(|since| pair("since", since)));
                query.extend(until.iter().map(|until| pair("until", until)));
                query
            }
            Self::Auction(Auction { deployment: Deployment { network, env }, id }, question) => {
                let env = if *env == Env::Staging { "&env=staging" } else { "" };
                let view = if *question == Question::Caps { "&view=caps" } else { "" };
                format!("?net={network}&auction={id}{env}{view}")
            }
        }
    }

    pub(crate) fn link(&self, label: impl Into<String>) -> Link {
        Link { label: label.into(), query: self.query() }
    }

    /// The form that stands above it.
    pub(crate) fn tab(&self) -> Tab {
        match self {
            Self::Blank(tab) => *tab,
            Self::Trade(_) | Self::Order(_) | Self::Wallet(_) | Self::Example(_) => Tab::Trade,
            Self::Wallets(_) => Tab::Wallets,
            Self::Auction(..) => Tab::Auction,
        }
    }
}

/// The parameters of an address.
struct Query(Option<UrlSearchParams>);

impl Query {
    /// Each value of a parameter that is not blank.
    fn all(&self, name: &str) -> Vec<String> {
        let values = self.0.iter().flat_map(|parameters| parameters.get_all(name));
        values.filter_map(|value| value.as_string()).filter(|it| !it.trim().is_empty()).collect()
    }

    fn get(&self, name: &str) -> Option<String> {
        self.all(name).into_iter().next()
    }

    /// `auto`, like any unknown name, names no chain.
    fn networks(&self, name: &str) -> Vec<Network> {
        self.all(name).iter().filter_map(|name| name.parse().ok()).collect()
    }

    fn network(&self) -> Option<Network> {
        self.networks("net").first().copied()
    }

    fn subject(&self, text: &str) -> Result<Subject, Failure> {
        let subject = text.parse::<Subject>()?.on(self.network())?;
        let fill = self.get("order").and_then(|uid| subject.with_order(uid.parse().ok()?).ok());
        Ok(fill.unwrap_or(subject))
    }

    fn wallet(&self, text: &str) -> Result<Wallet, Failure> {
        let wallet = Wallet::new(&text.parse().map_err(bad_wallet)?, self.network());
        let limit = self.get("limit").and_then(|limit| limit.parse().ok()).unwrap_or(wallet.limit);
        Ok(Wallet { limit: limit.clamp(1, Wallet::MOST), also: self.networks("also"), ..wallet })
    }

    fn wallets(&self) -> Result<Route, Failure> {
        let wallets: Result<Vec<_>, _> = self.all("wallet").iter().map(|it| tidied(it)).collect();
        let (networks, since, until) = (self.networks("net"), self.get("since"), self.get("until"));
        Ok(match wallets? {
            wallets if wallets.is_empty() => Route::Blank(Tab::Wallets),
            wallets => Route::Wallets(Wallets { wallets, networks, since, until }),
        })
    }

    fn auction(&self, id: &str) -> Result<Auction, Failure> {
        let no_network =
            || Failure::new("no_network", "choose the network that the auction ran on");
        let network = self.network().ok_or_else(no_network)?;
        let env = self.get("env").map_or(Ok(Env::Prod), |env| env.parse())?;
        let hint = "give the auction's id as a whole number, such as 28538777, or choose a file";
        let id = id.trim().parse().map_err(|_| Failure::new("bad_options", hint))?;
        Ok(Auction { deployment: Deployment { network, env }, id })
    }
}
