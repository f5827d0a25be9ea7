//! The DevTools protocol: JSON messages, each ended by a zero byte.

use std::io;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};

/// The line to one Chromium, and to the one tab that is open in it.
pub struct Connection {
    orders: Sender,
    answers: BufReader<Receiver>,
    /// Kept here, so that a wait can be given up in the middle of a message.
    partial: Vec<u8>,
    last_id: u64,
    session: Option<String>,
    _scratch: TempDir,
}

/// An event, or the answer to an order.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Notice {
    /// The event's name.
    pub method: String,
    /// What the event tells.
    pub params: Value,
    id: Option<u64>,
    result: Value,
    error: Option<Value>,
}

impl Notice {
    /// The outcome of the order `id`, if this is its answer.
    pub(super) fn answer_to(&mut self, id: u64) -> Option<io::Result<Value>> {
        (self.id == Some(id)).then(|| match &self.error {
            Some(error) => Err(io::Error::other(error["message"].to_string())),
            None => Ok(self.result.take()),
        })
    }
}

impl Connection {
    pub(super) fn new(orders: Sender, answers: Receiver, scratch: TempDir) -> Self {
        let answers = BufReader::new(answers);
        Self { orders, answers, partial: Vec::new(), last_id: 0, session: None, _scratch: scratch }
    }

    /// Opens the tab to which all later orders go. It can download nothing.
    pub async fn open_tab(&mut self) -> io::Result<()> {
        self.call("Browser.setDownloadBehavior", json!({"behavior": "deny"})).await?;
        let tab = self.call("Target.createTarget", json!({"url": "about:blank"})).await?;
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        let attached = self.call("Target.attachToTarget", tab).await?;
        self.session = attached["sessionId"].as_str().map(str::to_owned);
        Ok(())
    }

    /// Gives an order and waits for its answer. Events that come meanwhile are dropped.
    pub async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        let id = self.send(method, params).await?;
        loop {
            if let Some(answer) = self.next().await?.answer_to(id) {
                return answer;
            }
        }
    }

    /// Gives an order, and returns the id that its answer will have.
    pub(super) async fn send(&mut self, method: &str, params: Value) -> io::Result<u64> {
        self.last_id += 1;
        let mut order = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            order["sessionId"] = json!(session);
        }
        self.orders.write_all(format!("{order}\0").as_bytes()).await?;
        Ok(self.last_id)
    }

    /// The next message.
    pub(super) async fn next(&mut self) -> io::Result<Notice> {
        self.answers.read_until(0, &mut self.partial).await?;
        let message = std::mem::take(&mut self.partial);
        let message = message.strip_suffix(&[0]).ok_or(io::ErrorKind::UnexpectedEof)?;
        // A page can log half a surrogate pair, which is no JSON to us.
        Ok(serde_json::from_slice(message).unwrap_or_default())
    }
}
