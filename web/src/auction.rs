//! The two questions about an auction: its competition, and its penalty caps.

use cowitness_core::{Env, Network, auction, penalty_cap};
use cowitness_host::{Failure, now};

use crate::files::Upload;
use crate::jobs::{Download, Online, Shown};
use crate::route::{Auction, Question, Route};

impl Online {
    pub(crate) async fn auction(
        &self,
        auction @ Auction { network, env, id }: Auction,
        question: Question,
    ) -> Result<Shown, Failure> {
        let (sources, subject) = (&self.host.sources, format!("{network}-{id}"));
        let (shown, label, other) = match question {
            Question::Competition => {
                let session = auction::audit(sources, id, audit_options(network, env), now());
                let shown = competition(self.run(session).await?, &subject);
                (shown, "See its penalty caps", Question::Caps)
            }
            Question::Caps => {
                let session = penalty_cap::replay(sources, id, &cap_options(network, env), now());
                let shown = caps(self.run(session).await?, &subject);
                (shown, "See its competition", Question::Competition)
            }
        };
        Ok(Shown {
            notice: self.notice(),
            route: Some(Route::Auction(auction, question)),
            related: vec![(label.to_owned(), Route::Auction(auction, other))],
            ..shown
        })
    }

    pub(crate) async fn record(
        &self,
        file: &Upload,
        network: Network,
        env: Env,
    ) -> Result<Shown, Failure> {
        let (record, options) = (file.bytes.clone(), audit_options(network, env));
        let session = auction::audit_record(&self.host.sources, record, None, options, now());
        Ok(Shown { notice: self.notice(), ..competition(self.run(session).await?, network.name()) })
    }
}

pub(crate) fn body(file: &Upload, network: Network, env: Env) -> Result<Shown, Failure> {
    let options = cap_options(network, env);
    Ok(caps(penalty_cap::replay_body(file.bytes.clone(), None, &options, now())?, network.name()))
}

fn audit_options(network: Network, env: Env) -> auction::Options {
    let mut options = auction::Options::default();
    (options.network, options.env) = (Some(network), env);
    options
}

fn cap_options(network: Network, env: Env) -> penalty_cap::Options {
    let mut options = penalty_cap::Options::new(network);
    options.env = env;
    options
}

fn competition(report: auction::Report, subject: &str) -> Shown {
    Shown {
        title: format!("{}: auction audit", report.overall().name()),
        html: report.to_html_fragment(),
        downloads: Download::both(report, &format!("auction-{subject}"), auction::Report::to_html),
        ..Shown::default()
    }
}

fn caps(report: penalty_cap::Report, subject: &str) -> Shown {
    let stem = format!("penalty-caps-{subject}");
    Shown {
        title: format!("{}: penalty caps", report.overall().name()),
        html: report.to_html_fragment(),
        downloads: Download::both(report, &stem, penalty_cap::Report::to_html),
        ..Shown::default()
    }
}
