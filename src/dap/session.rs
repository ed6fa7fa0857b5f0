//! Answers the requests of the Debug Adapter Protocol.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::debugger::{Breakpoint, Debugger, Motion, Pause};
use super::launch::{Host, Launch, Recording};
use super::timeline::Timeline;
use super::wire::{self, Request, Sender};
use crate::platform::real_path;
use crate::text::FileId;
use crate::text::{Encoding, Position, Span};
use tower_lsp_server::ls_types::Uri;

const THREAD: u32 = 1;

#[derive(Clone, Deserialize)]
struct SourceBreakpoint {
    line: u32,
    condition: Option<String>,
    #[serde(skip)]
    id: usize,
}

struct Session<'a> {
    host: &'a dyn Host,
    recording: &'a OnceCell<Recording>,
    launched: Option<(Launch, Debugger<'a>)>,
    is_configured: bool,
    /// By file: they may come before the launch, which says which file counts.
    breakpoints: BTreeMap<PathBuf, Vec<SourceBreakpoint>>,
    /// What the client calls the first line and the first column.
    origin: Position,
    /// The client names files by URIs.
    uses_uris: bool,
    breakpoint_count: usize,
    /// To send after the response.
    events: Vec<(&'static str, Value)>,
}

/// Returns when the client disconnects or closes the input.
pub fn serve(host: &dyn Host, mut input: impl BufRead, output: impl Write) -> io::Result<()> {
    let (recording, mut sender) = (OnceCell::new(), Sender::new(output));
    let mut session = Session {
        host,
        recording: &recording,
        launched: None,
        is_configured: false,
        breakpoints: BTreeMap::new(),
        origin: Position { line: 1, column: 1 },
        uses_uris: false,
        breakpoint_count: 0,
        events: Vec::new(),
    };
    while let Some(message) = wire::read(&mut input)? {
        match serde_json::from_slice::<Request>(&message) {
            Ok(request) => {
                sender.respond(&request, session.answer(&request.command, &request.arguments))?;
                if request.command == "disconnect" {
                    break;
                }
            }
            Err(error) => session.say(&format!("ignored a message that is not a request: {error}")),
        }
        session.events.drain(..).try_for_each(|(event, body)| sender.event(event, body))?;
    }
    Ok(())
}

fn parse<T: serde::de::DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    T::deserialize(arguments).map_err(|error| format!("the arguments are not valid: {error}"))
}

fn identity(path: PathBuf) -> PathBuf {
    real_path(&path).unwrap_or(path)
}

impl<'a> Session<'a> {
    fn answer(&mut self, command: &str, arguments: &Value) -> Result<Value, String> {
        let number = |name: &str| arguments[name].as_u64().unwrap_or(0) as usize;
        // Frames are numbered from one, since some clients take zero for none.
        let frame = number("frameId").saturating_sub(1);
        match command {
            "initialize" => Ok(self.initialize(arguments)),
            "launch" => self.launch(parse(arguments)?),
            "configurationDone" => {
                self.is_configured = true;
                self.start()
            }
            "setBreakpoints" => self.set_breakpoints(arguments),
            "setExceptionBreakpoints" | "pause" | "disconnect" => Ok(json!({})),
            "threads" => Ok(json!({"threads": [{"id": THREAD, "name": "execution"}]})),
            "stackTrace" => self.stack_trace(number("startFrame"), number("levels")),
            "scopes" => self.debugger()?.scopes(frame),
            "variables" => self.debugger()?.variables(number("variablesReference")),
            "evaluate" => self.debugger()?.evaluate(&parse::<String>(&arguments["expression"])?, frame),
            "continue" if self.debugger()?.is_at_end() => self.terminate(),
            "terminate" => self.terminate(),
            "continue" => self.go(Motion::Continue),
            "next" => self.go(Motion::Over),
            "stepIn" => self.go(Motion::Into),
            "stepOut" => self.go(Motion::Out),
            "stepBack" => self.go(Motion::Back),
            "reverseContinue" => self.go(Motion::Rewind),
            _ => Err(format!("`{command}` is not supported")),
        }
    }

