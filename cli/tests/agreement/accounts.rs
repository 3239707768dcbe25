//! What each command says of a scenario, under common names.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;
use cowitness_devnet::Scenario;
use serde_json::{Value, json};

use crate::sources::{DEVNET, Desk, blocks};

/// The facts that a command states. One that it is silent on is left out.
pub(crate) type Account = BTreeMap<&'static str, Value>;

const IN_ATOMS: [&str; 3] = ["surplus", "protocol_fee", "partner_fee"];
const FEES: [&str; 3] = ["protocol_fee", "partner_fee", "network_fee"];

/// The commands that cover a range of blocks have run; the others run on demand.
pub(crate) struct Accounts<'a> {
    desk: &'a Desk,
    audited: Vec<Value>,
    backtested: Vec<Value>,
}

impl<'a> Accounts<'a> {
    pub(crate) fn gather(desk: &'a Desk) -> Self {
        let all = DEVNET.scenarios();
        let range = blocks(all[0].name, all[all.len() - 1].name);
        let mut accounts = Self { desk, audited: Vec::new(), backtested: Vec::new() };
        for env in all.iter().filter_map(|it| desk.env(it)).collect::<BTreeSet<_>>() {
            accounts.audited.extend(desk.audit(&format!("{range} --env {env}")));
            let flags = format!("{range} --env {env} --compete --max-auctions 0");
            accounts.backtested.extend(desk.backtest(&flags).rows);
        }
        accounts
    }

    pub(crate) fn certify(&self, scenario: &Scenario) -> Account {
        let certificate =
            self.desk.run(&format!("certify --network base --json {}", scenario.tx)).json();
        let subject = &certificate["subject"];
        let check = |id| find_check(&certificate["checks"], id);
        let is_believed = check("C16")["verdict"] != "UNCERTAIN";
        let trades: Vec<_> =
            items(&check("C10")["orders"]).filter(|it| it["liquidity"] == false).collect();
        let mut account = Account::from([
            ("has_trades", json!(is_believed && !trades.is_empty())),
            ("is_believed", json!(is_believed)),
        ]);
        // What a certificate repeats from a copy that it does not believe is no statement.
        if !is_believed {
            return account;
        }
        let score = check("C17");
        let timeliness = check("C6");
        account.extend([
            ("auction_id", subject["auction_id"].clone()),
            ("solver", subject["solver"].clone()),
            ("block", subject["block_number"].clone()),
            ("verdict", certificate["overall"].clone()),
        ]);
        if timeliness["landed_block"].is_u64() {
            account.insert("is_late", json!(timeliness["late_by_blocks"].is_u64()));
        }
        if !score.is_null() {
            account.insert("score_is_reproduced", json!(score["verdict"] == "PASS"));
            account.insert("score_is_refuted", json!(score["verdict"] == "UNCERTAIN"));
            account.insert("score", score["reported_score"].clone());
        }
        add_money(&mut account, &trades, |trade, figure, unit| &trade["money"][figure][unit]);
        account
    }

