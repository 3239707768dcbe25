//! An audit of a range or a wallet, and a batch.

use serde_json::{Value, json};

use super::world::{World, access, owners, plan, tx};
use crate::audit::{Audit, Event, Scope};
use crate::protocol::network::Network;
use crate::report::Terminal;
use crate::runs::Pace;
use crate::runs::audit::{Error, News, Passed, once, wallet};
use crate::runs::batch::{List, batch};

fn audit(world: &mut World, scope: Scope) -> Audit {
    world.finish(once(&access(Pace::new(4, 0)), plan(scope))).0.unwrap()
}

#[test]
fn a_warning_reaches_the_row_the_text_the_page_the_table_and_the_totals() {
    let audit = audit(&mut World::with(&["direct", "poor-price"]), Scope::Everything);
    let events: Vec<_> = audit.rows().cloned().map(Event::settlement).collect();
    let table: Vec<_> = audit.table().skip(1).collect();
    for ((event, cells), is_poor) in events.iter().zip(&table).zip([false, true]) {
        let forms = [
            serde_json::to_string(event).unwrap(),
            event.to_text(Terminal::default()),
            event.headline(),
            cells.join(","),
        ];
        assert_eq!(forms.map(|form| form.to_lowercase().contains("poor price")), [is_poor; 4]);
        assert_eq!(event.is_alert(), is_poor);
    }
    assert_eq!(serde_json::to_value(&audit).unwrap()["warnings"], json!({ "poor_price": 1 }));
    assert!(audit.to_text(Terminal::default()).contains("poor price"));
    assert!(audit.to_html().contains("Poor price"));
}

#[test]
fn a_batch_adds_up_each_wallets_own_trades_and_no_trade_twice() {
    let totals = |summary: Value| (summary["trades"].clone(), summary["totals"].clone());
    let batch_totals = |scopes: &[Scope]| {
        let mut list = List::default();
        for (line, scope) in scopes.iter().enumerate() {
            list.add(line, tx("extra-order").to_string().parse().unwrap(), *scope);
        }
        let run = batch(&access(Pace::new(4, 0)), list, false);
        totals(serde_json::to_value(World::with(&["extra-order"]).finish(run).0).unwrap())
    };
    let audit_totals = |scope| {
        totals(serde_json::to_value(audit(&mut World::with(&["extra-order"]), scope)).unwrap())
    };
    let wallets: Vec<_> = owners("extra-order").into_iter().map(Scope::Owner).collect();
    assert_eq!(batch_totals(&wallets[..1]), audit_totals(wallets[0]));
    assert_ne!(audit_totals(wallets[0]), audit_totals(Scope::Everything));
    assert_eq!(batch_totals(&wallets), audit_totals(Scope::Everything));
    assert_eq!(batch_totals(&[wallets[0], Scope::Everything]), audit_totals(Scope::Everything));
}

#[test]
fn settlements_start_at_their_pace_and_a_stopped_audit_says_what_it_left_out() {
    let mut world = World::with(&["direct", "jit", "swap"]);
    let mut run = once(&access(Pace::new(16, 2_000)), plan(Scope::Everything));
    let mut rows = 0;
    world.drive(&mut run, 3_000, |news| rows += usize::from(matches!(news, News::Event(_))));
    run.stop();
    let audit = world.finish(run).0.unwrap();
    let starts = world.requests.iter().filter(|(_, brief)| brief.contains("by_tx_hash"));
    let times: Vec<_> = starts.map(|(time, _)| *time).collect();
    assert_eq!((rows, times.len(), times[1] - times[0]), (2, 2, 2_000));
    assert!(!audit.is_complete() && audit.not_covered()[0].starts_with("The newest 1 "));
}

#[test]
fn a_wallet_is_found_on_its_chain_and_a_higher_limit_fetches_only_older_trades() {
    let mut world = World::with(&["direct", "jit"]);
    let owner = owners("direct")[0];
    let access = access(Pace::new(4, 0));
    let passed = Passed::default();
    let run = |limit| wallet(&access, Scope::Owner(owner), None, limit, &passed);
    assert!(matches!(world.finish(run(1)).0, Err(Error::Unlisted(_))));

    world.list_trades_of(owner);
    let newest = world.finish(run(1)).0.unwrap();
    assert_eq!((newest.network, newest.has_more), (Network::Base, true));
    assert_eq!(newest.audit.rows().map(|row| row.tx_hash).collect::<Vec<_>>(), [Some(tx("jit"))]);
    assert!(newest.audit.not_covered()[0].contains("Gnosis"));
    let all = world.finish(run(2)).0.unwrap();
    assert_eq!((all.audit.rows().count(), all.has_more, world.asked("by_tx_hash")), (2, false, 2));
}
