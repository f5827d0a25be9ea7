//! The gallery on loopback: it fills in as variants land, and saves stars and rejections.
//!
//! | Request | Answer | For whom |
//! |---|---|---|
//! | `GET /` | The page | Only the user and the page itself |
//! | `GET /variants` | Its data, with an `ETag` | The same |
//! | `POST /mark` | Saves `{"name": "a.html", "mark": "star"}` | The same |
//! | `GET /v/KEY/NAME[/FILE]` | A variant's file, in a sandbox | Whoever has that variant's key |

mod folder;
mod guard;
mod routes;
mod variant_file;

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};

use folder::Folder;

/// Accepting fails when descriptors run out, and nothing tells when some are free again.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// A server that has its port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    folder: Arc<Folder>,
}

impl Server {
    /// Listens on `port` of 127.0.0.1, or on a free one. With `shows_all`, every entry of `out`
    /// counts as a variant.
    pub fn bind(out: &Path, port: Option<u16>, shows_all: bool) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))?;
        listener.set_nonblocking(true)?;
        let folder = Arc::new(Folder::new(out, shows_all));
        Ok(Self { address: listener.local_addr()?, listener, folder })
    }

    /// Where the gallery is.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Answers requests until the future is dropped.
    pub async fn run(self) -> io::Result<Infallible> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            };
            let folder = self.folder.clone();
            let service = service_fn(move |request| routes::answer(folder.clone(), request));
            let mut http = http1::Builder::new();
            tokio::spawn(
                http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    }
}
