//! What stops a run from outside: Ctrl-C, SIGTERM where there is one, and the loss of its reader.

use std::io;

const INTERRUPTED: u8 = 130;

/// Ends when standard output is a pipe whose other end has been closed, and otherwise never. Where
/// the system does not tell, the next write shows it.
pub(crate) async fn reader_gone() {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;

        use tokio::net::unix::pipe::Sender;
        // Unchecked, since the checked form would make every write to stdout non-blocking.
        let stdout = io::stdout().as_fd().try_clone_to_owned();
        if let Ok(pipe) = stdout.and_then(Sender::from_owned_fd_unchecked)
            && pipe.ready(tokio::io::Interest::ERROR).await.is_ok_and(|ready| ready.is_error())
        {
            return;
        }
    }
    std::future::pending().await
}

#[cfg(unix)]
pub(crate) struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    /// From here on, a signal waits to be asked for.
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// The exit code that a shell gives for the next signal.
    pub(crate) async fn next(&mut self) -> u8 {
        const TERMINATED: u8 = 143;
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => TERMINATED,
        }
    }
}

#[cfg(windows)]
pub(crate) struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    pub(crate) async fn next(&mut self) -> u8 {
        self.0.recv().await;
        INTERRUPTED
    }
}