    fn initialize(&mut self, arguments: &Value) -> Value {
        let first = |name: &str| u32::from(arguments[name].as_bool().unwrap_or(true));
        self.origin = Position { line: first("linesStartAt1"), column: first("columnsStartAt1") };
        self.uses_uris = arguments["pathFormat"] == "uri";
        self.events.push(("initialized", json!({})));
        json!({
            "supportsConfigurationDoneRequest": true,
            "supportsStepBack": true,
            "supportsConditionalBreakpoints": true,
            "supportsEvaluateForHovers": true,
            "supportsTerminateRequest": true,
        })
    }

    fn path(&self, given: PathBuf) -> PathBuf {
        const RAW: &AsciiSet = &CONTROLS.add(b' ').add(b'[').add(b']');
        let uri = given
            .to_str()
            .filter(|text| self.uses_uris && text.starts_with("file:"))
            .and_then(|text| utf8_percent_encode(text, RAW).to_string().parse::<Uri>().ok());
        uri.and_then(|uri| crate::lsp::path_of(&uri)).unwrap_or(given)
    }

    fn launch(&mut self, mut launch: Launch) -> Result<Value, String> {
        launch.program = self.path(launch.program);
        if self.launched.is_some() {
            return Err("this session has been launched already".into());
        }
        let recording = launch.record(self.host)?;
        if recording.is_renewed {
            self.say("the source has changed, so this is a new counterexample");
            launch.tick = None;
        }
        self.launched = Some((launch, Debugger::new(Timeline::new(self.recording.get_or_init(|| recording)))));
        // Those that were set earlier were taken on trust.
        let all = self
            .breakpoints
            .iter()
            .flat_map(|(path, all)| all.iter().map(|breakpoint| self.describe(path, breakpoint)));
        let idle: Vec<_> = all.filter(|breakpoint| breakpoint["verified"] == false).collect();
        self.events.extend(
            idle.into_iter().map(|breakpoint| ("breakpoint", json!({"reason": "changed", "breakpoint": breakpoint}))),
        );
        self.start()
    }

    /// Clients send `launch` and `configurationDone` in either order, and the later one starts the execution.
    fn start(&mut self) -> Result<Value, String> {
        match &self.launched {
            Some((launch, debugger)) if self.is_configured && launch.no_debug => {
                let ending = &debugger.timeline.recording.ending;
                self.say(&ending.message);
                self.terminate()
            }
            Some((launch, _)) if self.is_configured => self
                .go(launch.tick.map_or(if launch.stop_on_entry { Motion::Entry } else { Motion::Start }, Motion::Tick)),
            _ => Ok(json!({})),
        }
    }

