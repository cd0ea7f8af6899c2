//! The znode that a client takes for the root.

use snowmint::lease::StoreError;
use snowmint_net::Namespace;
use zookeeper_client::Client;

use crate::error::request_error;

/// Empty, or a path that starts with a slash and does not end with one.
#[derive(Clone, Debug)]
pub(crate) struct Chroot(String);

impl Chroot {
    /// The last part of a URL's path is the namespace, and any parts before it are the chroot.
    pub(crate) fn split(path: &str) -> Result<(Self, Namespace), StoreError> {
        let Some((chroot, name)) = path.rsplit_once('/') else {
            return Ok((Self(String::new()), Namespace::from_path(path)?));
        };
        if path.split('/').any(|part| matches!(part, "" | "." | "..") || part.contains(char::is_control)) {
            return Err(StoreError::fatal(format_args!(
                "the namespace and its chroot, {path:?}, have a part that is empty, is '.' or '..', or holds a control character"
            )));
        }
        Ok((Self(format!("/{chroot}")), Namespace::new(name)?))
    }

    pub(crate) fn path(&self) -> &str {
        &self.0
    }

    /// A missing chroot is not created, since it is more likely a typing error than a wish.
    pub(crate) async fn enter(&self, client: Client) -> Result<Client, StoreError> {
        let Self(path) = self;
        if path.is_empty() {
            return Ok(client);
        }
        let found = async { client.sync(path).await.and(client.check_stat(path).await) }.await;
        match found {
            Ok(None) => return Err(StoreError::fatal(format_args!("the chroot {path:?} does not exist"))),
            // A user may be allowed into its namespace without being allowed to read the chroot.
            Ok(Some(_)) | Err(zookeeper_client::Error::NoAuth) => {}
            Err(error) => return Err(request_error(path, &error)),
        }
        client.chroot(path).map_err(|_| StoreError::fatal(format_args!("{path:?} is not a valid chroot")))
    }
}
