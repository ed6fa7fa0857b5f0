//! Standard input, message by message. The protocol library stops reading at the first message that it cannot
//! decode, so each such message is replaced by a request that is answered with an error.

use std::io::{self, BufRead, Cursor, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};

pub const MALFORMED: &str = "tickproof/malformed";

pub struct Input {
    messages: mpsc::Receiver<String>,
    current: Cursor<String>,
}

impl Input {
    pub fn from_stdin() -> Input {
        let (sender, messages) = mpsc::channel(16);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(body) = next_body(&mut stdin).map(decodable) {
                if sender.blocking_send(format!("Content-Length: {}\r\n\r\n{body}", body.len())).is_err() {
                    break;
                }
            }
        });
        Input { messages, current: Cursor::default() }
    }
}

/// None at the end of the input. Whatever stands before a `Content-Length` header is skipped.
fn next_body(input: &mut impl BufRead) -> Option<String> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body).ok().filter(|read| *read as u64 == length)?;
            return Some(String::from_utf8_lossy(&body).into_owned());
        }
    }
}

fn decodable(body: String) -> String {
    let (id, error) = match serde_json::from_str::<Value>(&body) {
        Ok(message) if is_valid(&message) => return body,
        Ok(message) => (Id::deserialize(&message["id"]).unwrap_or_default(), Error::invalid_request()),
        Err(_) => (Id::Null, Error::parse_error()),
    };
    json!({"jsonrpc": "2.0", "id": id, "method": MALFORMED, "params": error}).to_string()
}

fn is_valid(message: &Value) -> bool {
    match message.get("method") {
        Some(_) => Request::deserialize(message).is_ok(),
        None => message.is_object() && Response::deserialize(message).is_ok(),
    }
}

impl AsyncRead for Input {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(ready!(self.messages.poll_recv(context)).unwrap_or_default());
        }
        Pin::new(&mut self.current).poll_read(context, buffer)
    }
}
