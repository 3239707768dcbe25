//! The page's state, and every change to it.

mod uploads;

use std::collections::VecDeque;
use std::rc::Rc;

use cowitness_core::{Env, Network};
use cowitness_host::{Failure, Settings};
use cowitness_views::route::{self, Auction, Deployment, Question, Route, Tab};
use cowitness_views::{
    AuctionView, CapsView, Context, LazyView, Shown, SolverView, WalletView, lazy, trade,
};
use futures_util::FutureExt;
use futures_util::future::{AbortHandle, LocalBoxFuture, abortable};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::files::Upload;
use crate::{frame, history, settings};

/// How many results Back and Forward show again without fetching.
const RESULTS_KEPT: usize = 8;

pub(crate) type Local<T> = RwSignal<T, LocalStorage>;

/// A form's place for a file.
pub(crate) type Slot = Local<Option<Rc<Upload>>>;

#[derive(Clone)]
pub(crate) enum Status {
    Idle,
    Busy,
    Shown(Rc<Shown>),
    Failed(Failure),
}

/// What the forms hold. The trade form is plain HTML, and holds its own.
#[derive(Clone, Copy)]
pub(crate) struct Fields {
    pub(crate) network: RwSignal<Option<Network>>,
    pub(crate) env: RwSignal<Env>,
    pub(crate) auction_id: RwSignal<String>,
    /// It stands in for the id.
    pub(crate) auction_file: Slot,
    pub(crate) body: Slot,
    pub(crate) response: Slot,
}

