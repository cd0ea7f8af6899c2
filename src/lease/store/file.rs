//! A store in a directory.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::{Store, StoreError};

/// A lock is held for one write. Longer means a stopped process, and the caller has other slots to try.
const LONGEST_LOCK_WAIT: Duration = Duration::from_millis(500);
/// Far more than any record, so that a wrong file is refused without filling memory.
const LONGEST_READ: u64 = 64 * 1024;

/// A [`Store`] in a directory on a local disk, for the processes of one host. It needs no server.
///
/// Every process must see the same directory: two containers with private ones would each own every node.
/// Each key is a file, beside a `.lock` file that must never be deleted while the store is in use.
///
/// ```
/// use snowmint::lease::{self, FileStore, Namespace};
///
/// let dir = tempfile::tempdir()?;
/// lease::init(&FileStore::new(&dir)?, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=7))?;
/// assert!(dir.path().join("slot-7").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileStore {
    dir: PathBuf,
}

impl FileStore {
    /// The store in `dir`, which [`init`](crate::lease::init) creates if need be. Touches no file.
    ///
    /// # Errors
    ///
    /// If the path is empty, or is relative and the working directory is unknown.
    pub fn new(dir: impl AsRef<Path>) -> Result<Self, StoreError> {
        let dir = dir.as_ref();
        // Absolute, so that a later change of directory does not change the store.
        let absolute = std::path::absolute(dir);
        absolute.map(|dir| Self { dir }).map_err(|error| {
            StoreError::fatal(format_args!("{dir:?} is not a directory for leases: {error}"))
        })
    }

    fn path(&self, key: &str) -> Result<PathBuf, StoreError> {
        if key.is_empty() || !key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return Err(StoreError::fatal(format_args!("{key:?} is not a key: use a-z, 0-9 and -")));
        }
        Ok(self.dir.join(key))
    }

    fn swap(&self, path: &Path, expected: Option<&[u8]>, new: &[u8], deadline: Instant) -> io::Result<bool> {
        if !self.dir.try_exists()? {
            if expected.is_some() {
                return Ok(false);
            }
            create_dir_durably(&self.dir)?;
        }
        let lock = Lock::take(&path.with_extension("lock"), deadline);
        // Writers who take turns can keep the lock from us. But then the value has changed, which answers the call.
        if read(path)?.as_deref() != expected {
            return Ok(false);
        }
        let _lock = lock?;
        let temporary = path.with_extension("tmp");
        let mut file = File::create(&temporary)?;
        file.write_all(new)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&temporary, path)?;
        sync_dir(&self.dir)?;
        Ok(true)
    }
}

impl Store for FileStore {
    fn get(&self, key: &str, _deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        let path = self.path(key)?;
        read(&path).map_err(|error| explain("read", &path, &error))
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let path = self.path(key)?;
        self.swap(&path, expected, new, deadline).map_err(|error| explain("write", &path, &error))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let mut values = Vec::with_capacity(keys.len());
        for key in keys {
            match self.get(key, deadline) {
                Ok(value) => values.push(value),
                Err(error) if values.is_empty() => return Err(error),
                // The next call begins with this key, and so its error names the right slot.
                Err(_) => break,
            }
        }
        Ok(values)
    }

    fn default_window(&self) -> Duration {
        Duration::from_secs(3)
    }

    fn default_skew(&self) -> Duration {
        Duration::ZERO
    }
}

pub(crate) struct Lock(pub(crate) File);

impl Lock {
    pub(crate) fn take(path: &Path, deadline: Instant) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).truncate(false).write(true).open(path)?;
        let deadline = deadline.min(Instant::now() + LONGEST_LOCK_WAIT);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(1))
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(io::Error::new(ErrorKind::TimedOut, "another process holds its lock"));
                }
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing would not unlock while a forked child has a copy of the descriptor.
        let _ = self.0.unlock();
    }
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Ok(file) => file.take(LONGEST_READ).read_to_end(&mut bytes).map(|_| Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn create_dir_durably(dir: &Path) -> io::Result<()> {
    let new_levels = dir.ancestors().take_while(|level| !level.exists()).count();
    fs::create_dir_all(dir)?;
    dir.ancestors().skip(1).take(new_levels).try_for_each(sync_dir)
}

/// Makes a rename durable. Elsewhere than on Unix, std cannot open a directory.
fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}

pub(crate) fn explain(action: &str, path: &Path, error: &io::Error) -> StoreError {
    let problem = format!("cannot {action} {}: {error}", path.display());
    let remedy = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space on that disk"
        }
        ErrorKind::ReadOnlyFilesystem => "mount that disk for writing",
        ErrorKind::PermissionDenied => "let this user read and write the directory and its files",
        ErrorKind::NotADirectory | ErrorKind::IsADirectory | ErrorKind::InvalidFilename => {
            "give a directory that holds only leases"
        }
        ErrorKind::Unsupported => "use a local disk that supports file locks",
        _ => return StoreError::retryable(problem),
    };
    StoreError::fatal(format_args!("{problem}; {remedy}"))
}
