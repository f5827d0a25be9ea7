//! From a request to its answer.

use std::sync::Arc;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use hyper::http::request::Parts;
use hyper::http::response::Builder;
use hyper::{Method, Request, Response, StatusCode};
use serde::Deserialize;
use tokio::task::JoinError;

use super::folder::Folder;
use super::guard::Asker;
use super::variant_file;
use crate::generate::{self, Mark};
use crate::store::StoreError;
use crate::view::gallery;

const MAX_BODY_BYTES: usize = 4096;
const JSON: &str = "application/json";
/// Also for a variant that is opened in a tab of its own.
const SANDBOX: &str = "sandbox allow-scripts allow-forms allow-pointer-lock";

type Answer = Response<Full<Bytes>>;

#[derive(Deserialize)]
struct Marking {
    name: String,
    mark: Option<Mark>,
}

pub async fn answer(folder: Arc<Folder>, request: Request<Incoming>) -> Result<Answer, JoinError> {
    let (request, body) = request.into_parts();
    let Ok(body) = Limited::new(body, MAX_BODY_BYTES).collect().await else {
        return Ok(refuse(StatusCode::PAYLOAD_TOO_LARGE, "the request is too long"));
    };
    tokio::task::spawn_blocking(move || {
        route(&folder, &request, &body.to_bytes())
            .unwrap_or_else(|error| refuse(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()))
    })
    .await
}

fn route(folder: &Folder, request: &Parts, body: &[u8]) -> Result<Answer, StoreError> {
    let method = if request.method == Method::HEAD { "GET" } else { request.method.as_str() };
    match (Asker::of(&request.headers), method, request.uri.path()) {
        (Asker::User | Asker::Unnamed, "GET", path) if path.starts_with("/v/") => {
            Ok(file(folder, request))
        }
        (Asker::User, "GET", "/") => page(folder),
        (Asker::User, "GET", "/variants") => data(folder, request),
        (Asker::User, "POST", "/mark") => mark(folder, request, body),
        (Asker::User, ..) => Ok(refuse(StatusCode::NOT_FOUND, "there is nothing here")),
        _ => Ok(refuse(StatusCode::FORBIDDEN, "paste the gallery's address into the address bar")),
    }
}

fn page(folder: &Folder) -> Result<Answer, StoreError> {
    let nonce = format!("{:032x}", rand::random::<u128>());
    let page = gallery::page(&String::from_utf8_lossy(&folder.snapshot()?.json), &nonce);
    let policy = format!(
        "default-src 'self'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; \
         img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    Ok(finish(begin("text/html; charset=utf-8").header(CONTENT_SECURITY_POLICY, policy), page))
}

fn data(folder: &Folder, request: &Parts) -> Result<Answer, StoreError> {
    let snapshot = folder.snapshot()?;
    let head = begin(JSON).header(ETAG, &snapshot.tag);
    Ok(match request.headers.get(IF_NONE_MATCH).is_some_and(|tag| *tag == snapshot.tag) {
        true => finish(head.status(StatusCode::NOT_MODIFIED), ""),
        false => finish(head, snapshot.json.clone()),
    })
}

fn mark(folder: &Folder, request: &Parts, body: &[u8]) -> Result<Answer, StoreError> {
    // A form cannot send this type, and a script elsewhere may not.
    let kind = request.headers.get(CONTENT_TYPE);
    let is_json = kind.is_some_and(|kind| kind.as_bytes().starts_with(JSON.as_bytes()));
    let Some(Marking { name, mark }) = serde_json::from_slice(body).ok().filter(|_| is_json) else {
        return Ok(refuse(StatusCode::BAD_REQUEST, "send a name and a mark as JSON"));
    };
    if !folder.shows(&name) && !folder.snapshot().map(|_| folder.shows(&name))? {
        return Ok(refuse(StatusCode::NOT_FOUND, "there is no such variant"));
    }
    generate::set_mark(&folder.out, &name, mark)?;
    Ok(finish(begin(JSON).status(StatusCode::NO_CONTENT), ""))
}

fn file(folder: &Folder, request: &Parts) -> Answer {
    match variant_file::read(folder, &request.uri) {
        // Modules and fonts are fetched across origins, since a sandbox has none.
        Some((kind, content)) => finish(
            begin(&kind)
                .header(CONTENT_SECURITY_POLICY, SANDBOX)
                .header("access-control-allow-origin", "null"),
            content,
        ),
        None => refuse(StatusCode::NOT_FOUND, "there is no such file in a variant"),
    }
}

fn refuse(status: StatusCode, why: &str) -> Answer {
    finish(begin("text/plain; charset=utf-8").status(status), why.to_owned())
}

fn begin(kind: &str) -> Builder {
    Response::builder()
        .header(CONTENT_TYPE, kind)
        .header("cache-control", "no-store")
        .header("referrer-policy", "same-origin")
        .header("x-content-type-options", "nosniff")
}

fn finish(head: Builder, body: impl Into<Bytes>) -> Answer {
    head.body(Full::new(body.into())).expect("the headers are ASCII")
}
