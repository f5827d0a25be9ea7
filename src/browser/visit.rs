//! Opens one page, lets it settle, and takes its picture.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::Connection;
use super::connection::Notice;
use super::faults::Faults;
use super::site::{ORIGIN, Site, media_type};

const WIDTH: u32 = 1280;
const HEIGHT: u32 = 800;
/// After this, whatever has not arrived is done without.
const LOAD_LIMIT: Duration = Duration::from_secs(10);
const VISIT_LIMIT: Duration = Duration::from_secs(45);
/// For entrance animations, first frames and early timers.
const SETTLING: Duration = Duration::from_secs(1);
/// A page that is blank at first may fade in, or begin further down.
const LOOKS: usize = 4;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// What came of opening a page.
#[derive(Debug, Default)]
pub struct Sight {
    /// The window at half size, as WebP. `None` if the page hung or crashed its tab.
    pub picture: Option<Vec<u8>>,
    /// The picture shows nothing.
    pub is_blank: bool,
    /// Its uncaught errors, each once.
    pub errors: Vec<String>,
    /// What it asked for that does not exist.
    pub missing: Vec<String>,
    /// A remote script that could not be reached. Errors that may follow from that are left out.
    pub unreachable_script: Option<String>,
}

struct Visit<'a> {
    browser: &'a mut Connection,
    site: Site<'a>,
    faults: Faults,
    has_loaded: bool,
    has_crashed: bool,
}

/// Opens `page`, which is in `site`, in a new tab. An error is the browser's, not the page's.
pub async fn visit(browser: &mut Connection, site: Site<'_>, page: &Path) -> io::Result<Sight> {
    browser.open_tab().await?;
    for domain in ["Page", "Runtime", "Network", "Inspector"] {
        browser.call(&format!("{domain}.enable"), json!({})).await?;
    }
    let local = json!({"patterns": [{"urlPattern": format!("{ORIGIN}/*")}]});
    browser.call("Fetch.enable", local).await?;
    let window =
        json!({"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 0.5, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", window).await?;

    let mut visit =
        Visit { browser, site, faults: Faults::default(), has_loaded: false, has_crashed: false };
    let seen = match timeout(VISIT_LIMIT, visit.watch(page)).await {
        Ok(Err(error)) if !visit.has_crashed => return Err(error),
        seen => seen.ok().and_then(Result::ok),
    };
    let (picture, is_blank) = seen.unzip();
    Ok(Sight {
        picture,
        is_blank: is_blank.unwrap_or(false),
        errors: visit.faults.errors(),
        unreachable_script: visit.faults.unreachable_script().map(str::to_owned),
        missing: visit.faults.missing,
    })
}

impl Visit<'_> {
    /// The page's picture, and whether it is blank.
    async fn watch(&mut self, page: &Path) -> io::Result<(Vec<u8>, bool)> {
        self.call("Page.navigate", json!({"url": self.site.url_of(page)})).await?;
        self.attend(LOAD_LIMIT, |visit| visit.has_loaded).await?;
        if !self.has_loaded {
            self.call("Page.stopLoading", json!({})).await?;
        }
        let mut looks = 0;
        loop {
            self.attend(SETTLING, |_| false).await?;
            looks += 1;
            match self.look().await {
                Ok((_, true)) if looks < LOOKS => {}
                // A page that reloads itself takes away what was being looked at.
                Err(_) if !self.has_crashed => {}
                seen => return seen,
            }
        }
    }

    async fn look(&mut self) -> io::Result<(Vec<u8>, bool)> {
        let shot = json!({"format": "webp", "quality": 85});
        let picture = self.call("Page.captureScreenshot", shot).await?["data"].take();
        let frame = self.call("Page.getFrameTree", json!({})).await?["frameTree"]["frame"].take();
        let world = self.call("Page.createIsolatedWorld", json!({"frameId": frame["id"]})).await?;
        let script = format!(
            "{}\nisBlank({picture}).finally(() => scrollBy(0, innerHeight))",
            include_str!("blank.js")
        );
        let script = json!({
            "expression": script,
            "contextId": world["executionContextId"],
            "awaitPromise": true,
        });
        let is_blank = self.call("Runtime.evaluate", script).await?["result"]["value"] == true;
        let picture = BASE64_STANDARD.decode(picture.as_str().unwrap_or_default());
        Ok((picture.map_err(io::Error::other)?, is_blank))
    }

    /// Gives an order, and attends to the page until it is answered.
    async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        let id = self.browser.send(method, params).await?;
        loop {
            let mut notice = self.browser.next().await?;
            match notice.answer_to(id) {
                Some(answer) => return answer,
                None => self.heed(notice).await?,
            }
        }
    }

    async fn attend(&mut self, limit: Duration, is_done: fn(&Self) -> bool) -> io::Result<()> {
        let deadline = Instant::now() + limit;
        while !is_done(self)
            && Instant::now() < deadline
            && let Ok(notice) = timeout_at(deadline, self.browser.next()).await
        {
            self.heed(notice?).await?;
        }
        Ok(())
    }

    async fn heed(&mut self, Notice { method, params, .. }: Notice) -> io::Result<()> {
        match method.as_str() {
            "Page.loadEventFired" => self.has_loaded = true,
            "Page.javascriptDialogOpening" => {
                let yes = json!({"accept": true, "promptText": "Ada"});
                self.browser.send("Page.handleJavaScriptDialog", yes).await?;
            }
            "Fetch.requestPaused" => {
                let response = respond(self.site, &params);
                self.browser.send("Fetch.fulfillRequest", response).await?;
            }
            "Inspector.targetCrashed" => {
                self.has_crashed = true;
                return Err(io::Error::other("the tab crashed"));
            }
            event => self.faults.hear(event, &params),
        }
        Ok(())
    }
}

fn respond(site: Site<'_>, request: &Value) -> Value {
    let [url, resource] =
        [&request["request"]["url"], &request["resourceType"]].map(|it| it.as_str().unwrap_or(""));
    let file = site.file_at(url, resource).filter(|file| {
        file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)
    });
    let (status, kind, body) = match file.map(|file| (fs::read(&file), file)) {
        Some((Ok(body), file)) => (200, media_type(&file), body),
        _ => (404, "text/plain".to_owned(), Vec::new()),
    };
    json!({
        "requestId": request["requestId"],
        "responseCode": status,
        "responseHeaders": [{"name": "Content-Type", "value": kind}],
        "body": BASE64_STANDARD.encode(body),
    })
}
