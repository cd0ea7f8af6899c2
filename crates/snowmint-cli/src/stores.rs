//! From a lease URL to a store.

use snowmint::lease::{FileStore, Store};

use crate::failure::Failure;

/// The URL may hold a password, so no message repeats it.
pub fn open(url: &str) -> Result<Box<dyn Store>, Failure> {
    let (scheme, rest) = url.split_once(':').unwrap_or_default();
    match scheme.to_ascii_lowercase().as_str() {
        "file" => open_dir(rest),
        _ => Err(Failure::usage("a lease URL starts with file:")),
    }
}

fn open_dir(path: &str) -> Result<Box<dyn Store>, Failure> {
    let dir = match path.strip_prefix("//") {
        Some(absolute) if absolute.starts_with('/') => absolute,
        Some(_) => {
            return Err(Failure::usage(
                "a file store is local: write file:DIR or file:///DIR, without a host",
            ));
        }
        None => path,
    };
    // A shell does not expand it after the colon, and a folder named ~ would be private to one directory.
    if dir == "~" || dir.starts_with("~/") {
        return Err(Failure::usage(format_args!("the ~ in {dir:?} is not expanded: write file:$HOME/...")));
    }
    Ok(Box::new(FileStore::new(dir).map_err(Failure::usage)?))
}
