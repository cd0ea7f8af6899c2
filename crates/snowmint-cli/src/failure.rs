//! How a command ends badly, and with which exit code.

use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};

use snowmint::{
    BuildErrorKind, ConfigError, ConfigErrorKind, MintError,
    lease::{LeaseError, LeaseErrorKind},
};

use crate::secrets;

// Someone will follow a hint to the letter, so each says under which condition it repeats no ID.
pub const CREATE: &str = "check the URL first, since a second namespace on the same nodes repeats IDs. Only if \
    nothing has minted these IDs yet, create one with `snowmint lease init`. If the store was wiped, keep processes \
    from it until you have run that with the latest settings, each `snowmint lease assign`, and `snowmint lease fence`";
pub const REPAIR: &str = "a missing slot is made anew by `snowmint lease assign` if it was assigned, and only otherwise \
    by `snowmint lease fence`; a missing namespace record by `snowmint lease init`, given the settings that it had last";
const WAIT: &str = "--lease-wait waits longer, and `snowmint lease list` shows who holds each node. If all are held, \
    `snowmint lease grow` adds nodes, which nothing else may use";

#[derive(Debug)]
pub enum Failure {
    /// clap refused the command line.
    Arguments(clap::Error),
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
        match &self {
            Self::Arguments(error) => write_message(&error.to_string()),
            Self::Usage(message) | Self::Failed(message) => tell("error", message),
            Self::BadInput | Self::ClosedPipe => {}
        }
        if matches!(self, Self::Usage(_)) {
            name_variables_in_use();
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Failed(_) | Self::BadInput => 1,
            Self::Arguments(_) | Self::Usage(_) => 2,
        })
    }
}

/// A line on standard error.
pub fn tell(label: &str, message: impl fmt::Display) {
    write_message(&format!("{label}: {message}\n"));
}

/// Every message passes through here, so that none shows a password. Unlike `eprint!`, this does not panic when
/// standard error is closed.
fn write_message(message: &str) {
    let _ = io::stderr().write_all(secrets::hide(message).as_bytes());
}

/// A wrong setting may not be on the command line at all.
fn name_variables_in_use() {
    let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
    let names = set.map(|(name, _)| name.to_string_lossy().escape_debug().to_string());
    let ours: Vec<String> = names.filter(|name| name.starts_with("SNOWMINT_")).collect();
    if !ours.is_empty() {
        tell("hint", format_args!("the environment sets {}", ours.join(", ")));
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

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        match (error.kind(), error.build_error().map(|cause| cause.kind())) {
            (_, Some(BuildErrorKind::Settings | BuildErrorKind::OutOfRange)) => Self::usage(error),
            (ConfigErrorKind::Start, _) => Self::failed(error),
            _ => Self::usage(error),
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
            LeaseErrorKind::NoSlot => Self::failed(error).with_hint(WAIT),
            _ => Self::failed(error),
        }
    }
}
