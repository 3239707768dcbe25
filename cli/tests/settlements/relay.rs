//! A server on loopback that stands before the devnet, and misbehaves on request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use cowitness_devnet::Devnet;

#[derive(Clone)]
pub(crate) enum Act {
    Forward,
    Reply(u16, Vec<u8>),
    /// Promises the real answer, and hangs up halfway.
    Cut,
    /// Sends the real answer a byte at a time.
    Drip,
    /// Never stops sending.
    Flood,
}

pub(crate) struct Relay {
    pub(crate) origin: String,
    upstream: String,
}

impl Relay {
    /// `decide` sees each request's path and body.
    pub(crate) fn start(
        devnet: &Devnet,
        decide: impl Fn(&str, &str) -> Act + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let upstream = devnet.rpc_url.trim_end_matches("/rpc").to_owned();
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let shared = Arc::new((decide, upstream.clone(), agent));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(stream, &shared.0, &shared.1, &shared.2));
            }
        });
        Self { origin, upstream }
    }

    /// The same flags, leading through this relay.
    pub(crate) fn divert(&self, flags: &str) -> String {
        flags.replace(&self.upstream, &self.origin)
    }
}

fn serve(
    mut stream: TcpStream,
    decide: &impl Fn(&str, &str) -> Act,
    upstream: &str,
    agent: &ureq::Agent,
) -> anyhow::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;

    let act = decide(path, &body);
    let (status, answer) = match &act {
        Act::Reply(status, answer) => (*status, answer.clone()),
        Act::Flood => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")?;
            loop {
                stream.write_all(&[b' '; 1 << 16])?;
            }
        }
        _ => {
            let url = format!("{upstream}{path}");
            let mut response = if length.is_some() {
                agent.post(url).send(&body)?
            } else {
                agent.get(url).call()?
            };
            (response.status().as_u16(), response.body_mut().read_to_vec()?)
        }
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        answer.len()
    );
    stream.write_all(head.as_bytes())?;
    match act {
        Act::Cut => stream.write_all(&answer[..answer.len() / 2])?,
        Act::Drip => {
            for byte in answer {
                stream.write_all(&[byte])?;
                std::thread::sleep(Duration::from_millis(500));
            }
        }
        _ => stream.write_all(&answer)?,
    }
    Ok(())
}
