//! Settings from environment variables.

use std::ffi::OsStr;

use super::{
    Config,
    error::{ConfigError, Problem},
    key::{Key, PREFIX, SECRETS},
};

impl Config {
    /// Reads the process's `SNOWMINT_*` variables. An empty one counts as not set.
    ///
    /// # Errors
    ///
    /// If one has a bad value or an unknown name. A misspelt `SNOWMINT_LAYOUT` would otherwise mint in the
    /// wrong layout without a word.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::default().with_env()
    }

    /// These settings, such as a file's, overridden by the process's `SNOWMINT_*` variables.
    /// [`with_vars`](Self::with_vars) has an example.
    ///
    /// # Errors
    ///
    /// Those of [`from_env`](Self::from_env).
    pub fn with_env(self) -> Result<Self, ConfigError> {
        self.with_vars(std::env::vars_os())
    }

    /// These settings, overridden by the `SNOWMINT_*` variables in a list. Other names are passed over.
    ///
    /// ```
    /// let earlier = snowmint::Config::default().with_vars([("SNOWMINT_NODE", "1")])?;
    /// let config = earlier.with_vars([("SNOWMINT_NODE", "2"), ("HOME", "/")])?;
    /// assert_eq!(config.nodes()?, Some(2..=2));
    ///
    /// let error = config.with_vars([("SNOWMINT_MAX_LEAD", "5")]).unwrap_err();
    /// assert!(error.to_string().starts_with("SNOWMINT_MAX_LEAD: \"5\" is not a duration"));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`from_env`](Self::from_env).
    pub fn with_vars(
        mut self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Result<Self, ConfigError> {
        for (name, value) in vars {
            let name = name.as_ref().to_string_lossy();
            let Some(suffix) = name.strip_prefix(PREFIX) else { continue };
            let text = value.as_ref().to_str();
            if text.is_some_and(|text| text.trim().is_empty()) {
                continue;
            }
            match (Key::named(suffix), text) {
                (Some(key), Some(text)) => self.set(key, &name, text)?,
                (Some(_), None) => {
                    return Err(
                        Problem::BadValue { name: name.into(), cause: "it is not UTF-8".into() }.into()
                    );
                }
                (None, _) if is_for_others(suffix) => {}
                (None, _) => return Err(Problem::UnknownVariable(name.into()).into()),
            }
        }
        Ok(self)
    }
}

/// Whether a variable has our prefix, but is not meant for `Config`.
///
/// Secrets are read by the code that needs them. Kubernetes gives every pod the address of each Service, so one
/// named `snowmint-etcd` brings `SNOWMINT_ETCD_SERVICE_HOST`, `SNOWMINT_ETCD_PORT_2379_TCP` and the like.
fn is_for_others(suffix: &str) -> bool {
    SECRETS.contains(&suffix) || suffix.split('_').any(|word| word == "SERVICE" || word == "PORT")
}
