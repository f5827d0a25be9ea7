//! The signals that ask a run to end.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// A request to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndSignal {
    /// Ctrl-C.
    Interrupt,
    /// SIGTERM, SIGQUIT or a closed terminal.
    Terminate,
}

/// Listens for the signals. Once it is dropped they have their default actions again.
pub struct EndSignals(Vec<(SignalKind, Signal, EndSignal)>);

impl EndSignals {
    /// Begins to listen. Under `nohup` a closed terminal stays ignored.
    pub fn listen() -> io::Result<Self> {
        let mut kinds = vec![
            (SignalKind::interrupt(), EndSignal::Interrupt),
            (SignalKind::terminate(), EndSignal::Terminate),
            (SignalKind::quit(), EndSignal::Terminate),
        ];
        if !is_ignored(libc::SIGHUP) {
            kinds.push((SignalKind::hangup(), EndSignal::Terminate));
        }
        kinds
            .into_iter()
            .map(|(kind, meaning)| Ok((kind, signal(kind)?, meaning)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The next one.
    pub async fn next(&mut self) -> EndSignal {
        std::future::poll_fn(|context| {
            let arrived = self.0.iter_mut().find_map(|(_, signal, meaning)| {
                signal.poll_recv(context).is_ready().then_some(*meaning)
            });
            arrived.map_or(std::task::Poll::Pending, std::task::Poll::Ready)
        })
        .await
    }
}

impl Drop for EndSignals {
    fn drop(&mut self) {
        for (kind, ..) in &self.0 {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(kind.as_raw_value(), libc::SIG_DFL) };
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