impl Fields {
    fn deployment(self) -> Result<Deployment, Failure> {
        let network = self.network.get_untracked().ok_or_else(route::no_network)?;
        Ok(Deployment { network, env: self.env.get_untracked() })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct App {
    pub(crate) route: RwSignal<Route>,
    pub(crate) status: Local<Status>,
    pub(crate) progress: RwSignal<String>,
    pub(crate) fields: Fields,
    pub(crate) settings: RwSignal<Result<Settings, Failure>>,
    site_settings: StoredValue<Result<Settings, Failure>>,
    running: StoredValue<Option<AbortHandle>>,
    /// By the mark of their history entry.
    kept: StoredValue<VecDeque<(f64, Rc<Shown>)>, LocalStorage>,
}

impl App {
    pub(crate) fn new(site: Result<Settings, Failure>) -> Self {
        Self {
            route: RwSignal::new(Route::Blank(Tab::Trade)),
            status: RwSignal::new_local(Status::Idle),
            progress: RwSignal::default(),
            fields: Fields {
                network: RwSignal::default(),
                env: RwSignal::default(),
                auction_id: RwSignal::default(),
                auction_file: RwSignal::new_local(None),
                body: RwSignal::new_local(None),
                response: RwSignal::new_local(None),
            },
            settings: RwSignal::new(settings::stored().unwrap_or_else(|| site.clone())),
            site_settings: StoredValue::new(site),
            running: StoredValue::new(None),
            kept: StoredValue::new_local(VecDeque::new()),
        }
    }

    /// Shows what the address bar says as the app starts. What was typed before that stays.
    pub(crate) fn begin(self) {
        if !history::query().is_empty() {
            self.follow_address();
        }
    }

    /// Shows what the address bar says, also on Back and Forward.
    pub(crate) fn follow_address(self) {
        let route = match Route::parse(&history::query()) {
            Ok(route) => route,
            Err((tab, failure)) => {
                self.route.set(Route::Blank(tab));
                return self.fail(failure);
            }
        };
        self.fill_fields(&route);
        history::restore_form();
        let mark = history::mark();
        let kept = self.kept.read_value().iter().find(|(own, _)| Some(*own) == mark).cloned();
        match kept {
            Some((_, shown)) => {
                self.route.set(route);
                self.settle(Status::Shown(shown));
            }
            None => self.load(route),
        }
    }

    /// Follows a link within the page.
    pub(crate) fn follow_link(self, query: &str) {
        history::push(query);
        self.follow_address();
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }

    pub(crate) fn go(self, route: Route) {
        if route.query() != history::query() {
            history::push(&route.query());
        }
        history::note_form();
        self.load(route);
    }

    fn fill_fields(self, route: &Route) {
        let fields = self.fields;
        match *route {
            Route::Trade(subject) => {
                let order = || subject.order().map(|uid| uid.to_string());
                frame::fill_trade_form(&subject.tx_hash().or_else(order).unwrap_or_default());
            }
            Route::Auction(Auction { deployment, id }, _) => {
                fields.network.set(Some(deployment.network));
                fields.env.set(deployment.env);
                fields.auction_id.set(id.to_string());
                fields.auction_file.set(None);
            }
            Route::Wallet(wallet) => frame::fill_trade_form(&wallet.address()),
            Route::Blank(_) | Route::Example(_) => frame::fill_trade_form(""),
        }
    }

    fn load(self, route: Route) {
        self.route.set(route.clone());
        match route {
            Route::Blank(_) => self.settle(Status::Idle),
            Route::Example(example) => self.start(trade::example(example)),
            Route::Trade(subject) => {
                self.start(async move { trade::certify(subject, &self.context()).await });
            }
            Route::Wallet(wallet) => self.start_lazy(WalletView(wallet), Vec::new()),
            Route::Auction(auction, Question::Competition) => {
                self.start_lazy(AuctionView::Id(auction), Vec::new());
            }
            Route::Auction(auction, Question::Caps) => {
                self.start_lazy(CapsView::Id(auction), Vec::new());
            }
        }
    }

    pub(crate) fn retry(self) {
        self.load(self.route.get_untracked());
    }

    /// What was typed reaches the address bar only once it is known to be no key.
    pub(crate) fn submit_trade(self) {
        match Route::pasted(&frame::typed_subject(), frame::chosen_network()) {
            Ok(route) => self.go(route),
            Err(failure) => self.refuse(failure),
        }
    }

    pub(crate) fn submit_auction(self, question: Question) {
        let deployment = match self.fields.deployment() {
            Ok(deployment) => deployment,
            Err(failure) => return self.refuse(failure),
        };
        let Some(file) = self.fields.auction_file.get_untracked() else {
            return match route::auction_id(&self.fields.auction_id.get_untracked()) {
                Ok(id) => self.go(Route::Auction(Auction { deployment, id }, question)),
                Err(failure) => self.refuse(failure),
            };
        };
        self.leave_for(Tab::Auction);
        match question {
            Question::Competition => self.start_lazy(AuctionView::Record(deployment), vec![file]),
            Question::Caps => self.start_lazy(CapsView::Body(deployment), vec![file]),
        }
    }

    pub(crate) fn submit_response(self) {
        let Fields { body, response, .. } = self.fields;
        let Some((body, response)) = body.get_untracked().zip(response.get_untracked()) else {
            let cause = "choose both the auction's body and the solver's response to it";
            return self.refuse(Failure::new("bad_options", cause));
        };
        match self.fields.deployment() {
            Ok(deployment) => {
                self.leave_for(Tab::Solver);
                self.start_lazy(SolverView::Response(deployment), vec![body, response]);
            }
            Err(failure) => self.refuse(failure),
        }
    }

    /// A new history entry, for what has no address.
    fn leave_for(self, tab: Tab) {
        let route = Route::Blank(tab);
        if route.query() != history::query() || history::mark().is_some() {
            history::push(&route.query());
        }
        self.route.set(route);
    }

    /// Fails on input, so that the address no longer names the result that was shown before.
    pub(crate) fn refuse(self, failure: Failure) {
        self.leave_for(self.route.get_untracked().tab());
        self.fail(failure);
    }

    pub(crate) fn fail(self, failure: Failure) {
        self.settle(Status::Failed(failure));
    }

    pub(crate) fn cancel(self) {
        self.leave_for(self.route.get_untracked().tab());
        self.settle(Status::Idle);
    }

    /// `None` goes back to the site's own. It is false if they last only until the page is closed.
    pub(crate) fn use_settings(self, chosen: Option<Settings>) -> bool {
        let is_stored = settings::store(chosen.as_ref());
        self.settings.set(chosen.map_or_else(|| self.site_settings.get_value(), Ok));
        self.kept.write_value().clear();
        if !matches!(self.route.get_untracked(), Route::Blank(_)) {
            self.retry();
        }
        is_stored
    }

    /// Takes up what another tab has saved.
    pub(crate) fn reload_settings(self) {
        self.settings.set(settings::stored().unwrap_or_else(|| self.site_settings.get_value()));
    }

    /// The chain that the user is looking at, or whose nodes have just failed.
    pub(crate) fn network_at_hand(self) -> Option<Network> {
        let of_failure = match &*self.status.read_untracked() {
            Status::Failed(failure) => failure.network,
            _ => None,
        };
        of_failure.or(self.route.read_untracked().network())
    }

    fn context(self) -> Context {
        let settings = self.settings.get_untracked();
        Context {
            settings: settings.and_then(|settings| settings::check(&settings).map(|()| settings)),
            progress: Box::new(move |line| self.progress.set(line)),
        }
    }

    /// Stops whatever is running, so that a slow job cannot overwrite a later result.
    fn settle(self, status: Status) {
        if let Some(running) = self.running.write_value().take() {
            running.abort();
        }
        self.status.set(status);
    }

    fn start(self, job: impl Future<Output = Result<Shown, Failure>> + 'static) {
        self.start_boxed(job.boxed_local());
    }

    /// Shows the answer of a view that is downloaded on first use.
    fn start_lazy(self, view: impl LazyView + 'static, files: Vec<Rc<Upload>>) {
        self.start(self.ask(view, files));
    }

    async fn ask(self, view: impl LazyView, files: Vec<Rc<Upload>>) -> Result<Shown, Failure> {
        let files: Vec<&[u8]> = files.iter().map(|upload| &*upload.file.content).collect();
        lazy::show(view, &files, self.context()).await
    }

    /// Not generic, so that the download holds this code once.
    fn start_boxed(self, job: LocalBoxFuture<'static, Result<Shown, Failure>>) {
        self.progress.set(String::new());
        self.settle(Status::Busy);
        let (job, handle) = abortable(job);
        self.running.set_value(Some(handle));
        spawn_local(async move {
            match job.await {
                Ok(Ok(shown)) => self.show(Rc::new(shown)),
                Ok(Err(failure)) => self.fail(failure),
                Err(_aborted) => {}
            }
        });
    }

    fn show(self, shown: Rc<Shown>) {
        let own_route = shown.query.as_deref().and_then(|query| Route::parse(query).ok());
        let route = own_route.unwrap_or(self.route.get_untracked());
        let mark = js_sys::Math::random();
        history::replace(&route.query(), mark);
        self.route.set(route);
        self.kept.update_value(|kept| {
            kept.push_front((mark, shown.clone()));
            kept.truncate(RESULTS_KEPT);
        });
        self.settle(Status::Shown(shown));
    }
}
