//! An HTTP server on loopback that answers exactly as a script says, faults included.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::Value;

#[derive(Clone)]
pub struct Received {
    /// Without the query.
    pub path: String,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    /// Null if there is none.
    pub body: Value,
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// After the body it falls silent, until the client hangs up.
    pub stalls: bool,
}

impl Answer {
    pub fn new(status: u16, format: &str, body: String) -> Self {
        Self { status, headers: Vec::new(), body, stalls: false }.header("content-type", format)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// Starts a server that lives until the tests end, and returns its address.
pub fn serve(script: impl Fn(Received) -> Answer + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, script) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(script));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let script = Arc::clone(&script);
            thread::spawn(move || answer(client, &*script));
        }
    });
    url
}

/// Answers one request. Closing the connection ends the answer.
fn answer(mut client: TcpStream, script: &dyn Fn(Received) -> Answer) -> io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let mut head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = head.next().unwrap_or_default().split([' ', '?']).nth(1).unwrap_or("").to_owned();
    let header = |line: String| line.split_once(": ").map(|(k, v)| (k.to_lowercase(), v.into()));
    let headers: HashMap<_, String> = head.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let Answer { status, headers, body, stalls } = script(Received { path, headers, body });
    let mut head = format!("HTTP/1.1 {status} Scripted\r\n");
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    client.write_all(format!("{head}connection: close\r\n\r\n{body}").as_bytes())?;
    if stalls {
        io::copy(&mut reader, &mut io::sink())?;
    }
    Ok(())
}
