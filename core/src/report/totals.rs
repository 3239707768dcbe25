//! Where the money of many trades went, and how much of it each total covers.

use super::document::{Block, Facts, Line, Section};
use crate::audit::figures::Destination;
use crate::audit::totals::{Priced, Totals};
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::text::amount::UNKNOWN;
use crate::text::{count, short};

/// The totals of more tokens than this, and any further outliers, are left to the JSON.
const TOKENS_SHOWN: usize = 8;
const OUTLIERS_SHOWN: usize = 5;

const BASIS: &str = "Surplus is what an order got beyond its limit price. Each trade is valued at its own auction's prices. A network fee is worked out from prices that the sender of the transaction states. A token's own transfer fee is in none of these totals.";

impl Destination {
    fn label(self) -> &'static str {
        match self {
            Self::Surplus => "Surplus kept",
            Self::ProtocolFee => "Protocol fees",
            Self::PartnerFee => "Partner fees",
            Self::NetworkFee => "Network fees",
            Self::TotalFee => "All fees",
            Self::Shortfall => "Short of the bid",
        }
    }
}

impl Totals {
    /// The total of each destination in the chain's coin, with the tokens that make it up.
    pub(super) fn section(&self, network: Network) -> Section {
        let coin = Token::native(network);
        let mut facts = Facts::default();
        for destination in Destination::ALL {
            let tokens = self.in_tokens(destination);
            if destination != Destination::Shortfall || !tokens.is_empty() {
                facts.add(destination.label(), self.line(destination, &coin, tokens));
            }
        }
        let unvalued = self.trades - self.covered.get(Destination::Surplus);
        let unvalued = (unvalued > 0).then(|| {
            let trades = count(unvalued, "trade");
            Block::note(format!("{trades} could not be valued in {}.", coin.name()))
        });
        let blocks = [Block::Facts(facts)].into_iter().chain(self.outlier_warnings(&coin));
        let title = format!("Where the money went on {}", network.title());
        Section::new(title, blocks.chain(unvalued).chain([Block::note(BASIS)]))
    }

    /// One total: in the chain's coin as far as it could be valued, and then token by token.
    fn line(&self, destination: Destination, coin: &Token, mut tokens: Vec<String>) -> Line {
        let valued = self.covered.get(destination);
        let known: usize = self.by_token.values().map(|it| it.covered.get(destination)).sum();
        if tokens.len() > TOKENS_SHOWN {
            let hidden = tokens.split_off(TOKENS_SHOWN).len();
            tokens.push(format!("and {}", count(hidden, "more token")));
        }
        let tokens = if tokens.is_empty() { None } else { Some(tokens.join(", ")) };
        let stressed = |text: String| {
            if destination == Destination::TotalFee {
                Line::default().strong(text)
            } else {
                Line::from(text)
            }
        };
        if known == 0 {
            return Line::from(UNKNOWN);
        }
        if valued == 0 {
            let amounts = tokens.unwrap_or_else(|| "none".to_owned());
            return stressed(amounts).plain(self.coverage(known));
        }
        let sum = self.native.get(destination);
        let sum = sum.map_or_else(|| "too large to add up".to_owned(), |wei| coin.amount(wei));
        let line = stressed(sum).plain(self.coverage(valued));
        match tokens {
            None => line,
            Some(tokens) if known == valued => line.soft(format!("  ({tokens})")),
            Some(tokens) => line.soft(format!("  ({} come to {tokens})", count(known, "trade"))),
        }
    }

    /// `, counting 2 of 5 trades`, or nothing for a total that covers them all.
    fn coverage(&self, covered: usize) -> String {
        if covered == self.trades {
            String::new()
        } else {
            format!(", counting {covered} of {}", count(self.trades, "trade"))
        }
    }

    /// What went to a destination in each token of which any went there.
    fn in_tokens(&self, destination: Destination) -> Vec<String> {
        let covering = self.by_token.values().filter(|it| it.covered.get(destination) > 0);
        let amounts = covering.filter_map(|it| match it.atoms.get(destination) {
            Some(sum) if sum.0.is_zero() => None,
            Some(sum) => Some(it.token.amount(sum)),
            None => Some(format!("too much {} to add up", it.token.name())),
        });
        amounts.collect()
    }

    fn outlier_warnings(&self, coin: &Token) -> Vec<Block> {
        let coin = coin.name();
        let sentence = |trade: &&Priced| {
            let token = self.by_token.get(&trade.token);
            let token = token.map_or_else(|| short(trade.token), |it| it.token.name());
            let consequence = if trade.left_out {
                format!("does not fit the trade itself, so the totals in {coin} leave it out")
            } else {
                format!(
                    "is far from its price in the other trades, and may distort the totals in {coin}"
                )
            };
            format!("In {}, the auction's price of {token} {consequence}.", trade.tx_hash)
        };
        let outliers = self.outliers();
        let hidden = outliers.len().saturating_sub(OUTLIERS_SHOWN);
        let more =
            (hidden > 0).then(|| format!("The JSON lists {}.", count(hidden, "more outlier")));
        let shown = outliers.iter().take(OUTLIERS_SHOWN).map(sentence);
        shown.chain(more).map(Block::warning).collect()
    }
}
