//! What the page's script asks before it calls a view: what an address or a pasted text means, what
//! a file is, and whether settings can be used. Each answer is JSON.

use cowitness_core::file::File;
use cowitness_host::{Failure, Settings, json};
use js_sys::{Array, Uint8Array};
use serde::Serialize;

use crate::call::Ask;
use crate::route::{Question, Route, Tab};
use crate::{AuctionView, CapsView, TradeView, TraderView};

/// Where the page is to go.
#[derive(Serialize)]
struct Destination {
    tab: Tab,
    /// Its address, tidied. Nothing else that was typed may reach the address bar, as it may be a key.
    query: String,
    /// What to ask a view, unless it is a blank form.
    ask: Option<Ask>,
    /// The name of the page's own bundle that goes with the question.
    example: Option<&'static str>,
    /// Why the address cannot be followed.
    failure: Option<Failure>,
}

fn destination(route: Result<Route, (Tab, Failure)>, is_pasted: bool) -> Result<String, Failure> {
    let (route, failure) = match route {
        Ok(route) => (route, None),
        Err((tab, failure)) => (Route::Blank(tab), Some(failure)),
    };
    let (tab, query) = (route.tab(), route.query());
    let example = if let Route::Example(name) = route { Some(name) } else { None };
    let ask = match route {
        Route::Blank(_) => None,
        Route::Trade(subject) => Some(Ask::new(&TradeView { subject, is_pasted })),
        Route::Order(subject) => Some(Ask::new(&TraderView::Order(subject))),
        Route::Wallet(wallet) => Some(Ask::new(&TraderView::Wallet(wallet))),
        Route::Wallets(wallets) => Some(Ask::new(&TraderView::Wallets(wallets))),
        Route::Example(_) => Some(Ask::new(&TraderView::Example)),
        Route::Auction(it, Question::Competition) => Some(Ask::new(&AuctionView::Id(it))),
        Route::Auction(it, Question::Caps) => Some(Ask::new(&CapsView::Id(it))),
    };
    json(&Destination { tab, query, ask: ask.transpose()?, example, failure })
}

/// Where an address's query leads.
pub fn read_query(query: &str) -> Result<String, Failure> {
    destination(Route::parse(query), false)
}

/// Where the trade form leads. A `network` that is no chain's name leaves the chain to be found.
pub fn read_pasted(text: &str, network: &str) -> Result<String, Failure> {
    destination(Route::pasted(text, network.parse().ok()).map_err(|why| (Tab::Trade, why)), true)
}

/// A file as `[the JSON of its kind and its chain, its plain content]`.
pub fn read_file(bytes: Vec<u8>) -> Result<Array, Failure> {
    let file = File::read(bytes).map_err(|why| Failure::new("bad_file", format!("is {why}")))?;
    let about = json(&(file.kind, file.network))?;
    Ok(Array::of2(&about.into(), &Uint8Array::from(&*file.content)))
}

/// Endpoint settings with every key filled in, once their URLs have been checked.
pub fn read_settings(text: &str) -> Result<String, Failure> {
    let settings = Settings::from_json(text)?;
    settings.sources()?;
    json(&settings)
}
