//! A loopback HTTP/1.1 server with a thread for each connection, so that no request ever waits
//! for another.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const MAX_HEAD_BYTES: u64 = 64 * 1024;
const CORS: &str = "Access-Control-Allow-Origin: *\r\n\
                    Access-Control-Allow-Methods: GET, POST, OPTIONS\r\n\
                    Access-Control-Allow-Headers: *\r\n\
                    Access-Control-Max-Age: 600\r\n";

pub(crate) struct Request {
    pub(crate) method: String,
    /// The path with its query.
    pub(crate) target: String,
    pub(crate) body: Vec<u8>,
    close: bool,
}

pub(crate) struct Response {
    status: u16,
    headers: &'static str,
    body: Vec<u8>,
}

impl Response {
    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self { status, ..Self::raw_json(body.to_string().into()) }
    }

    pub(crate) fn raw_json(body: Vec<u8>) -> Self {
        Self { status: 200, headers: "Content-Type: application/json\r\n", body }
    }

    pub(crate) fn gzipped_json(body: Vec<u8>) -> Self {
        let headers = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";
        Self { status: 200, headers, body }
    }

    pub(crate) fn text(status: u16, body: &str) -> Self {
        Self { status, headers: "Content-Type: text/plain\r\n", body: body.into() }
    }

    fn into_bytes(self) -> Vec<u8> {
        let Self { status, headers, body } = self;
        let reason = if status == 200 { "OK" } else { "Error" };
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} {reason}\r\n{CORS}{headers}Content-Length: {length}\r\n\r\n"
        );
        [head.into_bytes(), body].concat()
    }
}

/// Stops answering when dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub(crate) fn start(
        answer: impl Fn(&Request) -> Response + Clone + Send + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Self { address: listener.local_addr()?, stopped: Arc::default() };
        let stopped = server.stopped.clone();
        thread::spawn(move || {
            let connections = listener.incoming().take_while(|_| !stopped.load(Ordering::SeqCst));
            for stream in connections.flatten() {
                let (answer, stopped) = (answer.clone(), stopped.clone());
                thread::spawn(move || converse(&stream, answer, &stopped));
            }
        });
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits in accept().
        let _ = TcpStream::connect(self.address);
    }
}

/// Serves one connection. Any error, the client's hanging up included, just closes it.
fn converse(
    mut stream: &TcpStream,
    answer: impl Fn(&Request) -> Response,
    stopped: &AtomicBool,
) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let request = read_request(&mut reader)?;
        ensure!(!stopped.load(Ordering::SeqCst), "the server has stopped");
        stream.write_all(&answer(&request).into_bytes())?;
        if request.close {
            return Ok(());
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> Result<Request> {
    let mut head = Vec::new();
    let mut limited = reader.take(MAX_HEAD_BYTES);
    while !head.ends_with(b"\r\n\r\n") {
        ensure!(limited.read_until(b'\n', &mut head)? > 0, "the request ended early");
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head)?;
    let header = |name: &str| {
        let header = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(header.value).ok()
    };
    ensure!(header("transfer-encoding").is_none(), "request bodies need a Content-Length");
    let mut body = Vec::new();
    reader.take(header("content-length").map_or(Ok(0), str::parse)?).read_to_end(&mut body)?;
    Ok(Request {
        method: parsed.method.context("no method")?.to_owned(),
        target: parsed.path.context("no path")?.to_owned(),
        body,
        close: parsed.version == Some(0)
            || header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close")),
    })
}
