//! Standard input, message by message. The protocol library stops reading at the first message that it cannot
//! decode, so each such message is replaced by a request that is answered with an error.

use std::io::{self, BufRead, Cursor, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, Uri};

pub const MALFORMED: &str = "tickproof/malformed";

pub const LOST_EDIT: &str = "tickproof/lostEdit";
const DID_CHANGE: &str = "textDocument/didChange";

pub struct Input {
    messages: mpsc::Receiver<String>,
    current: Cursor<String>,
}

impl Input {
    pub fn from_stdin() -> Input {
        let (sender, messages) = mpsc::channel(16);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            for body in std::iter::from_fn(|| next_body(&mut stdin)).flat_map(|body| decodable(&body)) {
                let body = body.to_string();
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

/// An edit that is lost is followed by word of that, with its document if that is known.
fn decodable(body: &str) -> Vec<Value> {
    let lost =
        |uri: &Value| json!({"jsonrpc": "2.0", "method": LOST_EDIT, "params": {"uri": Uri::deserialize(uri).ok()}});
    let refused = |id: Id, error: Error| json!({"jsonrpc": "2.0", "id": id, "method": MALFORMED, "params": error});
    let Ok(mut message) = serde_json::from_str::<Value>(body) else {
        let edit = body.contains(DID_CHANGE).then(|| lost(&Value::Null));
        return [refused(Id::Null, Error::parse_error())].into_iter().chain(edit).collect();
    };
    encode_uris(&mut message);
    let (id, is_valid) = (Id::deserialize(&message["id"]).unwrap_or_default(), is_valid(&message));
    vec![match message["method"].as_str().unwrap_or_default() {
        DID_CHANGE if !is_valid || DidChangeTextDocumentParams::deserialize(&message["params"]).is_err() => {
            lost(&message["params"]["textDocument"]["uri"])
        }
        _ if !is_valid => refused(id, Error::invalid_request()),
        method if method.starts_with("$/") && message.get("id").is_some() => refused(id, Error::method_not_found()),
        // Some clients send empty parameters where there should be none.
        "shutdown" | "exit" => {
            message.as_object_mut().map(|fields| fields.remove("params"));
            message
        }
        _ => message,
    }]
}

/// Some clients leave brackets, spaces and letters outside ASCII as they are.
fn encode_uris(value: &mut Value) {
    const RAW: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'[')
        .add(b']')
        .add(b'{')
        .add(b'}')
        .add(b'|')
        .add(b'^')
        .add(b'`')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'\\');
    let encode = |value: &mut Value| {
        if let Some(text) = value.as_str().filter(|text| text.parse::<Uri>().is_err()) {
            *value = utf8_percent_encode(text, RAW).to_string().into();
        }
    };
    match value {
        Value::Array(all) => all.iter_mut().for_each(encode_uris),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("uri" | "rootUri", field) => encode(field),
                    ("arguments", Value::Array(all)) => all.iter_mut().for_each(encode),
                    (_, field) => encode_uris(field),
                }
            }
        }
        _ => {}
    }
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
