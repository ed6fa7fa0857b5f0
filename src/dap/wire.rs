//! The base protocol: JSON messages, each after a `Content-Length` header.

use std::io::{self, BufRead, Read, Write};

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Request {
    seq: u64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

/// The body of the next message; none at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    for line in input.by_ref().lines() {
        match line?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.trim().parse().ok(),
            Some(_) => {}
            None => {
                let length = length.ok_or_else(|| io::Error::other("a message has no Content-Length header"))?;
                let mut body = Vec::new();
                input.take(length).read_to_end(&mut body)?;
                return Ok(Some(body));
            }
        }
    }
    Ok(None)
}

pub struct Sender<W> {
    output: W,
    sent: u64,
}

impl<W: Write> Sender<W> {
    pub fn new(output: W) -> Sender<W> {
        Sender { output, sent: 0 }
    }

    pub fn respond(&mut self, request: &Request, result: Result<Value, String>) -> io::Result<()> {
        let mut response = json!({"type": "response", "request_seq": request.seq, "command": request.command, "success": result.is_ok()});
        match result {
            Ok(body) => response["body"] = body,
            Err(message) => {
                // Braces in `format` are placeholders, so the message goes in as a variable.
                let is_urgent = request.command == "launch";
                let error =
                    json!({"id": 1, "format": "{_text}", "variables": {"_text": message}, "showUser": is_urgent});
                (response["message"], response["body"]) = (message.into(), json!({"error": error}));
            }
        }
        self.send(response)
    }

    pub fn event(&mut self, event: &str, body: Value) -> io::Result<()> {
        self.send(json!({"type": "event", "event": event, "body": body}))
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let body = message.to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }
}
