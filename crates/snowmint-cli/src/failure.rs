//! How a command ends badly, and with which exit code.

use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};

use snowmint::{
    BuildError, BuildErrorKind, MintError,
    lease::{LeaseError, LeaseErrorKind},
};

pub const CREATE: &str = "`snowmint lease init` creates a namespace, or finishes one";
pub const REPAIR: &str =
    "`snowmint lease fence` makes a missing slot anew, and `snowmint lease init` a missing namespace record";
const MAKE_ROOM: &str = "`snowmint lease list` shows who holds each node, `snowmint lease grow` adds nodes, and --lease-wait waits longer";

#[derive(Debug)]
pub enum Failure {
    /// Wrong usage or settings.
    Usage(String),
    Failed(String),
    /// Each bad input has been reported already.
    BadInput,
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn failed(message: impl fmt::Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// Adds a line that says what to run. The library's messages name no commands, since programs show them too.
    pub fn with_hint(mut self, hint: &str) -> Self {
        if let Self::Usage(message) | Self::Failed(message) = &mut self {
            *message += &format!("\nhint: {hint}");
        }
        self
    }

    pub fn report(self) -> ExitCode {
        if let Self::Usage(message) | Self::Failed(message) = &self {
            tell("error", message);
        }
        if matches!(self, Self::Usage(_)) {
            name_variables_in_use();
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Failed(_) | Self::BadInput => 1,
            Self::Usage(_) => 2,
        })
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic when that is closed.
pub fn tell(label: &str, message: impl fmt::Display) {
    let _ = io::stderr().write_all(format!("{label}: {message}\n").as_bytes());
}

/// A wrong setting may not be on the command line at all.
pub fn name_variables_in_use() {
    for setting in ["LAYOUT", "NODE", "LEASE", "LEASE_WINDOW", "LEASE_SKEW", "LEASE_WAIT", "MAX_LEAD"] {
        let name = format!("SNOWMINT_{setting}");
        if std::env::var_os(&name).is_some_and(|value| !value.is_empty()) {
            tell("hint", format_args!("{name} is set in the environment"));
        }
    }
}

/// For errors in writing the output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::failed(format_args!("cannot write to standard output: {error}")),
        }
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        match error.kind() {
            BuildErrorKind::Settings | BuildErrorKind::OutOfRange => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

impl From<MintError> for Failure {
    fn from(error: MintError) -> Self {
        Self::failed(error)
    }
}

impl From<LeaseError> for Failure {
    fn from(error: LeaseError) -> Self {
        match error.kind() {
            LeaseErrorKind::Settings => Self::usage(error),
            LeaseErrorKind::NoNamespace => Self::failed(error).with_hint(CREATE),
            LeaseErrorKind::Damaged => Self::failed(error).with_hint(REPAIR),
            LeaseErrorKind::NoSlot => Self::failed(error).with_hint(MAKE_ROOM),
            _ => Self::failed(error),
        }
    }
}
