//! Who may ask. Any site that the user has open can send requests to loopback, and so can a preview.

use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};

/// Where a request comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asker {
    /// The gallery page, the address bar, or a program that is no browser.
    User,
    /// A page that does not give its origin: a preview, or an image or link on any site.
    Unnamed,
    /// Another origin, or a name that was made to point here.
    Stranger,
}

impl Asker {
    pub fn of(headers: &HeaderMap) -> Self {
        let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        // Any port will do, so that a tunnel works.
        let host = header(HOST.as_str()).filter(|host| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            matches!(name, "127.0.0.1" | "localhost") && port.parse::<u16>().is_ok()
        });
        match (host, header(ORIGIN.as_str()), header("sec-fetch-site")) {
            (None, ..) => Self::Stranger,
            (_, Some("null"), _) => Self::Unnamed,
            (_, Some(origin), _) if origin.strip_prefix("http://") != host => Self::Stranger,
            (.., None | Some("none" | "same-origin")) => Self::User,
            _ => Self::Unnamed,
        }
    }
}