    fn debugger(&mut self) -> Result<&mut Debugger<'a>, String> {
        self.launched.as_mut().map(|(_, debugger)| debugger).ok_or("nothing has been launched".into())
    }

    fn placed(&self, path: &Path, breakpoint: &SourceBreakpoint) -> Option<Breakpoint> {
        let sources = &self.recording.get()?.plan.sources;
        let file = sources.files.iter().find(|file| matches!(&file.id, FileId::Path(own) if own == path))?;
        let (document, line) = (sources.document(file), breakpoint.line.checked_sub(self.origin.line)?);
        let [start, end] = [0, u32::MAX].map(|column| document.offset(Position { line, column }, Encoding::Utf8));
        let condition = breakpoint.condition.clone().filter(|condition| !condition.trim().is_empty());
        Some(Breakpoint { line: Span::new(start, end).shifted(file.span.start), condition })
    }

    fn describe(&self, path: &Path, breakpoint: &SourceBreakpoint) -> Value {
        let (SourceBreakpoint { id, line, .. }, placed) = (breakpoint, self.placed(path, breakpoint));
        let is_passed = |(_, debugger): &(_, Debugger)| {
            placed.is_some_and(|placed| debugger.timeline.moments.distinct().iter().any(|moment| placed.covers(moment)))
        };
        match self.launched.as_ref().is_none_or(is_passed) {
            true => json!({"id": id, "verified": true, "line": line}),
            false => json!({"id": id, "verified": false, "line": line, "message": "this execution never stops here"}),
        }
    }

    fn set_breakpoints(&mut self, arguments: &Value) -> Result<Value, String> {
        let path = identity(self.path(parse(&arguments["source"]["path"])?));
        let mut wanted = parse::<Option<Vec<SourceBreakpoint>>>(&arguments["breakpoints"])?.unwrap_or_default();
        for breakpoint in &mut wanted {
            self.breakpoint_count += 1;
            breakpoint.id = self.breakpoint_count;
        }
        let answers: Vec<_> = wanted.iter().map(|breakpoint| self.describe(&path, breakpoint)).collect();
        self.breakpoints.insert(path, wanted);
        Ok(json!({"breakpoints": answers}))
    }

    fn go(&mut self, motion: Motion) -> Result<Value, String> {
        let wanted =
            self.breakpoints.iter().flat_map(|(path, all)| all.iter().map(move |breakpoint| (path, breakpoint)));
        let breakpoints: Vec<_> = wanted
            .filter_map(|(path, breakpoint)| self.placed(path, breakpoint))
            .filter(|_| !matches!(motion, Motion::Tick(_)))
            .collect();
        let debugger = self.debugger()?;
        let ending = &debugger.timeline.recording.ending;
        let (reason, text) = match debugger.go(motion, &breakpoints) {
            Pause::Entry => ("entry", None),
            Pause::Step => ("step", None),
            Pause::Breakpoint(complaint) => ("breakpoint", complaint),
            Pause::End => (if ending.is_failure { "exception" } else { "step" }, Some(ending.message.clone())),
        };
        let mut stopped = json!({"reason": reason, "threadId": THREAD, "allThreadsStopped": true});
        if let Some(text) = text {
            self.say(&text);
            (stopped["description"], stopped["text"]) = (text.clone().into(), text.into());
        }
        self.events.push(("stopped", stopped));
        Ok(json!({}))
    }

    fn terminate(&mut self) -> Result<Value, String> {
        let has_failed = self.recording.get().is_some_and(|recording| recording.ending.is_failure);
        self.events.extend([("exited", json!({"exitCode": u8::from(has_failed)})), ("terminated", json!({}))]);
        Ok(json!({}))
    }

    fn stack_trace(&self, start: usize, levels: usize) -> Result<Value, String> {
        let (launch, debugger) = self.launched.as_ref().ok_or("nothing has been launched")?;
        let path = std::path::absolute(&launch.program).map_err(|error| error.to_string())?;
        let sources = &debugger.timeline.recording.plan.sources;
        let frames = &debugger.snapshot.frames;
        let describe = |(position, frame): (usize, &super::snapshot::Frame)| {
            // The standard library has no file, so its frames stand at the `import`.
            let is_standard = sources.file_at(frame.span.start).id == FileId::Standard;
            let span = if is_standard { sources.anchor(frame.span) } else { frame.span };
            let file = sources.file_at(span.start);
            let path = if let (FileId::Path(other), false) = (&file.id, sources.is_own(span)) { other } else { &path };
            let uri = crate::lsp::uri_of(path).filter(|_| self.uses_uris);
            let named = uri.map_or_else(|| path.to_string_lossy().into_owned(), |uri| uri.to_string());
            let source = json!({"name": path.file_name().unwrap_or_default().to_string_lossy(), "path": named});
            let at = sources.document(file).position(file.local(span).start, Encoding::Utf16);
            let (line, column) = (at.line + self.origin.line, at.column + self.origin.column);
            json!({"id": position + 1, "name": frame.name, "source": source, "line": line, "column": column})
        };
        let shown = frames.iter().enumerate().skip(start).take(if levels == 0 { usize::MAX } else { levels });
        Ok(json!({"stackFrames": shown.map(describe).collect::<Vec<_>>(), "totalFrames": frames.len()}))
    }

    fn say(&mut self, text: &str) {
        self.events.push(("output", json!({"category": "console", "output": format!("{text}\n")})));
    }
}
