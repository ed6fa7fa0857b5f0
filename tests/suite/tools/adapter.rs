//! A client for `tickproof dap`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Folder;

pub struct Adapter {
    pub program: String,
    process: Child,
    output: BufReader<ChildStdout>,
    sent: u64,
    received: Vec<Value>,
    _folder: Folder,
}

impl Adapter {
    pub fn new(name: &str, text: &str) -> Adapter {
        Adapter::initialized(name, text, json!({"adapterID": "tickproof"}))
    }

    pub fn initialized(name: &str, text: &str, arguments: Value) -> Adapter {
        let folder = Folder::with(name, text);
        let mut process = folder.command("dap").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, program) =
            (BufReader::new(process.stdout.take().unwrap()), folder.path(name).display().to_string());
        let mut adapter = Adapter { program, process, output, sent: 0, received: Vec::new(), _folder: folder };
        assert_eq!(adapter.ask("initialize", arguments)["supportsStepBack"], true);
        adapter.event("initialized");
        adapter
    }

    pub fn launch(&mut self, mut arguments: Value) -> Value {
        arguments["program"] = self.program.clone().into();
        self.request("launch", arguments)
    }

    /// Launches, and returns the first `stopped` event.
    pub fn start(&mut self, arguments: Value) -> Value {
        let response = self.launch(arguments);
        assert_eq!(response["success"], true, "{response}");
        self.go("configurationDone")
    }

    pub fn send(&mut self, body: &str) {
        write!(self.process.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.sent += 1;
        self.send(
            &json!({"seq": self.sent, "type": "request", "command": command, "arguments": arguments}).to_string(),
        );
        let response = self.receive(|message| message["type"] == "response");
        assert_eq!(response["request_seq"], self.sent);
        response
    }

    #[track_caller]
    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].clone()
    }

    pub fn event(&mut self, name: &str) -> Value {
        self.receive(|message| message["event"] == name)["body"].clone()
    }

    /// The bodies of all events of a name that the requests so far have caused.
    pub fn events_so_far(&mut self, name: &str) -> Vec<Value> {
        self.ask("threads", json!({}));
        self.received.iter().filter(|message| message["event"] == name).map(|event| event["body"].clone()).collect()
    }

    pub fn go(&mut self, command: &str) -> Value {
        self.ask(command, json!({"threadId": 1}));
        self.event("stopped")
    }

    pub fn set_breakpoints(&mut self, breakpoints: Value) -> Value {
        self.ask("setBreakpoints", json!({"source": {"path": self.program}, "breakpoints": breakpoints}))["breakpoints"]
            .clone()
    }

    /// Each frame as `name:line`.
    pub fn stack(&mut self) -> Vec<String> {
        let frames = self.ask("stackTrace", json!({"threadId": 1}))["stackFrames"].clone();
        let describe = |frame: &Value| format!("{}:{}", frame["name"].as_str().unwrap(), frame["line"]);
        frames.as_array().unwrap().iter().map(describe).collect()
    }

    /// The result, or else the error message.
    pub fn watch(&mut self, expression: &str, frame: usize) -> String {
        let response =
            self.request("evaluate", json!({"expression": expression, "frameId": frame, "context": "watch"}));
        response["body"]["result"].as_str().or(response["message"].as_str()).unwrap().to_owned()
    }

    /// The innermost frame's variables, as nested objects.
    pub fn variables(&mut self) -> Value {
        let scopes = self.ask("scopes", json!({"frameId": 1}))["scopes"].clone();
        self.expand(&scopes)
    }

    pub fn expand(&mut self, entries: &Value) -> Value {
        let member = |entry: &Value| {
            let value = match entry["variablesReference"].as_u64().unwrap() {
                0 => entry["value"].clone(),
                reference => {
                    let variables =
                        self.ask("variables", json!({"variablesReference": reference}))["variables"].clone();
                    self.expand(&variables)
                }
            };
            (entry["name"].as_str().unwrap().to_owned(), value)
        };
        entries.as_array().unwrap().iter().map(member).collect()
    }

    pub fn wait(&mut self) -> std::process::ExitStatus {
        self.process.wait().unwrap()
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let header: Vec<_> = self.output.by_ref().lines().take(2).map(Result::unwrap).collect();
            let mut body = vec![0; header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            self.received.push(message.clone());
            if is_wanted(&message) {
                return message;
            }
        }
    }
}

/// Waiting closes the adapter's input, which must be enough to end it.
impl Drop for Adapter {
    fn drop(&mut self) {
        self.wait();
    }
}
