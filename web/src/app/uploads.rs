//! Taking a user's files to the views that read them.

use std::rc::Rc;

use cowitness_core::file::Kind;
use cowitness_host::Failure;
use cowitness_views::route::{Route, Tab};
use cowitness_views::{Part, Shown, SolverView, trade};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{App, Fields};
use crate::files::{Picked, Upload};
use crate::{browser, frame};

/// The most files that are listed one by one.
const MAX_FILES: usize = 200;

/// The kinds that a file button can ask for, by the name in its `data-kind`.
const ASKED_KINDS: [(&str, Kind); 3] =
    [("body", Kind::Body), ("response", Kind::Response), ("backtest", Kind::Backtest)];

/// A file's path, and the file unless it cannot be read.
type Read = (String, Result<Rc<Upload>, Failure>);

impl App {
    /// `asked_kind` is what the button asked for. It is empty for a drop.
    pub(crate) fn open(self, files: Vec<Picked>, asked_kind: &str) {
        let asked = ASKED_KINDS.iter().find(|(name, _)| *name == asked_kind).map(|(_, kind)| *kind);
        if files.is_empty() || files.len() > MAX_FILES {
            let cause = format!("give from 1 to {MAX_FILES} files, not {}", files.len());
            return self.refuse(Failure::new("bad_file", cause));
        }
        spawn_local(async move {
            let mut all = Vec::new();
            for picked in files {
                let upload = Upload::read(&picked).await.map(|mut upload| {
                    upload.file.kind = asked.unwrap_or(upload.file.kind);
                    Rc::new(upload)
                });
                all.push((picked.path(), upload));
            }
            self.take(all);
        });
    }

    fn take(self, all: Vec<Read>) {
        let readable: Vec<_> = all.iter().filter_map(|(_, upload)| upload.clone().ok()).collect();
        let kinds: Vec<_> = readable.iter().map(|upload| upload.file.kind).collect();
        if let [(_, Err(failure))] = &all[..] {
            return self.refuse(failure.clone());
        }
        if readable.len() < all.len() {
            return self.list(all);
        }
        match (&readable[..], &kinds[..]) {
            _ if kinds.iter().all(|kind| *kind == Kind::Backtest) => {
                self.leave_for(Tab::Solver);
                self.start_lazy(SolverView::Backtest, readable);
            }
            ([only], _) => self.take_one(only.clone()),
            ([body, response], [Kind::Body, Kind::Response])
            | ([response, body], [Kind::Response, Kind::Body]) => {
                self.hold_body(body.clone());
                self.take_one(response.clone());
            }
            _ => self.list(all),
        }
    }

    fn take_one(self, upload: Rc<Upload>) {
        let Fields { network, auction_file, body, response, .. } = self.fields;
        let tab = match (upload.file.kind, self.route.read_untracked().tab()) {
            (Kind::Response, _) | (Kind::Unknown, Tab::Solver) => {
                response.set(Some(upload.clone()));
                Tab::Solver
            }
            (Kind::Body, tab) => {
                self.hold_body(upload.clone());
                if tab == Tab::Solver { Tab::Solver } else { Tab::Auction }
            }
            (Kind::Record, _) | (Kind::Unknown, Tab::Auction) => {
                self.adopt_network(&upload);
                Tab::Auction
            }
            _ => {
                self.leave_for(Tab::Trade);
                frame::fill_trade_form("");
                return self.start(self.check_alone(upload));
            }
        };
        let has_both = body.read_untracked().is_some() && response.read_untracked().is_some();
        if tab == Tab::Auction {
            auction_file.set(Some(upload.clone()));
        }
        match (tab, network.get_untracked()) {
            (Tab::Auction, Some(_)) => self.submit_auction(upload.question()),
            (Tab::Solver, Some(_)) if has_both => self.submit_response(),
            (_, Some(_)) => self.go(Route::Blank(tab)),
            (_, None) => {
                self.go(Route::Blank(tab));
                request_animation_frame(|| browser::focus("network"));
            }
        }
    }

    /// A body may be for its penalty caps or for a response that is still to come, so it is always
    /// kept for the solver's form.
    fn hold_body(self, upload: Rc<Upload>) {
        self.adopt_network(&upload);
        self.fields.body.set(Some(upload));
    }

    /// Takes the chain from a file's tokens. Where they show none, a chain that the user has just
    /// chosen stays, but one that is left over from the last result does not.
    fn adopt_network(self, upload: &Upload) {
        let is_left_over = !matches!(*self.status.read_untracked(), super::Status::Idle)
            && upload.file.kind != Kind::Unknown;
        if upload.file.network.is_some() || is_left_over {
            self.fields.network.set(upload.file.network);
        }
    }

    /// Checks a file that needs no form.
    async fn check_alone(self, upload: Rc<Upload>) -> Result<Shown, Failure> {
        match upload.file.kind {
            Kind::Body | Kind::Record | Kind::Response => Err(Failure::new(
                "bad_file",
                "this is part of an auction; drop it by itself, or a body with one response",
            )),
            _ => trade::verify(&upload.file.content),
        }
    }

    /// Checks each of several files, and lists them all. Backtests are merged into one report.
    fn list(self, all: Vec<Read>) {
        self.leave_for(Tab::Trade);
        frame::fill_trade_form("");
        self.start(async move {
            let (mut parts, mut shards) = (Vec::new(), Vec::new());
            for (name, upload) in all {
                match upload {
                    Ok(upload) if upload.file.kind == Kind::Backtest => shards.push(upload),
                    Ok(upload) => parts.push(Part { name, result: self.check_alone(upload).await }),
                    Err(failure) => parts.push(Part { name, result: Err(failure) }),
                }
            }
            if !shards.is_empty() {
                let paths: Vec<_> = shards.iter().map(|shard| shard.path.as_str()).collect();
                let name = paths.join(", ");
                parts.push(Part { name, result: self.ask(SolverView::Backtest, shards).await });
            }
            Ok(Shown::of_parts(parts))
        });
    }
}