    pub(crate) fn others(
        &self,
        scenario: &Scenario,
        certified: &Account,
    ) -> [(&'static str, Account); 3] {
        let account = |of: fn(&Self, &Scenario, &str) -> Account| {
            self.desk.env(scenario).map_or_else(Account::new, |env| of(self, scenario, env))
        };
        [
            // An auction's audit takes its amounts from the record, so it has none to disbelieve.
            (
                "auction",
                if certified["is_believed"] == true {
                    account(Self::auction)
                } else {
                    Account::new()
                },
            ),
            ("audit", account(Self::audit)),
            ("backtest", account(Self::backtest)),
        ]
    }

    fn auction(&self, scenario: &Scenario, env: &str) -> Account {
        let Some(id) = scenario.auction_id else { return Account::new() };
        let report =
            self.desk.run(&format!("auction {id} --network base --env {env} --json")).json();
        let is_this = |bid: &&Value| bid["landing"]["tx_hash"] == json!(scenario.tx);
        let bids: Vec<_> = items(&report["bids"]).filter(is_this).collect();
        let Some(first) = bids.first() else { return Account::new() };
        let orders = bids.iter().flat_map(|bid| items(&bid["orders"]));
        let orders: Vec<_> = orders.filter(|order| order["scores"] == true).collect();
        let has_check = |check: &str| bids.iter().filter(|bid| bid["score_check"] == check).count();
        let score = sum(bids.iter().map(|bid| &bid["reported_score"]));
        let mut account = Account::from([
            ("auction_id", json!(id)),
            ("solver", first["solver"].clone()),
            ("block", first["landing"]["block"].clone()),
            ("is_late", json!(first["landing"]["status"] == "late")),
            ("score", json!(score.map(|wei| wei.to_string()))),
            ("score_is_reproduced", json!(has_check("reproduced") == bids.len())),
            ("score_is_refuted", json!(has_check("differs") > 0)),
        ]);
        account.extend(IN_ATOMS.map(|figure| (figure, by_order(&orders, |order| &order[figure]))));
        account
    }

    fn audit(&self, scenario: &Scenario, _: &str) -> Account {
        let Some(row) = self.audited.iter().find(|row| row["tx_hash"] == json!(scenario.tx)) else {
            return Account::from([("has_trades", json!(false))]);
        };
        let is_flagged = |id| !find_check(&row["flagged"], id).is_null();
        let trades: Vec<_> = items(&row["trades"]).collect();
        let mut account = Account::from([
            ("is_believed", json!(!is_flagged("C16"))),
            ("auction_id", row["auction_id"].clone()),
            ("solver", row["solver"].clone()),
            ("block", row["block_number"].clone()),
            ("verdict", row["verdict"].clone()),
            ("is_late", json!(row["late_by_blocks"].is_u64())),
            ("score_is_refuted", json!(is_flagged("C17"))),
        ]);
        add_money(&mut account, &trades, |trade, figure, unit| &trade[unit][figure]);
        account
    }

    fn backtest(&self, scenario: &Scenario, _: &str) -> Account {
        let own = self.backtested.iter().filter_map(|row| {
            Some((row, items(&row["winner_txs"]).find(|it| it["tx"] == json!(scenario.tx))?))
        });
        let own: Vec<_> = own.collect();
        let Some((row, tx)) = own.iter().min_by_key(|(row, _)| row["auction_id"].as_u64()) else {
            return Account::from([("has_trades", json!(false))]);
        };
        let wei = |key: &str| own.iter().map(|(_, tx)| tx[key].as_f64().unwrap()).sum::<f64>();
        let mut account = Account::from([
            ("has_trades", json!(true)),
            ("auction_id", row["auction_id"].clone()),
            ("solver", tx["submitter"].clone()),
            ("block", tx["block"].clone()),
            ("is_late", json!(tx["block"].as_u64() > row["auction_deadline_block"].as_u64())),
            ("surplus_wei", json!(wei("surplus_wei") - wei("fee_wei"))),
            ("fees_wei", json!(wei("fee_wei"))),
        ]);
        // The row's score is that of all the auction's winners.
        if items(&row["winner_txs"]).count() == 1 {
            let score = sum(own.iter().map(|(row, _)| &row["official"]["score_wei"]));
            account.insert("score", json!(score.map(|wei| wei.to_string())));
        }
        account
    }

    /// Guards against agreement by silence: of a plain trade, each command states all that it can.
    pub(crate) fn assert_complete(&self) {
        let direct = DEVNET.scenario("direct");
        let certified = self.certify(direct);
        assert_eq!(certified["auction_id"], json!(direct.auction_id));
        for ((command, account), facts) in
            self.others(direct, &certified).into_iter().zip([10, 12, 8])
        {
            assert_eq!(account.len(), facts, "{command}: {account:?}");
            for (fact, value) in account {
                assert!(certified.contains_key(fact), "{fact}");
                assert!(!value.to_string().contains("null"), "{command}: {fact} is {value}");
            }
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The entry of the check with this number, or null.
fn find_check<'a>(list: &'a Value, id: &str) -> &'a Value {
    let is_it = |entry: &&Value| entry["check"].as_str().unwrap().split('.').next() == Some(id);
    items(list).find(is_it).unwrap_or(&Value::Null)
}

/// `None` if any amount is unknown.
fn sum<'a>(amounts: impl Iterator<Item = &'a Value>) -> Option<U256> {
    amounts.map(|amount| amount.as_str()?.parse::<U256>().ok()).sum()
}

/// One figure of each order, summed over its trades.
fn by_order(trades: &[&Value], figure: impl Fn(&Value) -> &Value) -> Value {
    let of_order = |uid: &Value| {
        let own = trades.iter().filter(|trade| trade["uid"] == *uid);
        let total = sum(own.map(|trade| figure(trade))).map(|atoms| atoms.to_string());
        (uid.as_str().unwrap()[..10].to_owned(), json!(total))
    };
    Value::Object(trades.iter().map(|trade| of_order(&trade["uid"])).collect())
}

/// `amount` gives a trade's figure in `atoms` or in `native` wei.
fn add_money(
    account: &mut Account,
    trades: &[&Value],
    amount: for<'a> fn(&'a Value, &str, &str) -> &'a Value,
) {
    for figure in IN_ATOMS {
        account.insert(figure, by_order(trades, |trade| amount(trade, figure, "atoms")));
    }
    for (fact, figures) in [("surplus_wei", &["surplus"][..]), ("fees_wei", &FEES)] {
        let parts =
            trades.iter().flat_map(|trade| figures.iter().map(|it| amount(trade, it, "native")));
        account.extend(sum(parts).map(|wei| (fact, json!(f64::from(wei)))));
    }
}
