//! A finished command, with assertions that show everything it printed.

use std::fmt;
use std::process::Command;

use serde_json::Value as Json;

#[derive(Clone)]
pub struct Outcome {
    pub command: String,
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Runs the command to its end.
    fn run(&mut self) -> Outcome;
}

impl Run for Command {
    #[track_caller]
    fn run(&mut self) -> Outcome {
        let words = std::iter::once(self.get_program()).chain(self.get_args());
        let command = words
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ");
        let output = self
            .output()
            .unwrap_or_else(|error| panic!("cannot start {command}: {error}"));
        Outcome {
            command,
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.fails(0)
    }

    #[track_caller]
    pub fn fails(self, code: i32) -> Self {
        assert!(self.code == code, "expected the exit status {code}\n{self}");
        self
    }

    /// Asserts that `text` is on stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.contains(text), "expected to read `{text}`\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.contains(text),
            "did not expect to read `{text}`\n{self}"
        );
        self
    }

    pub fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    /// Stdout, parsed.
    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            command,
            code,
            stdout,
            stderr,
        } = self;
        write!(
            f,
            "$ {command}\nexit status {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}"
        )
    }
}
