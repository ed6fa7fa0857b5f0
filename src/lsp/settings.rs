//! The settings in the section `tickproof`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const SECTION: &str = "tickproof";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::enum_variant_names, reason = "these are the setting's values")]
pub enum Trigger {
    OnType,
    OnSave,
    OnCommand,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    pub proved: bool,
    pub depths: bool,
    pub values: bool,
    pub never_taken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub check: Trigger,
    /// In seconds, for each file.
    timeout: f64,
    /// Zero stands for one per core.
    pub workers: usize,
    pub termination: bool,
    pub hints: Hints,
}

impl Default for Settings {
    fn default() -> Settings {
        let hints = Hints { proved: true, depths: true, values: true, never_taken: true };
        Settings { check: Trigger::OnType, timeout: 10.0, workers: 0, termination: false, hints }
    }
}

impl Settings {
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout).unwrap_or(Duration::MAX)
    }

    /// Takes each valid value that `section` gives, and returns a complaint about each other one.
    pub fn update(&mut self, section: &Value) -> Vec<String> {
        const PATHS: [&str; 8] = [
            "/check",
            "/timeout",
            "/workers",
            "/termination",
            "/hints/proved",
            "/hints/depths",
            "/hints/values",
            "/hints/neverTaken",
        ];
        let section = section.get(SECTION).unwrap_or(section);
        let mut complaints = Vec::new();
        for path in PATHS {
            let Some(value) = section.pointer(path).filter(|value| !value.is_null()) else { continue };
            match self.with(path, value) {
                Ok(settings) => *self = settings,
                Err(reason) => complaints.push(format!("{SECTION}{} is ignored: {reason}", path.replace('/', "."))),
            }
        }
        complaints
    }

    fn with(&self, path: &str, value: &Value) -> Result<Settings, String> {
        let mut all = serde_json::json!(self);
        all.pointer_mut(path).into_iter().for_each(|slot| *slot = value.clone());
        let settings = Settings::deserialize(all).map_err(|error| error.to_string())?;
        if settings.timeout > 0.0 { Ok(settings) } else { Err("expected a positive number of seconds".to_owned()) }
    }
}
