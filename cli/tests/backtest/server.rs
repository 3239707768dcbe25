//! A small HTTP server that can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) path: String,
    /// In lower case.
    pub(crate) headers: String,
    pub(crate) body: Vec<u8>,
    pub(crate) arrived: Instant,
}

impl Request {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub(crate) fn calls(&self, method: &str) -> bool {
        self.json()["method"] == method
    }

    /// The id of the auction that it holds; 0 for the probe.
    pub(crate) fn auction(&self) -> u64 {
        self.json()["id"].as_str().unwrap().parse().unwrap()
    }
}

pub(crate) enum Reply {
    Whole(u16, Vec<u8>),
    /// Blocks of this many spaces, with this pause between them, until the client hangs up.
    Endless(usize, Duration),
}

impl Reply {
    pub(crate) fn json(value: &Value) -> Self {
        Self::Whole(200, value.to_string().into())
    }

    pub(crate) fn status(status: u16) -> Self {
        Self::Whole(status, Vec::new())
    }

    pub(crate) fn rpc_error(code: i64, message: &str) -> Self {
        Self::json(&json!({ "error": { "code": code, "message": message } }))
    }
}

pub(crate) struct Server {
    pub(crate) url: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            seen: Arc::default(),
        };
        let shared = Arc::new((answer, server.seen.clone()));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let request = read(&stream)?;
                    shared.1.lock().unwrap().push(request.clone());
                    write(&mut stream, shared.0(&request)).ok()
                });
            }
        });
        server
    }

    /// The requests since the last call.
    pub(crate) fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let (arrived, mut reader) = (Instant::now(), BufReader::new(stream));
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let length =
        headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some(Request { path, headers, body, arrived })
}

fn write(stream: &mut TcpStream, reply: Reply) -> std::io::Result<()> {
    match reply {
        Reply::Whole(status, body) => {
            let head = format!(
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            stream.write_all(&[head.into_bytes(), body].concat())
        }
        Reply::Endless(size, pause) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
            loop {
                stream.write_all(&vec![b' '; size])?;
                std::thread::sleep(pause);
            }
        }
    }
}
